package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
)

var safeCommands = []string{
	"ls", "ls -la ops", "cat a.sh | grep -n echo | wc -l", "pwd; ls\nuname -a && true || false", `cat "my script.sh" 'a'.sh link`,
	"head -5 a.sh", "tail -n5 a.sh", "tail -n +2 a.sh", "head --lines=2 -- a.sh", "cut -d, -f1 rows.csv | sort -k2 -rn | uniq -c",
	`grep -rn --include='*.sh' "a\|b" ops`, `grep -e '$(touch x)' a.sh`, "find . -name '*.py' -type f -mtime -1", "sed -n '1,$p' a.sh",
	"cd ops && cat lib.sh", "cat ops/../a.sh", "date -u +%F", "echo é ''", "cat - a.sh", "jq -r .scripts.start package.json",
}

var unsafeCommands = []string{
	"", "ls > out", "ls >> out", "ls 2>&1", "cat < a.sh", "cat <<< a", "ls |& cat", "> out", "ls &", "! ls", "(ls)", "{ ls; }",
	"sort -o out a.sh", "sort -ro out a.sh", "sort -t -- -oout a.sh", "sort --output=out a.sh", "sort --o=out a.sh", "sort --compress-program=sh a.sh",
	"ls --nonsense", "ls -Z", "ls -l-", "head -NUM", "tail -f a.sh", "grep -R x .", "grep -f a.sh b.sh", "wc --files0-from=a.sh",
	"uniq a.sh out", "uniq - out", "uniq -- -c -d", "date 010100002030", "sed -i 1p a.sh", "sed -n 'w out' a.sh", "sed '1e touch x' a.sh",
	"find . -delete", "find . -exec touch x ';'", "find . -fprint out", "find -L .", "find . -ao", `jq -n 'import "x" as $x; $x'`,
	"ls | tee out", "ls; touch x", "ls && rm a.sh", "ls || ./a.sh", "ls\ntouch x", "ls $(touch x)", "ls `touch x`", `ls "$(touch x)"`, "cat <(touch x)",
	"ls $HOME", `ls "$HOME"`, "ls $((1))", "ls ~", "ls *", "ls {a,b}", `ls $'\x2f'`, `ls $"a"`, `ls \/`, `ls "\\"`, "ls # x", "ls\r", "l\\\ns", "ls\x00",
	"X=1 ls", "PATH=.; ls", "export X=1", "ls() { touch x; }; ls", "printf %n PATH", "if ls; then ls; fi", "ls 'open", "ls )",
	"env ls", "time ls", "command ls", "xargs ls", "sh -c ls", "./ls", "/bin/ls", "'' ls", "git status",
	"cat /etc/passwd", "cat ../outside.sh", "cat escape", "ls /", "cat own/key.sh", "cat -- -n", "grep --include=/etc x .", "cut -d/etc a.sh",
	"cd", "cd -", "cd ..", "cd ops/..", "cd ops && cat away", "cd ops; cd bin; cat ../../outside.sh",
	"echo " + strings.Repeat("a ", maxChecked), "cd a; cd b; cd c; cd d; cd e; ls x",
}

