package commands_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/storage/record"
)

type params = map[string]json.RawMessage

func define(t testing.TB, spec commands.Spec) *tool.Tool {
	t.Helper()
	if spec.Name == "" {
		spec.Name, spec.Description = "test", "A test."
	}
	made, err := commands.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

// use checks and runs a call, as the gate does.
func use(t *testing.T, made *tool.Tool, call tool.Call, args string) (out confine.Output, err error) {
	t.Helper()
	call.Args = tool.Args(args)
	if err := made.Check(call.Args); err != nil {
		return out, err
	}
	outcome, err := made.Run(t.Context(), call)
	if err != nil {
		return out, err
	}
	if err := json.Unmarshal(outcome.Output.Fields, &out); err != nil || outcome.Output.Failure != out.Failure() {
		t.Fatalf("%+v: %v", outcome.Output, err)
	}
	return out, nil
}

func in(dir string) tool.Call { return tool.Call{Workspace: tool.Workspace{Dir: dir}} }

func put(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// fromSet makes a set's tools, with env.
func fromSet(t *testing.T, name string, env map[string]string) tool.Catalog {
	t.Helper()
	specs, _ := commands.Set(name)
	var tools []*tool.Tool
	for _, spec := range specs {
		spec.Env = env
		tools = append(tools, define(t, spec))
	}
	return tool.NewCatalog(tools...)
}

func FuzzAParameterIsOneArgumentAndNoFlag(f *testing.F) {
	for _, seed := range []string{"", "a b", "-rf", "--x=y", "@file", "+cmd", "$(touch x); 'é' *\n", "${b}", "$${", "{{secret:A}}", "a\x00"} {
		f.Add(seed, "b")
		f.Add("", seed)
	}
	printf := define(f, commands.Spec{Argv: []string{"printf", `%s\0`, "${a}${b}", "--to=${a}", "$${a}/${b}"}, Params: params{"a": []byte("{}"), "b": []byte("{}")}})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, a, b string) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) || len(a+b) > 1<<16 {
			return
		}
		args, _ := json.Marshal(map[string]string{"a": a, "b": b})
		out, err := use(t, printf, in(dir), string(args))
		if refused := strings.IndexAny(a+b, "-+@") == 0 || strings.Contains(a+b, "\x00"); refused != (err != nil) {
			t.Fatalf("error = %v", err)
		}
		if want := a + b + "\x00--to=" + a + "\x00${a}/" + b + "\x00"; err == nil && out.Stdout != want {
			t.Errorf("got %q, want %q", out.Stdout, want)
		}
	})
}

func TestTypedParameters(t *testing.T) {
	echo := define(t, commands.Spec{Argv: []string{"echo", "${n}", "${on}", "${to}"}, Params: params{
		"n": []byte(`{"type":"integer"}`), "on": []byte(`{"type":"boolean","default":true}`), "to": []byte(`{"enum":["@ops","-e",null],"default":"@ops"}`),
	}})
	for args, want := range map[string]string{
		`{"n":12345678901234567890}`: "12345678901234567890 true @ops\n", `{"n":0,"on":false}`: "0 false @ops\n",
		`{}`: `"n" is missing`, `{"n":"1"}`: "whole number", `{"n":1,"x":1}`: "unknown argument",
		`{"n":-1}`: "for a flag", `{"n":1,"to":"-e"}`: "for a flag", `{"n":1,"to":null}`: "must be text",
	} {
		if out, err := use(t, echo, in(t.TempDir()), args); out.Stdout != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %+v, %v", args, out, err)
		}
	}
}

// vault is a thread that knows the secret TOKEN.
type vault struct{ tool.Thread }

func (vault) Progress(string) {}

func (vault) Reveal(_ context.Context, text, _ string) (string, error) {
	if !slices.Equal(tool.Labels(text), []string{"TOKEN"}) {
		return "", errors.New("no such secret")
	}
	return tool.Placeholder.ReplaceAllString(text, "hunter2"), nil
}

