package config

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

func readCommands(source string) (map[record.ToolName]Command, error) {
	root, err := document.Parse([]byte(source))
	if err != nil {
		return nil, err
	}
	r := reader{file: "/etc/reprise/reprise.yaml", getenv: func(name string) string { return map[string]string{"pod": "from-env"}[name] }}
	c, byName := r.inFile.At(root, ""), map[record.ToolName]Command{}
	for _, command := range r.commands(c.Key("commands"), c.Key("use")) {
		byName[command.Name] = command
	}
	return byName, r.inFile.Err()
}

const someCommands = `
use:
  git:
  kubectl: {env: {KUBECONFIG: "{{secretfile:KUBE}}"}, timeout: 30s, channels: [C1]}
  docker: {dir: compose}
commands:
  kubectl_logs:
    description: Recent logs of a pod
    effect: read
    argv: [bin/logs, --tail=200, "${namespace}", "${pod}"]
    params: {namespace: {enum: [staging, prod]}, pod: }
    env: {A: "${pod}"}
    dir: /srv
    timeout: 5s
    channels: []
`

func TestCommands(t *testing.T) {
	got, err := readCommands(someCommands)
	want := Command{commands.Spec{
		Name: "kubectl_logs", Description: "Recent logs of a pod", Effect: record.EffectRead,
		Argv:   []string{"/etc/reprise/bin/logs", "--tail=200", "${namespace}", "${pod}"},
		Params: map[string]json.RawMessage{"namespace": []byte(`{"enum":["staging","prod"]}`), "pod": []byte("{}")},
		Env:    map[string]string{"A": "from-env"}, Dir: "/srv", Timeout: 5 * time.Second,
	}, []record.ChannelID{}}
	if diff := cmp.Diff(want, got["kubectl_logs"]); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if c := got["kubectl_get"]; c.Env["KUBECONFIG"] != "{{secretfile:KUBE}}" || c.Dir != "/" || c.Timeout != 30*time.Second || len(c.Channels) != 1 {
		t.Errorf("got %+v", c)
	}
	if c := got["git_log"]; c.Set != "git" || c.Dir != "" || c.Channels != nil || got["docker_ps"].Dir != "/etc/reprise/compose" {
		t.Errorf("got %+v and %+v", c, got["docker_ps"])
	}
	if got, err = readCommands("use: [systemd]"); err != nil || got["systemd_logs"].Set != "systemd" || got["git_log"].Set != "" {
		t.Errorf("got %+v, %v", got, err)
	}
}

const commandStart = "commands:\n  x:\n    description: X\n    "

var commandMistakes = map[string]string{
	"use: git":                       "use: must list sets",
	"use: [kubctl]":                  `use[0]: is not a built-in set (did you mean "kubectl"?)`,
	"use: [git, git]":                "listed above",
	"use: {git: {argv: [hunter2]}}":  `unknown key "argv"`,
	"commands: [hunter2]":            "must be an object",
	"commands: {x: hunter2}":         "its keys are: description",
	"commands: {x: }":                "commands.x.argv: must list a program",
	"commands: {x: {argv: [ls]}}":    "commands.x.description: is missing",
	"commands: {a__b: {argv: [ls]}}": "commands.a__b: a name is",

	commandStart + "argv: ls hunter2":                      "line 4, commands.x.argv: must list a program",
	commandStart + "argv: [ls]\n    effect: raed":          `line 5, commands.x.effect: must be one of`,
	commandStart + `argv: ["${a}"]`:                        "argv[0]: the program must be",
	commandStart + "argv:\n    - ls\n    - hunter2${HOME}": `line 6, commands.x.argv[1]: "HOME" is not in params`,
	commandStart + `argv: [ls, "${a:-hunter2}"]`:           `write "$${"`,
	commandStart + `argv: [ls, "{{secret:A}}"]`:            "pass the secret in env",
	commandStart + "argv: [ls]\n    params: {a: }":         "line 5, commands.x.params.a: is not used",

	commandStart + "argv: [ls, '--${a}=1']\n    params: {a: }":                              "which flag this is",
	commandStart + "argv: [ls, '-n${a}']\n    params: {a: }":                                "which flag this is",
	commandStart + "argv: [ls, '${a}']\n    params: {a: hunter2}":                           "must be an object",
	commandStart + "argv: [ls, '${a}']\n    params: {a: {type: array}}":                     "one argument",
	commandStart + "argv: [ls, '${a}']\n    params: {a: {patern: hunter2}}":                 `no keyword "patern"`,
	commandStart + "argv: [ls, '${a}']\n    params: {a: {pattern: '(?!hunter2)'}}":          "not RE2",
	commandStart + "argv: [ls, '${a}']\n    params: {a: {enum: hunter2}}":                   "not a JSON Schema",
	commandStart + "argv: [ls, '${a}']\n    params: {a: {type: integer, default: hunter2}}": "default does not fit",
}

func TestMistakesInCommands(t *testing.T) {
	for source, want := range commandMistakes {
		_, err := readCommands(source)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot  %v\nwant %s", source, err, want)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add(someCommands)
	for source := range commandMistakes {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got, err := readCommands(source)
		for _, command := range got {
			if _, unusable := commands.New(command.Spec); err == nil && unusable != nil {
				t.Errorf("%+v was accepted: %v", command, unusable)
			}
		}
	})
}
