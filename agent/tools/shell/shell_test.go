package shell

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
)

func TestMain(m *testing.M) {
	confine.Init()
	m.Run()
}

func call(t testing.TB, w tool.Workspace, command string, env map[string]string) tool.Call {
	t.Helper()
	args, err := json.Marshal(arguments{command, env})
	if err != nil {
		t.Fatal(err)
	}
	return tool.Call{Args: args, Workspace: w}
}

func run(t *testing.T, s shell, c tool.Call) (out confine.Output, failure string, err error) {
	t.Helper()
	if err := s.tool().Check(c.Args); err != nil {
		t.Fatal(err)
	}
	outcome, err := s.tool().Run(t.Context(), c)
	if err != nil {
		return out, "", err
	}
	err = json.Unmarshal(outcome.Output.Fields, &out)
	return out, outcome.Output.Failure, err
}

// eachSandbox gives test a workspace that does not exist yet.
func eachSandbox(t *testing.T, test func(*testing.T, shell, tool.Workspace)) {
	t.Helper()
	for name, detect := range map[string]func() (confine.Sandbox, error){"bubblewrap": confine.Bubblewrap, "landlock": confine.Landlock} {
		t.Run(name, func(t *testing.T) {
			if _, err := detect(); err != nil && runtime.GOOS != "linux" {
				t.Skip(err)
			} else if err != nil {
				testenv.Missing(t, err.Error())
			}
			test(t, shell{detect: detect}, tool.Workspace{Dir: filepath.Join(t.TempDir(), "work")})
		})
	}
}

func TestACommandsResult(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		const value = "$(touch x); 'é'\n"
		out, failure, err := run(t, s, call(t, w, `printf %s "$V" | tee file; echo oops >&2; exit 4`, map[string]string{"V": value}))
		if want := (confine.Output{Stdout: value, Stderr: "oops\n", ExitCode: 4}); err != nil || out != want || failure != "exit code 4" {
			t.Errorf("got %+v, %q, %v", out, failure, err)
		}
		if out, failure, err = run(t, s, call(t, w, "ls", nil)); err != nil || out.Stdout != "file\n" || failure != "" {
			t.Errorf("got %+v, %q, %v", out, failure, err)
		}
	})
}

func TestLongOutputSaysThatItIsCut(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		out, _, err := run(t, s, call(t, w, "seq 1000000", nil))
		if err != nil || !out.Truncated || !strings.Contains(out.Stdout, "of 6888896 bytes left out]") ||
			!strings.HasPrefix(out.Stdout, "1\n") || !strings.HasSuffix(out.Stdout, "\n1000000\n") || len(out.Stdout) > confine.MaxOutput+100 {
			t.Errorf("got %d bytes, truncated %v, %v", len(out.Stdout), out.Truncated, err)
		}
	})
}

func TestATimeoutIsACutOff(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		s.Timeout = time.Second
		_, _, err := run(t, s, call(t, w, "echo begun; sleep 60", nil))
		if !errors.Is(err, tool.ErrCutOff) || !strings.Contains(err.Error(), "1s, the limit that shell.timeout sets") || !strings.Contains(err.Error(), "begun") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestACommandThatNeverStartedIsNotACutOff(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		_, _, err := run(t, s, call(t, w, strings.Repeat(":", 1<<20), nil))
		if err == nil || errors.Is(err, tool.ErrCutOff) || !strings.Contains(err.Error(), "put the text in a file") {
			t.Errorf("error = %v", err)
		}
	})
}

func TestHiddenPathsAreOutOfReach(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		w.Hidden = []string{filepath.Join(w.Dir, "key")}
		put(t, w.Hidden[0], "canary")
		if out, failure, err := run(t, s, call(t, w, "cat key", nil)); out.Stdout != "" || failure == "" && err == nil {
			t.Errorf("got %+v", out)
		}
	})
}

// watcher is a thread that only shows progress.
type watcher struct {
	tool.Thread
	show func(string)
}

func (w watcher) Progress(text string) { w.show(text) }

func TestOutputShowsWhileTheCommandRuns(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		c := call(t, w, "echo begun; until [ -e seen ]; do sleep 0.01; done; echo ended >&2", nil)
		var last string
		c.Thread = watcher{show: func(text string) {
			last = text
			if err := os.WriteFile(filepath.Join(w.Dir, "seen"), nil, 0o600); err != nil {
				t.Error(err)
			}
		}}
		if out, _, err := run(t, s, c); err != nil || out.Stdout != "begun\n" || last != "begun\nended" {
			t.Errorf("got %+v, %v after %q", out, err, last)
		}
	})
}

func TestACommandReadsItsOwnSecretFiles(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s shell, w tool.Workspace) {
		data := t.TempDir()
		put(t, data+"/state/own/token", "own")
		put(t, data+"/state/other/token", "canary")
		w.Hidden = []string{data + "/state"}
		for _, w.Readable = range [][]string{nil, {data}} {
			c := call(t, w, `echo x > "$F"; cat "$F" "$S/other/token"`, map[string]string{"F": data + "/state/own/token", "S": data + "/state"})
			c.Private = data + "/state/own"
			if out, _, err := run(t, s, c); err != nil || out.Stdout != "own" {
				t.Errorf("got %+v, %v", out, err)
			}
		}
	})
}

func TestAnApprovalHoldsOnlyForTheSameGrants(t *testing.T) {
	seen := map[string]bool{}
	for _, w := range []tool.Workspace{{}, {Network: true}, {Readable: []string{"/a"}}, {Writable: []string{"/a"}}, {Writable: []string{"/a", "/b"}}} {
		w.Dir = "/srv/work"
		target := assess(call(t, w, "ls", nil)).Target
		if seen[target] {
			t.Errorf("%+v shares the target %q", w, target)
		}
		seen[target] = true
	}
}

func TestWithNoSandboxItIsOffUntilAnAdminOptsOut(t *testing.T) {
	t.Setenv("REPRISE_CANARY", "canary")
	off := shell{detect: func() (confine.Sandbox, error) { return nil, errors.New("none here") }}
	w := tool.Workspace{Dir: t.TempDir()}
	c := call(t, w, "touch ran; echo $REPRISE_CANARY", nil)
	_, _, err := run(t, off, c)
	for _, want := range []string{"shell is off", "none here", "Install bubblewrap", "unsandboxed: true"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v does not say %q", err, want)
		}
	}
	if _, err := os.Stat(filepath.Join(w.Dir, "ran")); err == nil {
		t.Error("the command ran")
	}

	on := off
	on.Unsandboxed = true
	if out, _, err := run(t, on, c); err != nil || out.Stdout != "\n" || Available(on.Config) != nil {
		t.Errorf("got %+v, %v", out, err)
	}
	if _, err := os.Stat(filepath.Join(w.Dir, "ran")); err != nil {
		t.Error(err)
	}
	if on.tool().Digest() == off.tool().Digest() {
		t.Error("an approval given with a sandbox holds without one")
	}
}
