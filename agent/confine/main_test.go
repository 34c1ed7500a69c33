package confine

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
)

// botFlag makes the test binary a bot that runs one script: botFlag, the way, the workspace, the script.
const botFlag = "--bot"

// ways are the ways to run a program.
var ways = map[string]func() (Sandbox, error){
	"bubblewrap": Bubblewrap,
	"landlock":   Landlock,
	"trusted":    func() (Sandbox, error) { return trusted, nil },
}

func trusted(ctx context.Context, w *Workspace, c Command) (int, error) { return Run(ctx, w.Dir(), c) }

func TestMain(m *testing.M) {
	Init()
	if len(os.Args) == 5 && os.Args[1] == botFlag {
		run, err := ways[os.Args[2]]()
		if err == nil {
			_, err = run(context.Background(), &Workspace{dir: os.Args[3]}, bash(os.Args[4], os.Stdout, os.Stderr))
		}
		if err != nil {
			fmt.Println(err)
		}
		return
	}
	m.Run()
}

func bash(script string, stdout, stderr io.Writer) Command {
	return Command{Argv: []string{"/bin/bash", "-c", script}, Stdout: stdout, Stderr: stderr}
}

// fixture is a workspace beside a folder, outside, that holds the file secret.
type fixture struct {
	*testing.T
	tool.Workspace
	outside string
	way     string
	sandbox Sandbox
}

func each(t *testing.T, names []string, test func(*fixture)) {
	t.Helper()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			sandbox, err := ways[name]()
			if err != nil && runtime.GOOS != "linux" {
				t.Skip(err)
			} else if err != nil {
				testenv.Missing(t, err.Error())
			}
			top := t.TempDir()
			f := &fixture{t, tool.Workspace{Dir: filepath.Join(top, "work")}, filepath.Join(top, "outside"), name, sandbox}
			f.write("../outside/secret", "canary")
			test(f)
		})
	}
}

func eachSandbox(t *testing.T, test func(*fixture)) {
	t.Helper()
	each(t, []string{"bubblewrap", "landlock"}, test)
}

func eachWay(t *testing.T, test func(*fixture)) {
	t.Helper()
	each(t, []string{"bubblewrap", "landlock", "trusted"}, test)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(name, content string) string {
	f.Helper()
	path := filepath.Join(f.Dir, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f *fixture) workspace() *Workspace {
	f.Helper()
	w, err := Prepare(f.Workspace)
	f.must(err)
	return w
}

// run returns a script's exit code and all that it printed.
func (f *fixture) run(script string) (int, string) {
	f.Helper()
	stdout, stderr := &Capture{Limit: 1 << 16}, &Capture{Limit: 1 << 16}
	code, err := f.sandbox(f.Context(), f.workspace(), bash(script, stdout, stderr))
	f.must(err)
	return code, stdout.String() + stderr.String()
}

// lifeline is a pipe for a program's output. It ends when every process that holds it has.
type lifeline struct {
	*fixture
	r, w *os.File
}

func (f *fixture) lifeline() lifeline {
	r, w, err := os.Pipe()
	f.must(err)
	f.Cleanup(func() { r.Close(); w.Close() })
	f.must(r.SetReadDeadline(time.Now().Add(30 * time.Second)))
	return lifeline{f, r, w}
}

func (l lifeline) awaitReady() {
	if line, err := bufio.NewReader(l.r).ReadString('\n'); line != "ready\n" {
		l.Errorf("the program printed %q, %v", line, err)
	}
}

func (l lifeline) awaitEnd() {
	l.Helper()
	l.w.Close()
	if _, err := io.ReadAll(l.r); err != nil {
		l.Errorf("a process lives on: %v", err)
	}
}
