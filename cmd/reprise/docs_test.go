package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/testenv"
)

// These tests try the code in README.md and docs/. A YAML block is a plan, a list of steps or a
// part of a plan if it looks like one, and otherwise a config, unless it starts with a foreign key.
var (
	foreignKeys = []string{"receivers", "route", "scrape_configs", "apiVersion"}
	planKeys    = []string{"steps", "inputs", "files", "on_failure", "lock", "report"}
)

func TestMain(m *testing.M) {
	confine.Init() // the sandbox starts this binary again
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snippet is a fenced block, or code within a line.
type snippet struct{ place, language, code string }

const inline = "inline"

func snippets(t *testing.T, languages ...string) (found []snippet) {
	pages, err := filepath.Glob(filepath.Join(testenv.Root(), "docs/*.md"))
	must(t, err)
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		source, err := os.ReadFile(page)
		must(t, err)
		add := func(language string, start int, code []byte) {
			if slices.Contains(languages, language) {
				place := fmt.Sprintf("%s:%d", filepath.Base(page), 1+strings.Count(string(source[:start]), "\n"))
				found = append(found, snippet{place, language, string(code)})
			}
		}
		must(t, ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if block, ok := n.(*ast.FencedCodeBlock); ok && entering && block.Lines().Len() > 0 {
				add(string(block.Language(source)), block.Lines().At(0).Start, block.Lines().Value(source))
			} else if words, ok := n.(*ast.Text); ok && entering && n.Parent().Kind() == ast.KindCodeSpan {
				add(inline, words.Segment.Start, words.Value(source))
			}
			return ast.WalkContinue, nil
		}))
	}
	if len(found) == 0 {
		t.Fatal("the docs have no such code")
	}
	return found
}

func TestTheDocsYAML(t *testing.T) {
	for _, s := range snippets(t, "yaml", "yml") {
		t.Run(s.place, func(t *testing.T) {
			root, err := document.Parse([]byte(s.code))
			must(t, err)
			has := func(keys ...string) bool {
				return slices.ContainsFunc(root.Fields, func(f document.Field) bool { return slices.Contains(keys, f.Key) })
			}
			switch {
			case has(foreignKeys...):
			case has("name") && has("steps"):
				tryPlan(t, s.code, true)
			case root.Kind == document.List:
				tryPlan(t, completed("steps:\n"+s.code), false)
			case has(planKeys...):
				tryPlan(t, completed(s.code), false)
			default:
				tryConfig(t, s.code)
			}
		})
	}
}