// newLinkedProject is a project with symlinks that lead out of it.
func newLinkedProject(t testing.TB) tool.Workspace {
	t.Helper()
	w := newProject(t)
	for _, name := range []string{"escape", "ops/away", "-n"} {
		if err := os.Symlink(filepath.Join(w.Dir, "../outside.sh"), filepath.Join(w.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	return w
}

func TestWhatPassesTheSafetyCheck(t *testing.T) {
	w := newLinkedProject(t)
	for _, command := range unsafeCommands {
		if access := assess(call(t, w, command, nil)); access.Safe || !access.Exact {
			t.Errorf("%.40q: %+v", command, access)
		}
	}
	w = newProject(t)
	for _, command := range append(safeCommands, "cat "+w.Dir+"/a.sh") {
		if access := assess(call(t, w, command, nil)); !access.Safe || !access.Exact {
			t.Errorf("%q: %+v", command, access)
		}
	}
}

func TestNothingIsSafeThatTheSandboxDoesNotHold(t *testing.T) {
	w := newProject(t)
	online := w
	online.Network = true
	for name, access := range map[string]tool.Access{
		"env":         assess(call(t, w, "ls", map[string]string{"A": "b"})),
		"network":     assess(call(t, online, "ls", nil)),
		"unsandboxed": New(Config{Unsandboxed: true}).Access(call(t, w, "ls", nil)),
	} {
		if access.Safe {
			t.Errorf("safe with %s", name)
		}
	}
}

func TestOperatorsExtendTheSafetyCheck(t *testing.T) {
	w := newProject(t)
	extended := New(Config{Safe: map[string][]string{
		"helm  lint": {"--strict", "--values", "-f="}, "ls": {"-Z"}, "nproc": nil, "go vet": {"-json", "-v", "-x"}, "./a.sh": nil,
	}})
	for command, want := range map[string]bool{
		"helm lint --strict --values=deploy.yaml . | head": true, "helm lint -fdeploy.yaml": true, "ls -lZ": true, "nproc": true, "go vet -json -v": true,
		"helm": false, "helm install": false, "helm --strict lint": false, "'helm lint'": false, "helm lint --debug": false, "helm lint -f=/etc/x": false,
		"helm lint --values=../x": false, "nproc --all": false, "go vet -vx": false, "./a.sh": false,
	} {
		if got := extended.Access(call(t, w, command, nil)).Safe; got != want {
			t.Errorf("%q is safe: %v", command, got)
		}
	}
	if assess(call(t, w, "ls -Z", nil)).Safe {
		t.Error("one tool's list changed another's")
	}
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil {
			files[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// spy makes bash report each command that it would run, and run none.
const spy = `command_not_found_handle() { local IFS=$'\1'; printf '%s\2' "$*" >&2; }; PATH=/none; enable -n cd echo pwd true false` + "\n"

// Whatever passes is run: bash must see the words that were checked, and no file may change.
func FuzzSafetyCheck(f *testing.F) {
	if _, err := confine.Detect(); err != nil {
		testenv.Missing(f, err.Error())
	}
	for _, seed := range slices.Concat(safeCommands, unsafeCommands) {
		f.Add(seed)
	}
	w := newProject(f)
	w.Hidden = nil
	s := shell{Config{Timeout: 2 * time.Second}, confine.Detect}
	f.Fuzz(func(t *testing.T, code string) {
		if !newSafeList(nil).passes(locate(t, w), code) {
			return
		}
		before := snapshot(t, w.Dir)
		commands, _ := literalCommands(code)
		seen, _, err := run(t, s, call(t, w, spy+code, nil))
		if err != nil && !errors.Is(err, tool.ErrCutOff) {
			t.Fatal(err)
		}
		for ran := range strings.SplitSeq(seen.Stderr, "\x02") {
			// Bash writes line by line, so the reports of a pipeline's parts may mix where a word holds a newline.
			checked := slices.ContainsFunc(commands, func(words []string) bool {
				return strings.Join(words, "\x01") == ran || strings.Contains(strings.Join(words, ""), "\n")
			})
			if ran != "" && !checked {
				t.Errorf("bash ran %q, but %q was checked", ran, commands)
			}
		}
		if _, _, err := run(t, s, call(t, w, code, nil)); err != nil && !errors.Is(err, tool.ErrCutOff) {
			t.Fatal(err)
		}
		if !maps.Equal(before, snapshot(t, w.Dir)) {
			t.Error("the workspace changed")
		}
	})
}

func locate(t *testing.T, w tool.Workspace) *confine.Workspace {
	t.Helper()
	located, err := confine.Locate(w)
	if err != nil {
		t.Fatal(err)
	}
	return located
}
