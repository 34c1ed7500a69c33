package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(dir, name, text string) {
	check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func source(front string) string { return "---\ndescription: d\n" + front + "\n---\nbody" }

func names(list []Skill) string {
	var all []string
	for _, s := range list {
		all = append(all, s.Name)
	}
	return strings.Join(all, " ")
}

func TestPublishedSkillsLoad(t *testing.T) {
	dir := testenv.Data(t, "skills")
	data, err := os.ReadFile(filepath.Join(dir, "want.json"))
	check(err)
	var want map[string]struct {
		Name, Description string
		Disabled          bool `json:"disable_model_invocation"`
	}
	check(json.Unmarshal(data, &want))
	library := Load([]string{dir})
	list, problems := library.List()
	if len(list) != len(want) || problems != nil {
		t.Fatalf("loaded %s; %v", names(list), problems)
	}
	for _, got := range list {
		w := want[got.Name]
		if body, _ := library.Body(got.Name); got != (Skill{w.Name, w.Description, true, !w.Disabled}) || body == "" || strings.HasPrefix(body, "---") {
			t.Errorf("got %+v with %.40q; want %+v", got, body, w)
		}
	}
}

func TestABadSkillIsReportedAndTheRestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"# No front matter":             "start it with",
		"---\nname: a\n":                "close the front matter",
		"---\nname: a\n---":             "add a description",
		source(`name: "a`):              "mend the YAML",
		source("user-invocable: maybe"): "true or false",
		source("name: good"):            "rename one",
		"\x00\x01":                      "not text",
		strings.Repeat("a", maxFile+1):  "larger than",
	} {
		dir := t.TempDir()
		write(dir, "good/SKILL.md", source(""))
		write(dir, "worse/SKILL.md", text)
		list, problems := Load([]string{dir}).List()
		if names(list) != "good" || len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("%.40q gave %s and %v; want %q", text, names(list), problems, want)
		}
	}
}

func TestLooseYAMLIsRead(t *testing.T) {
	got, _, err := parse("folder", "---\nname: a\ndescription: Use when: it's\n  late\ndisable-model-invocation:\u00a0true\n---")
	if got != (Skill{"a", "Use when: it's late", true, false}) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestChangesShowAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "skills")
	library := Load([]string{dir})
	if _, problems := library.List(); len(problems) != 1 {
		t.Errorf("a missing folder gave %v", problems)
	}
	for _, want := range []string{"body", "body, changed"} {
		write(dir, "a/SKILL.md", source("")+strings.TrimPrefix(want, "body"))
		if got, err := library.Body("a"); got != want {
			t.Errorf("got %q, %v", got, err)
		}
	}
	check(os.RemoveAll(filepath.Join(dir, "a")))
	if _, err := library.Body("a"); err == nil {
		t.Error("a removed skill was read")
	}
}

func TestInvoked(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"path", "5", "HOME", "deploy", "deploy-web"} {
		write(dir, name+"/SKILL.md", source(""))
	}
	write(dir, "background/SKILL.md", source("user-invocable: false"))
	library := Load([]string{dir})
	for text, want := range map[string]string{
		"$deploy":                                   "deploy",
		"use ($deploy-web), $path $deploy-web.":     "deploy-web path",
		"_$deploy_ and `x` $path":                   "deploy path",
		"$PATH $HOME $5 $deployed $background":      "",
		`a$deploy \$deploy $$deploy x=$path /$path`: "",
		"`$deploy` ``a ` $path`` ```\n$path\n```":   "",
		"```\n$deploy":                              "",
	} {
		if got := names(library.Invoked(text)); got != want {
			t.Errorf("%q invoked %q; want %q", text, got, want)
		}
	}
}

func TestTheToolStaysInTheSkillsFolder(t *testing.T) {
	dir := t.TempDir()
	write(dir, "a/SKILL.md", source("allowed-tools: shell"))
	write(dir, "a/references/page.html", "<html>kept")
	write(dir, "a/.env", "private")
	write(dir, "outside.txt", "private")
	read := Load([]string{filepath.Join(dir, "a")}).Tool()
	run := func(file string) (string, error) {
		args, _ := json.Marshal(readArgs{"a", file})
		out, err := read.Run(t.Context(), tool.Call{Args: args})
		if err != nil {
			return "", err
		}
		return string(out.Output.Fields), nil
	}
	if got, err := run(""); got != `{"text":"body","files":["references/page.html"]}` || read.Effect != record.EffectRead {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := run("./references/page.html"); !strings.Contains(got, `html\u003ekept`) {
		t.Errorf("got %s, %v", got, err)
	}
	check(os.Symlink("../outside.txt", filepath.Join(dir, "a/link")))
	check(os.Symlink(dir, filepath.Join(dir, "a/up")))
	check(syscall.Mkfifo(filepath.Join(dir, "a/pipe"), 0o600))
	for _, file := range []string{"../outside.txt", filepath.Join(dir, "outside.txt"), "link", "up/outside.txt", ".env", "pipe", "references"} {
		if got, err := run(file); err == nil {
			t.Errorf("%s gave %s", file, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(source("name: a: b\nx: [1"))
	f.Add("---\ndescription: >\n  a\n---")
	f.Fuzz(func(t *testing.T, text string) {
		if s, body, err := parse("folder", text); err == nil && (!validName(s.Name) || s.Description == "" || !strings.Contains(text, body)) {
			t.Errorf("got %+v and %q", s, body)
		}
	})
}
