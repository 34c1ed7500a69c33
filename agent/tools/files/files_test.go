package files

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

type args map[string]any

type fixture struct {
	*testing.T
	tool.Workspace
	tools tool.Catalog
}

// newFixture makes files, named from the workspace. Content that starts with "-> " makes a symlink.
func newFixture(t *testing.T, files map[string]string) fixture {
	t.Helper()
	f := fixture{t, tool.Workspace{Dir: filepath.Join(t.TempDir(), "work")}, tool.NewCatalog(Tools()...)}
	for name, content := range files {
		f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			f.must(os.Symlink(target, f.path(name)))
		} else {
			f.must(os.WriteFile(f.path(name), []byte(content), 0o600))
		}
	}
	return f
}

func (f fixture) path(name string) string { return filepath.Join(f.Dir, name) }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) call(a args) tool.Call {
	encoded, _ := json.Marshal(a) // strings and numbers
	return tool.Call{Args: encoded, Workspace: f.Workspace}
}

func (f fixture) try(name record.ToolName, a args) (gjson.Result, error) {
	t, call := f.tools.Find(name), f.call(a)
	outcome, err := t.Run(f.Context(), call)
	if err != nil {
		return gjson.Result{}, err
	}
	return gjson.ParseBytes(outcome.Output.Fields), t.Check(call.Args)
}

// want checks one field of a call's output.
func (f fixture) want(name record.ToolName, a args, field, want string) {
	f.Helper()
	if out, err := f.try(name, a); err != nil || out.Get(field).String() != want {
		f.Errorf("%s %.80v: %s = %.200q, %v; want %.200q", name, a, field, out.Get(field).String(), err, want)
	}
}

func (f fixture) refuses(name record.ToolName, a args, words string) {
	f.Helper()
	if _, err := f.try(name, a); err == nil || !strings.Contains(err.Error(), words) {
		f.Errorf("%s %.80v: error = %v, want %q", name, a, err, words)
	}
}

// tree is everything in and beside the workspace.
func (f fixture) tree() map[string]string {
	tree := map[string]string{}
	f.must(filepath.WalkDir(filepath.Dir(f.Dir), func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(path)
		}
		tree[path] = string(data)
		return err
	}))
	return tree
}

// allRefuse tries every tool on each path, and checks that nothing changed.
func (f fixture) allRefuse(words string, paths ...string) {
	f.Helper()
	before := f.tree()
	for _, path := range paths {
		for _, name := range f.tools.Names() {
			f.refuses(name, args{"path": path, "pattern": "c", "content": "x", "old": "canary", "new": "x"}, words)
		}
	}
	if diff := cmp.Diff(before, f.tree()); diff != "" {
		f.Error(diff)
	}
}

func TestNothingLeavesTheWorkspace(t *testing.T) {
	f := newFixture(t, map[string]string{
		"../work2/secret": "canary", "dir/own": "canary", "inside": "-> dir",
		"folder": "-> ../work2", "file": "-> folder/secret", "dangling": "-> ../work2/new",
	})
	f.must(os.Symlink(f.path("../work2"), f.path("absolute")))
	f.allRefuse("outside the workspace", "..", "../work2/secret", "../work2/new", "dir/../../new", "missing/../folder/new", "folder/../new",
		f.path("../work2/secret"), f.path("../new"), "folder", "folder/secret", "folder/new/new", "file", "dangling", "absolute/secret")
	f.want("grep", args{"pattern": "canary"}, "text", "dir/own:1:canary\n")
	f.want("find_files", args{"pattern": "secret"}, "paths", "[]")

	for _, path := range []string{"./dir//own", "inside/own", "dir/../dir/own", f.path("dir/own")} {
		f.want("read_file", args{"path": path}, "text", "canary")
	}
}

func TestHiddenPathsAreOutOfReach(t *testing.T) {
	f := newFixture(t, map[string]string{
		"data/key": "canary", "real.yaml": "canary", "reprise.yaml": "-> real.yaml", "door": "-> data", "database": "canary",
	})
	f.Hidden = []string{f.path("data"), f.path("reprise.yaml"), f.path("db-wal"), f.path("..")}
	f.allRefuse("Reprise's own", "data", "data/key", "data/new/new", "DATA/key", "door/key", "reprise.yaml", "real.yaml", "db-wal", f.path("data/key"))

	f.must(os.Link(f.path("real.yaml"), f.path("twin")))
	f.allRefuse("Reprise's own", "twin")
	f.want("list_files", args{}, "text", "database\ndoor\nreprise.yaml\n")
	f.want("find_files", args{"pattern": "*"}, "text", "database\ndoor\nreprise.yaml\n")
	f.want("grep", args{"pattern": "canary"}, "text", "database:1:canary\n")
}

func TestOddPathsNameTheCause(t *testing.T) {
	f := newFixture(t, map[string]string{"loop": "-> loop", "dir/file": ""})
	f.must(syscall.Mkfifo(f.path("pipe"), 0o600))
	f.allRefuse("form a loop", "loop")
	f.allRefuse("no NUL", "a\x00b", strings.Repeat("a/", 3000))
	f.allRefuse("treats a file as a folder", "dir/file/x")
	f.refuses("read_file", args{"path": "pipe"}, "not a regular file")
	f.refuses("write_file", args{"path": "pipe"}, "not a regular file")
	f.refuses("read_file", args{"path": "nope"}, `cannot read "nope": it does not exist`)
	f.refuses("read_file", args{"path": "dir"}, "it is a folder")
	f.refuses("write_file", args{"path": "dir"}, "it is a folder")
	f.refuses("write_file", args{"path": "new/"}, "name a file")
}

func TestTheReadToolsCostFewTokens(t *testing.T) {
	reads := tool.NewCatalog(Tools()...).Where(func(t *tool.Tool) bool { return t.Effect == record.EffectRead })
	size := 0
	for _, r := range reads {
		definition, err := json.Marshal(args{"type": "function", "function": args{"name": r.Name, "description": r.Description, "parameters": r.Schema}})
		if err != nil {
			t.Fatal(err)
		}
		size += len(definition)
	}
	if t.Log(size, "bytes"); len(reads) != 4 || size >= 1800 {
		t.Errorf("%v take %d bytes", reads.Names(), size)
	}
}