// named lists what the pattern's group matches, each once.
func named(pattern, in string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(in, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func create(t *testing.T, path, content string) string {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// tryConfig gives a config the paths and variables that it names, and builds its tools and rules. It starts no server.
func tryConfig(t *testing.T, source string) {
	dir := t.TempDir()
	source = regexp.MustCompile(`([\s\["])(/(?:etc|home|opt|srv|var)/)`).ReplaceAllString(source, "${1}"+dir+"${2}")
	for _, file := range named(`file: (/[\w./-]+)`, source) {
		create(t, file, "its content")
	}
	for _, folder := range named("("+regexp.QuoteMeta(dir)+`[\w./-]+)`, source) {
		_ = os.MkdirAll(folder, 0o700) // it may be one of the files
	}
	env := map[string]string{"HOME": dir}
	for _, name := range named(`(?:\$\{|env: )([A-Z_0-9]+)`, source) {
		env[name] = "the-value-of-a-variable"
	}
	c, err := config.Load(create(t, filepath.Join(dir, "reprise.yaml"), source), func(name string) string { return env[name] })
	must(t, err)
	_, err = newToolbox(c, slog.New(slog.DiscardHandler))
	must(t, err)
}

// completed adds to a part of a plan what it leaves out.
func completed(part string) string {
	has := func(key string) bool { return strings.Contains("\n"+part, "\n"+key+":") }
	if !has("inputs") {
		for i, name := range named(`\binputs\.(\w+)`, part) {
			if i == 0 {
				part += "inputs:\n"
			}
			part += "  " + name + ": {type: string}\n"
		}
	}
	if !has("steps") {
		part += "steps: [{id: only, check: 1 == 1}]\n"
	}
	return "name: part\n" + part
}

// tryPlan checks a plan with every built-in tool and set. If it is whole and needs nothing outside, it is run too, in a repository.
func tryPlan(t *testing.T, source string, whole bool) {
	tools := named(`\btool: (\w+)`, source)
	if slices.ContainsFunc(tools, func(name string) bool { return strings.HasPrefix(name, "browser_") }) {
		testenv.Program(t, "chromium", "see the tests in docs/architecture.md")
	}
	home, settings := t.TempDir(), "use: ["+strings.Join(commands.Sets(), ", ")+"]\ndatabases:\n"
	for _, name := range named(`\bdatabase: (\w+)`, source) {
		settings += "  " + name + ": {url: 'sqlite:empty.db', writable: true}\n"
	}
	for _, topic := range config.Reference {
		for _, s := range topic.Settings {
			if s.Variable != "" {
				t.Setenv(s.Variable, "")
			}
		}
	}
	t.Setenv("REPRISE_CONFIG", create(t, filepath.Join(home, "reprise.yaml"), settings))
	t.Setenv("REPRISE_DATA_DIR", filepath.Join(home, "data"))
	t.Chdir(t.TempDir())
	plan := create(t, filepath.Join(home, "plan.yaml"), source)
	must(t, run([]string{"plan", "check", plan}))

	local := regexp.MustCompile(`^(\w+_files?|grep|shell|table_summary|chart)$`)
	outside := func(name string) bool { return !local.MatchString(name) }
	unknown := func(program string) bool {
		return !slices.Contains([]string{"git", "echo", "cat", "ls", "wc"}, program)
	}
	if !whole || slices.ContainsFunc(tools, outside) || slices.ContainsFunc(named(`\bcommand: ["']?(\S+)`, source), unknown) ||
		len(named(`\b(agent|wait|until):`, source)) > 0 {
		return
	}
	for _, path := range named(`read_file,?\s+args: \{path: ([\w./-]+)`, source) {
		create(t, path, "1.0.0\n")
	}
	const repository = "git init -q && git -c user.name=a -c user.email=a@example.org -c commit.gpgsign=false commit -q --allow-empty -m first"
	must(t, exec.CommandContext(t.Context(), "sh", "-c", repository).Run())
	if run([]string{"run", plan, "--yes"}) != nil {
		t.Error("the plan does not run")
	}
}

func TestTheDocsCommandLines(t *testing.T) {
	parser := func() *kong.Kong {
		return kong.Must(new(commandLine), kong.Vars{"version": ""}, kong.Exit(func(int) {}), kong.Writers(io.Discard, io.Discard))
	}
	model, shown := parser().Model.Node, regexp.MustCompile(`(?m)^(?:\$ )?(?:bin/)?reprise ([a-z-].*)`)
	for _, s := range snippets(t, "sh", "bash", "console", "", inline) {
		if s.language != "sh" && s.language != "bash" {
			for _, line := range shown.FindAllStringSubmatch(s.code, -1) {
				if word := strayWord(model, line[1]); word != "" {
					t.Errorf("%s: %s: there is no %s", s.place, line[0], word)
				}
			}
			continue
		}
		for _, args := range invocations(t, s) {
			if _, err := parser().Parse(args); err != nil && !slices.Contains(args, "--help") && !slices.Contains(args, "--version") {
				t.Errorf("%s: reprise %s: %v", s.place, strings.Join(args, " "), err)
			}
		}
	}
}

// invocations lists the arguments that a script gives to reprise, also after another program's "--".
func invocations(t *testing.T, s snippet) (calls [][]string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(s.code), s.place)
	must(t, err)
	for node := range syntax.Preorder(script) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			literal, _ := expand.Literal(&expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}, word) // $(…) is empty
			words = append(words, literal)
		}
		for i, word := range words {
			if filepath.Base(word) == "reprise" && (i == 0 || words[i-1] == "--") {
				calls = append(calls, words[i+1:])
			}
		}
	}
	return calls
}

// strayWord is the first command or flag that does not exist, in a line that may be partial or hold placeholders.
func strayWord(node *kong.Node, line string) string {
	for word := range strings.FieldsSeq(strings.NewReplacer("[", "", "]", "", `\|`, "|").Replace(line)) {
		name, _, _ := strings.Cut(word, "=")
		if len(name) > 1 && name[0] == '-' {
			if !slices.ContainsFunc(slices.Concat(node.AllFlags(false)...), func(f *kong.Flag) bool { return name == "--"+f.Name || name == "-"+string(f.Short) }) {
				return name
			}
		} else if children := node.Children; len(children) > 0 && regexp.MustCompile(`^[a-z|]+$`).MatchString(word) {
			for name := range strings.SplitSeq(word, "|") {
				i := slices.IndexFunc(children, func(child *kong.Node) bool { return child.Name == name })
				if i < 0 {
					return name
				}
				node = children[i]
			}
		}
	}
	return ""
}
