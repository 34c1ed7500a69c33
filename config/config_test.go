package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func write(t testing.TB, path, source string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, source string, e env) (*config.Config, error) {
	t.Helper()
	return config.Load(write(t, filepath.Join(t.TempDir(), "reprise.yaml"), source), func(name string) string {
		if name == "HOME" {
			return "/home/ops"
		}
		return e[name]
	})
}

func mustLoad(t testing.TB, source string, e env) *config.Config {
	t.Helper()
	c, err := load(t, source, e)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var fullEnv = env{"HOME": "/home/ops", "PGPASSWORD": "pw", "KEY": "sk-1\n", "BOT": "xoxb-1", "APP": "xapp-1", "GH": "${KEY}"}

func TestEveryKey(t *testing.T) {
	got, err := config.Load("testdata/full.yaml", fullEnv.get)
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	want := &config.Config{
		Path: dir + "/full.yaml", DataDir: dir + "/state", Workspace: "/home/ops/work", DatabaseURL: "postgres://reprise:pw@db/reprise",
		Roles: config.Roles{
			Admins: []record.UserID{"slack:U012ABC", "matrix:@ops:example.org"}, Approvers: []record.UserID{"slack:S0ONCALL"}, Members: []record.UserID{},
		},
		ApprovalTimeout: 30 * time.Minute, ToolRounds: 20, ToolCalls: 300,
		Model: config.Model{
			Name: "gpt-5", BaseURL: "https://models.example.org/v1", APIKey: "sk-1", API: "responses", AzureAPIVersion: "2025-04-01",
			ReasoningEffort: "low", MaxTokens: 100, MaxCompletionTokens: 200, Timeout: 90 * time.Second,
		},
		Slack: config.Slack{
			BotToken: "xoxb-1", AppToken: "xapp-1", APIURL: "https://slack.example.org/api",
			Commands: config.Commands{Plan: "/ops-plan", Execute: "/ops-do", Chat: "/chat", Reprise: "/reprise"},
		},
		Shell: config.Shell{Unsandboxed: true, Timeout: 10 * time.Minute},
		MCP: map[string]config.MCPServer{
			"fs": {Command: []string{"npx", "@modelcontextprotocol/server-filesystem", "docs"}, Dir: dir},
			"gh": {
				Command: []string{dir + "/bin/gh-mcp", "--api", "1.10"}, Dir: "/srv/gh", Timeout: 2 * time.Minute,
				Env: map[string]string{"TOKEN": "${KEY}", "PORT": "8080", "PROMPT": "${USER}"}, Channels: []record.ChannelID{"slack:C0PROD"},
			},
		},
		Tools: map[record.ToolName]config.ToolRule{
			"shell": {Approval: record.ApprovalTwoPerson}, "gh__search": {Effect: record.EffectRead},
			"gh__merge": {Deny: true, When: `branch == "main"`},
		},
		Channels: map[record.ChannelID]config.Channel{
			"slack:C0PROD": {
				Roles: config.Roles{Approvers: []record.UserID{"slack:U0LEAD"}},
				Mode:  record.ModePlan, Level: record.LevelManual, MaxLevel: record.LevelEdit, Workspace: dir + "/prod",
			},
			"matrix:!room:example.org": {},
		},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestDefaults(t *testing.T) {
	home := t.TempDir()
	got, err := config.Load("", env{"HOME": home}.get)
	if err != nil {
		t.Fatal(err)
	}
	want := &config.Config{
		Path: home + "/.config/reprise/reprise.yaml", Blank: true, DataDir: home + "/.local/share/reprise",
		ApprovalTimeout: time.Hour, ToolRounds: 12, ToolCalls: 200,
		Slack: config.Slack{Commands: config.Commands{Plan: "/plan", Execute: "/execute", Chat: "/chat", Reprise: "/reprise"}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestEnvironmentOverridesTheFile(t *testing.T) {
	source, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	here, _ := os.Getwd()
	// The variables that the overridden settings name need not be set.
	c := mustLoad(t, string(source), env{
		"GH": "x", "SLACK_BOT_TOKEN": "bot\r\n", "SLACK_APP_TOKEN": "app", "SLACK_API_URL": "api", "OPENAI_BASE_URL": "base",
		"OPENAI_API_KEY": "${GH}", "REPRISE_MODEL": "model", "REPRISE_ADMINS": "U1A, U2B", "REPRISE_DATA_DIR": "data",
		"REPRISE_WORKSPACE": "/work", "REPRISE_DATABASE_URL": "url",
	})
	got := []string{c.Slack.BotToken, c.Slack.AppToken, c.Slack.APIURL, c.Model.BaseURL, c.Model.APIKey, c.Model.Name, c.DataDir, c.Workspace, c.DatabaseURL}
	if diff := cmp.Diff([]string{"bot", "app", "api", "base", "${GH}", "model", here + "/data", "/work", "url"}, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]record.UserID{"slack:U1A", "slack:U2B"}, c.Admins); diff != "" {
		t.Error(diff)
	}
}

func TestWhichFileIsRead(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{"flag", "variable", "xdg/reprise", "home/.config/reprise", "here", "here/reprise", "here/.config/reprise"} {
		write(t, filepath.Join(dir, folder, "reprise.yaml"), "model: {name: "+folder+"}")
	}
	write(t, dir+"/yml/reprise/reprise.yml", "")
	write(t, dir+"/link/reprise/other", "")
	if err := os.Symlink("gone", dir+"/link/reprise/reprise.yaml"); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir + "/here")
	for _, test := range []struct {
		path, want, fails string
		env               env
	}{
		{path: "../flag/reprise.yaml", env: env{"REPRISE_CONFIG": dir + "/variable/reprise.yaml"}, want: "flag"},
		{env: env{"REPRISE_CONFIG": "~/variable/reprise.yaml", "HOME": dir, "XDG_CONFIG_HOME": dir + "/xdg"}, want: "variable"},
		{env: env{"XDG_CONFIG_HOME": dir + "/xdg", "HOME": dir + "/home"}, want: "xdg/reprise"},
		{env: env{"XDG_CONFIG_HOME": ".", "HOME": dir + "/home"}, want: "home/.config/reprise"},
		{env: env{"HOME": "."}},
		{env: env{}},
		{path: "missing.yaml", env: env{}, fails: "missing.yaml: no such file"},
		{path: dir, env: env{}, fails: "is a directory"},
		{env: env{"REPRISE_CONFIG": "missing.yaml"}, fails: "REPRISE_CONFIG"},
		{env: env{"XDG_CONFIG_HOME": dir + "/yml"}, fails: "rename it to reprise.yaml"},
		{env: env{"XDG_CONFIG_HOME": dir + "/link"}, fails: "cannot read"},
	} {
		test.env["XDG_DATA_HOME"] = dir
		c, err := config.Load(test.path, test.env.get)
		if test.fails != "" {
			if err == nil || !strings.Contains(err.Error(), test.fails) {
				t.Errorf("%+v: error %v", test, err)
			}
		} else if err != nil || c.Model.Name != test.want {
			t.Errorf("%+v: got %+v, %v", test, c, err)
		}
	}
	if _, err := config.Load("", env{}.get); err == nil || !strings.Contains(err.Error(), "set REPRISE_DATA_DIR") {
		t.Errorf("with no home: %v", err)
	}
}

func TestIDsAsTheyAreTyped(t *testing.T) {
	want := []record.UserID{"slack:U012ABC", "slack:S0ONCALL", "matrix:@ops:example.org"}
	for _, typed := range []string{
		`U012ABC,S0ONCALL,@ops:example.org`,
		` U012ABC  S0ONCALL;@ops:example.org, `,
		`<@U012ABC|Doe, Jane> <!subteam^S0ONCALL|@oncall> @ops:example.org`,
		`"@U012ABC", 'slack:S0ONCALL', matrix:@ops:example.org, <@U012ABC>`,
		"[U012ABC,\u00a0S0ONCALL, @ops:example.org]",
	} {
		quoted := "'" + strings.ReplaceAll(typed, "'", "''") + "'"
		c := mustLoad(t, "approvers: "+quoted+"\nmembers: ["+quoted+"]", env{"REPRISE_ADMINS": typed})
		if diff := cmp.Diff(config.Roles{Admins: want, Approvers: want, Members: want}, c.Roles); diff != "" {
			t.Errorf("%s: %s", typed, diff)
		}
	}
}

func TestEmptyIsNotUnset(t *testing.T) {
	c := mustLoad(t, "approvers: []\nmembers: ''", nil)
	if diff := cmp.Diff(config.Roles{Approvers: []record.UserID{}, Members: []record.UserID{}}, c.Roles); diff != "" {
		t.Error(diff)
	}
}
