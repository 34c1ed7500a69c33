package shell

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

var project = map[string]string{
	"a.sh": "echo a >> counter", "b.sh": "./a.sh", "my script.sh": "", "loop.sh": "sh loop.sh",
	"ops/up": "#!/bin/sh\n. \"$(dirname \"$0\")/lib.sh\"", "ops/lib.sh": "", "bin/tool": "\x7fELF\x00 a.sh",
	"job.py": "import os, pkg.util\nopen('rows.csv')\nos.system('sh a.sh')", "pkg/util.py": "",
	"app.js": "const l = require('./l')", "l.js": "",
	"Makefile": "all:\n\t./a.sh $(FLAGS)\n", "package.json": `{"scripts": {"start": "node app.js"}}`,
	".git/hooks/pre-commit": "", ".git/hooks/update": "", ".git/hooks/pre-push.sample": "",
	"counter": "", "rows.csv": "", "steps.txt": "", "deploy.yaml": "see: a.sh", "own/key.sh": "", "../outside.sh": "",
}

func newProject(t testing.TB) tool.Workspace {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "work")
	for name, content := range project {
		put(t, filepath.Join(dir, name), content)
	}
	if err := os.Symlink("a.sh", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	return tool.Workspace{Dir: dir, Hidden: []string{filepath.Join(dir, "own")}}
}

func put(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

var assess = shell{}.assess

// pinned lists the pinned files, with ? after a missing one.
func pinned(access tool.Access) string {
	names := slices.Sorted(maps.Keys(access.Scripts))
	for i, name := range names {
		if access.Scripts[name] == "" {
			names[i] += "?"
		}
	}
	return strings.Join(names, " ")
}

func TestWhatACommandPins(t *testing.T) {
	w := newProject(t)
	for want, commands := range map[string][]string{
		"": {
			"ls -l; cat a.sh | grep x", "echo x >> counter; wc -l counter", "rm a.sh; uptime > counter", "awk 1 rows.csv",
			"sh ../outside.sh; sh own/key.sh", `uptime "$1" # a.sh`, "echo make; cd ops && ls *",
		},
		"a.sh": {
			"./a.sh", "sh a.sh rows.csv", "bash -eu -o pipefail a.sh", ". a.sh", "source ./a.sh", "./link", w.Dir + "/a.sh",
			"env X=1 timeout 5 ./a.sh", "echo $(./a.sh)", "f() { ./a.sh; }; f", `"./a".s\h`, "./a.s?", `"$PWD/a.sh"`,
			"bash -c 'true && ./a.sh'", "eval ./a.sh", "bash < a.sh", "sh <<E\n./a.sh\nE", "./a.sh $(date) | wc", "sh --version | head; ./a.sh",
			`s=a.sh; sh "$s"`, `sh "${s:-a.sh}"`, `c="sh a.sh"; $c`, "BASH_ENV=a.sh ls", "cp a.sh $TMPDIR/x; $TMPDIR/x",
			"./a.sh\nif then (", "./a.sh\r\n", "trap ./a.sh EXIT", "runner --script=a.sh",
		},
		"a.sh b.sh":                {"./b.sh", `for f in [ab].sh; do "./$f"; done`},
		"my script.sh":             {`sh "my script.sh"`, `./my\ script.sh`},
		"loop.sh":                  {"sh loop.sh"},
		"new.sh?":                  {"./new.sh", "python3 new.sh", `sh -c "sh new.sh"`},
		"steps.txt":                {"sh steps.txt", "sh -e steps.txt"},
		"deploy.yaml":              {"kubectl apply -f deploy.yaml"},
		"ops/lib.sh ops/up":        {"ops/up", "PATH=ops up"},
		"ops/lib.sh ops/up up?":    {"cd ops && ./up", `for d in */; do (cd "$d"; ./up); done`},
		"bin/tool":                 {"bin/tool", "export PATH=$PWD/bin:$PATH; tool"},
		"a.sh job.py pkg/util.py":  {"python3 job.py", "python3.12 -u job.py", "python -m job", "python -c 'import job'"},
		"app.js l.js package.json": {"npm start"},
		"Makefile a.sh":            {"make", "nice make -j2 all"},
		".git/hooks/pre-commit .git/hooks/update": {"git commit -m x"},
	} {
		for _, command := range commands {
			if access := assess(call(t, w, command, nil)); pinned(access) != want || access.Caution != "" {
				t.Errorf("%q pins %q, want %q. %s", command, pinned(access), want, access.Caution)
			}
		}
	}
}

func TestANameThatIsComputedPinsEveryScript(t *testing.T) {
	w := tool.Workspace{Dir: t.TempDir()}
	for _, name := range []string{"a.sh", "ops/up", "ops/job.py", "rows.csv", ".venv/lib.py", "node_modules/m.js"} {
		put(t, filepath.Join(w.Dir, name), "")
	}
	put(t, filepath.Join(w.Dir, "pick.txt"), "hs.a")
	const scripts = "a.sh ops/job.py ops/up"
	for want, commands := range map[string][]string{
		scripts: {
			`sh "$(echo hs.a | rev)"`, `x=a; y=.sh; s=$x$y; sh "$s"`, `s=a; s+=.sh; "./$s"`, `s=a.shx; . "${s%x}"`, `$(ls | head -1)`,
			"ls | xargs -n1 sh", "echo Li9hLnNo | base64 -d | sh", `find . -type f -exec sh {} \;`, `find . -type f -exec {} \;`, `bash -c "$(date)"`,
		},
		scripts + " pick.txt": {`eval "$(cat pick.txt)"`, "cat pick.txt | bash -s", `read -r s < pick.txt; python3 "$s"`},
	} {
		for _, command := range commands {
			if access := assess(call(t, w, command, nil)); pinned(access) != want || access.Caution != "" {
				t.Errorf("%q pins %q, want %q. %s", command, pinned(access), want, access.Caution)
			}
		}
	}
}

func TestVariablesCanNameScripts(t *testing.T) {
	w := newProject(t)
	for _, tc := range []struct{ command, name, want string }{{`sh "$S"`, "S", "a.sh"}, {"ls", "BASH_ENV", "a.sh"}, {`cat "$S"`, "S", ""}} {
		if got := pinned(assess(call(t, w, tc.command, map[string]string{tc.name: "a.sh"}))); got != tc.want {
			t.Errorf("%+v pins %q", tc, got)
		}
	}
}

func TestAPinFollowsTheContent(t *testing.T) {
	w := newProject(t)
	for _, content := range []string{"one", "two", "\x00" + strings.Repeat("x", 2*maxScanned)} {
		put(t, filepath.Join(w.Dir, "a.sh"), content)
		if access := assess(call(t, w, "./b.sh", nil)); access.Scripts["a.sh"] != record.DigestOf([]byte(content)) || access.Caution != "" {
			t.Errorf("%.9q gave %+v", content, access)
		}
	}
}

func TestPastALimitAPersonMustApprove(t *testing.T) {
	w := newProject(t)
	var names strings.Builder
	for i := range maxSteps {
		fmt.Fprint(&names, " ", i)
		if i <= maxPins {
			put(t, filepath.Join(w.Dir, "many", fmt.Sprint(i)), "")
		}
	}
	put(t, filepath.Join(w.Dir, "long.sh"), strings.Repeat("#\n", maxScanned))
	if err := os.Truncate(filepath.Join(w.Dir, "bin/tool"), maxHashed+1); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"run many/*", "sh long.sh", "bin/tool", "run" + names.String(), strings.Repeat("eval ", 20_000)} {
		if access := assess(call(t, w, command, nil)); access.Caution == "" {
			t.Errorf("%.20q has no caution", command)
		}
	}
}

