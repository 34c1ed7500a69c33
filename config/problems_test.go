package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/config"
)

// mistakes hold "hunter2" wherever a secret might have been pasted.
var mistakes = map[string]string{
	"- hunter2":                                         "must be an object, not a list",
	"\naprovers: [U1]":                                  `line 2: unknown key "aprovers" (did you mean "approvers"?)`,
	"model: hunter2":                                    "its keys are: name, base_url",
	"model: {api_key:hunter2}":                          `unknown key "api_key:…"`,
	"model: {api_key: [hunter2]}":                       "model.api_key: must be text",
	"model: {api: hunter2}":                             "must be one of chat, responses",
	"model:\n  api_key: hunter2${NO_KEY}":               "line 2, model.api_key: the environment variable NO_KEY is not set",
	"model:\n  api_key: ${KEY:-hunter2}":                `write "$${"`,
	"model:\n  api_key: $KEY":                           "in braces",
	"database_url: postgres://u:hunter2@h: x":           "put a value that holds",
	"listen: 99999":                                     "must be a port",
	"public_url: reprise.example.org":                   "must be a URL",
	"secrets: {T: {file: /dev/zero}}":                   "of 1 byte to 64 KiB",
	"model: {api_key: “hunter2”}":                       "curly quote",
	"mcp: {fs: {command: [a, ‘hunter2’]}}":              "curly quote",
	"approval_timeout: 60":                              "with its unit",
	"limits: {tool_rounds: 0}":                          "above zero",
	"shell: {unsandboxed: hunter2}":                     "true or false",
	"admins: [U1, hunter2]":                             "admins[1]: entry 1 is not an account id",
	"admins: [@ops:example.org]":                        "in quotes",
	"members:\n#  - U1":                                 "write [] for none",
	"members: {U1: hunter2}":                            "must be text",
	"mcp: {fs: }":                                       "mcp.fs.command: must list a program",
	"mcp: {fs: {command: server --token hunter2}}":      "must list a program",
	"mcp: {fs: {command: [server, ~]}}":                 "in quotes",
	"mcp: {fs: {command: [a], env: {T:hunter2}}}":       "write NAME: value",
	"mcp: {fs: {command: [a], env: [T=hunter2]}}":       "must be an object",
	"mcp: {fs: {command: [a], channels: [general]}}":    "not a channel id",
	"tools: {shell: deny}":                              "its keys are: effect, deny",
	"tools: {fs__*: {deny: true}}":                      "each name in full",
	"tools: {shell: {approval: two-person}}":            `did you mean "two_person"`,
	"tools: {shell: {when: a == 1}}":                    "neither is set",
	`tools: {shell: {deny: true, when: a = 'hunter2'}}`: "write a condition",
	`tools: {shell: {deny: true, when: a 'hunter2'}}`:   "write a condition",
	"channels: {'#prod': {}}":                           "not a channel id",
	"channels: {C1: {}, '<#C1|prod>': {}}":              "merge the two",
	"channels: {C1: {level: auto, max_level: edit}}":    "auto is looser than max_level edit",
}

func TestMistakes(t *testing.T) {
	for source, want := range mistakes {
		_, err := load(t, source, env{"KEY": "hunter2"})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "reprise.yaml: ") ||
			strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot  %v\nwant %s", source, err, want)
		}
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	_, err := load(t, "limits: {tool_calls: many}\nworkspaces: a\n", env{"REPRISE_ADMINS": "U1, xoxb-hunter2", "REPRISE_LISTEN": "hunter2"})
	for _, want := range []string{"2 problems:\n- line 1, limits.tool_calls", "\n- line 2: unknown key", "REPRISE_ADMINS: entry 2 is not an account id", "REPRISE_LISTEN: must be a port"} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	full, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(full))
	for source := range mistakes {
		f.Add(source)
	}
	path := filepath.Join(f.TempDir(), "reprise.yaml")
	f.Fuzz(func(t *testing.T, source string) {
		c, err := config.Load(write(t, path, source), env{"HOME": "/home/ops", "KEY": "canary-7f3a"}.get)
		if err != nil && strings.Contains(err.Error(), "canary-7f3a") {
			t.Errorf("a variable's value is in %v", err)
		}
		if err == nil && (!filepath.IsAbs(c.DataDir) || c.ApprovalTimeout <= 0 || c.ToolRounds <= 0 || c.ToolCalls <= 0) {
			t.Errorf("unusable: %+v", c)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, channels := range []int{10, 100, 1000} {
		var source strings.Builder
		source.WriteString("channels:\n")
		for i := range channels {
			fmt.Fprintf(&source, "  C%d: {level: manual, approvers: [U1, U2, U%[1]d]}\n", i)
		}
		path := write(b, filepath.Join(b.TempDir(), "reprise.yaml"), source.String())
		b.Run(fmt.Sprint(channels), func(b *testing.B) {
			for b.Loop() {
				if _, err := config.Load(path, fullEnv.get); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