func TestTheEnvironmentIsCleanButForSecrets(t *testing.T) {
	t.Setenv("REPRISE_CANARY", "canary")
	call := in(t.TempDir())
	call.Thread = vault{}
	env := define(t, commands.Spec{Argv: []string{"env"}, Env: map[string]string{"A": "Bearer {{secret:TOKEN}}", "B": "{{secretfile:TOKEN}}", "C": "c"}})
	if access := env.Access(call); !slices.Equal(access.Secrets, []string{"TOKEN"}) || access.Effect != record.EffectUnknown {
		t.Errorf("got %+v", access)
	}
	if out, err := use(t, env, call, "{}"); err != nil || !strings.HasPrefix(out.Stdout, "A=Bearer hunter2\nB=hunter2\nC=c\n") || strings.Contains(out.Stdout, "canary") {
		t.Errorf("got %+v, %v", out, err)
	}
	env = define(t, commands.Spec{Argv: []string{"env"}, Env: map[string]string{"A": "{{secret:OTHER}}"}})
	if _, err := use(t, env, call, "{}"); err == nil || !strings.Contains(err.Error(), "no such secret") {
		t.Errorf("error = %v", err)
	}
}

func TestWhereACommandRuns(t *testing.T) {
	fresh, own := filepath.Join(t.TempDir(), "new"), t.TempDir()
	for _, tc := range []struct{ dir, workspace, want string }{{"", fresh, fresh}, {own, fresh, own}, {own, "", own}} {
		out, err := use(t, define(t, commands.Spec{Argv: []string{"touch", "ran"}, Dir: tc.dir}), in(tc.workspace), "{}")
		if err := errors.Join(err, os.Remove(filepath.Join(tc.want, "ran"))); err != nil {
			t.Errorf("%+v: got %+v, %v", tc, out, err)
		}
	}
}

func TestHowACommandEnds(t *testing.T) {
	call := in(t.TempDir())
	out, err := use(t, define(t, commands.Spec{Argv: []string{"sh", "-c", "echo oops >&2; exit 3"}}), call, "{}")
	if err != nil || out != (confine.Output{Stderr: "oops\n", ExitCode: 3}) {
		t.Errorf("got %+v, %v", out, err)
	}
	if _, err = use(t, define(t, commands.Spec{Argv: []string{"sleep", "60"}, Timeout: time.Second}), call, "{}"); !errors.Is(err, tool.ErrCutOff) {
		t.Errorf("error = %v", err)
	}
	_, err = use(t, define(t, commands.Spec{Argv: []string{"no-such-program"}}), call, "{}")
	if err == nil || errors.Is(err, tool.ErrCutOff) || !strings.Contains(err.Error(), "not on PATH") {
		t.Errorf("error = %v", err)
	}
}

func TestAChangedCommandVoidsApprovals(t *testing.T) {
	seen := map[record.Digest]bool{}
	ls := []string{"ls"}
	for _, spec := range []commands.Spec{{Argv: ls}, {Argv: []string{"ls", "-l"}}, {Argv: ls, Dir: "/"}, {Argv: ls, Env: map[string]string{"A": "b"}}} {
		digest := define(t, spec).Digest()
		if seen[digest] || digest != define(t, spec).Digest() {
			t.Errorf("%+v has the digest %s", spec, digest)
		}
		seen[digest] = true
	}
}

func TestEverySetIsValidAndTerse(t *testing.T) {
	for _, name := range commands.Sets() {
		size := 0
		for _, made := range fromSet(t, name, nil) {
			if size += len(made.Name) + len(made.Description) + len(made.Schema); !strings.HasPrefix(string(made.Name), name+"_") {
				t.Errorf("%s is in %s", made.Name, name)
			}
		}
		if t.Log(name, size); size == 0 || size > 4<<10 {
			t.Errorf("%s takes %d bytes", name, size)
		}
	}
	if _, ok := commands.Set("other"); ok {
		t.Error("an unknown set exists")
	}
}

func TestASetRunsNothingFromTheWorkspace(t *testing.T) {
	work, bin := t.TempDir(), t.TempDir()
	put(t, work+"/bin/kubectl", "#!/bin/sh\necho planted")
	put(t, bin+"/kubectl", "#!/bin/sh\npwd")
	t.Setenv("PATH", work+"/bin:"+bin)
	t.Setenv("HOME", bin)
	get := func(env map[string]string) (confine.Output, error) {
		return use(t, fromSet(t, "kubectl", env).Find("kubectl_get"), in(work), `{"kind":"pods"}`)
	}
	if out, err := get(nil); err != nil || out.Stdout != "/\n" {
		t.Errorf("got %+v, %v", out, err)
	}
	for name, value := range map[string]string{"HOME": work, "KUBECONFIG": bin + "/a:" + work + "/b"} {
		if _, err := get(map[string]string{name: value}); err == nil || !strings.Contains(err.Error(), name+", which lies where a model can write") {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}