func FuzzPins(f *testing.F) {
	for _, seed := range []string{
		`for f in *.sh {a,b}/[!x]*/; do sh "${f%.x}" $'\x41'; done`, "python3 - <<E\nimport job\nE", "x=(a b); . <(cat ../*) 2>&1",
		strings.Repeat("$(", 50), "bash -c", "sh own/* ./*/../*/../*",
	} {
		f.Add(seed)
	}
	w := newProject(f)
	f.Fuzz(func(t *testing.T, code string) {
		c := call(t, w, "./a.sh\n"+code, nil)
		access := assess(c)
		if !maps.Equal(access.Scripts, assess(c).Scripts) {
			t.Error("the pins differ from one time to the next")
		}
		if access.Scripts["a.sh"] == "" && access.Caution == "" {
			t.Error("what follows a script unpinned it")
		}
		for name, digest := range access.Scripts {
			content, exists := project[name]
			if !filepath.IsLocal(name) || strings.HasPrefix(name, "own/") || exists != (digest == record.DigestOf([]byte(content))) {
				t.Errorf("%q is pinned as %q", name, digest)
			}
		}
	})
}

func BenchmarkPins(b *testing.B) {
	c := call(b, newProject(b), "make && python3 job.py rows.csv | tee out.txt", nil)
	for b.Loop() {
		assess(c)
	}
}
