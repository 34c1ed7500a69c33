package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/testenv"
)

// operator is someone at a shell, with a home folder of their own.
type operator struct {
	*testing.T
	home string
	env  []string
}

func newOperator(t *testing.T, env ...string) *operator {
	home := t.TempDir()
	return &operator{t, home, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, env...)}
}

func (o *operator) configPath() string { return filepath.Join(o.home, ".config/reprise/reprise.yaml") }

func (o *operator) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *operator) configure(text string) {
	o.must(os.MkdirAll(filepath.Dir(o.configPath()), 0o700))
	o.must(os.WriteFile(o.configPath(), []byte(text), 0o600))
}

// run returns the output of a command, which must end with the code and match each pattern.
func (o *operator) run(args, input string, code int, patterns ...string) string {
	o.Helper()
	cmd := exec.CommandContext(o.Context(), binary, strings.Fields(args)...)
	cmd.Dir, cmd.Env, cmd.Stdin = o.home, o.env, strings.NewReader(input)
	return expectExit(o.T, cmd, code, patterns...)
}

func expectExit(t *testing.T, cmd *exec.Cmd, code int, patterns ...string) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if t.Logf("%s:\n%s", cmd.Args[1:], out); cmd.ProcessState.ExitCode() != code {
		t.Errorf("want exit code %d, got %v", code, err)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			t.Errorf("nothing matches %q", pattern)
		}
	}
	return string(out)
}

var echoCall = modeltest.Reply{Calls: []modeltest.Call{{Name: "echo", Args: `{"word":"ping"}`}}}

func TestDoctorPassesASoundSetup(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "mcp-server-filesystem", "see the tests in docs/architecture.md")
	s, model := workspace(t, slacktest.Options{}), modeltest.New(t)
	o := newOperator(t, slices.Concat(s.Env(), model.Env(), []string{"REPRISE_DATABASE_URL=" + testenv.Postgres(t)})...)
	o.configure("admins: [" + s.people["alice"].ID + "]\nchannels: {" + s.channel.ID + ": {level: edit}}\nuse: [git]\n" +
		"mcp: {fs: {command: [mcp-server-filesystem, .]}}\ndatabases: {lab: {url: '" + testenv.Postgres(t) + "'}}\nembedding_model: {name: " + modeltest.Other + "}\n")
	model.Queue(echoCall)
	o.run("vault set TOKEN --for example.org", "a-secret-value", 0)
	o.run("doctor", "", 0, "ok +database +Postgres opens", "master key opens", "audit log verifies: 1 entry", "bot token is", "app token can", "every scope",
		"bot is in: 1", "calls tools", "gives embeddings", "shell runs under", "git is at", "fs is up", "lab answers", "0 to consider, 0 to fix")
	if len(s.BotMessages()) > 0 {
		t.Error("the doctor posted")
	}
}

func TestCommandsThatOnlyLookLeaveRoomForARestore(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		o := newOperator(t, "REPRISE_DATABASE_URL="+url)
		o.run("doctor", "", 0, "ok +database .*never been used")
		o.run("plan check "+filepath.Join(testenv.Root(), "examples/hello.yaml"), "", 0, "is valid")
		for _, args := range []string{"audit key", "audit export", "backup first.tar.gz"} {
			o.run(args, "", 2, "never been used")
		}
		o.run("backup —with-key", "", 2, `expected "<file>"`)
		o.run("help plan", "", 0, "plan check")
		if made, _ := os.ReadDir(o.home); len(made) > 0 {
			t.Errorf("they made %v", made)
		}
		o.run("restore "+filepath.Join(testenv.Root(), "bot/backup/testdata/schema-010.tar.gz"), "", 0, "Restored")
		o.run("doctor", "", 0, "master key opens", "audit log verifies")
	})
}

func TestDoctorNamesEachFaultWithItsFix(t *testing.T) {
	t.Parallel()
	app := slacktest.Manifest(t)
	app.Scopes = slices.DeleteFunc(app.Scopes, func(scope string) bool { return scope == "files:write" })
	s, model := workspace(t, slacktest.Options{App: &app}), modeltest.New(t)
	const token = "xapp-1-revoked"
	o := newOperator(t, slices.Concat(s.Env(), model.Env(), []string{"SLACK_APP_TOKEN="})...)
	absent := s.RemoveBot(s.Channel("prod"))
	s.Deactivate(s.people["bob"])
	o.configure("slack: {app_token: " + token + "}\nadmins: [" + s.people["bob"].ID + "]\naudit_channel: " + absent.ID + `
mcp: {broken: {command: [no-such-server]}}
commands: {depth: {description: Depth, argv: [no-such-program]}}
databases: {lab: {url: "sqlite:missing.db"}}
`)
	o.must(os.Chmod(o.configPath(), 0o644))
	model.Queue(modeltest.Reply{Text: "ping"})
	out := o.run("doctor", "", 1, "FAIL +config .*chmod o-r", "FAIL +slack .*rejected SLACK_APP_TOKEN.*connections:write", "warn +slack .*files:write.*reinstall",
		"FAIL +slack .*"+absent.ID+".*/invite", "FAIL +slack .*"+s.people["bob"].ID+".*deactivated", "FAIL +model .*in words.*choose a model",
		"FAIL +mcp .*no-such-server", "FAIL +commands .*no-such-program: install", "FAIL +sql +databases.lab.*check the database's url", "8 to fix")
	if strings.Contains(out, token) {
		t.Error("the doctor showed a token")
	}
}

func TestDoctorChecksTheRestWhenTheBotCannotStart(t *testing.T) {
	t.Parallel()
	app := slacktest.Manifest(t)
	app.Scopes = slices.DeleteFunc(app.Scopes, func(scope string) bool { return scope == "chat:write" })
	s, model := workspace(t, slacktest.Options{App: &app}), modeltest.New(t)
	o := newOperator(t)
	o.run("doctor", "", 0, "no platform has credentials", "No model is configured")
	o.run("vault list", "", 0)
	key := filepath.Join(o.home, ".local/share/reprise/state/master.key")
	o.must(os.Chmod(key, 0o644))
	o.run("doctor", "", 1, "FAIL +keys .*chmod 600")

	o.must(os.Remove(key))
	o.env = slices.Concat(o.env, s.Env(), model.Env())
	model.Queue(modeltest.Reply{Status: 401, Text: "bad key"}, modeltest.Reply{Calls: []modeltest.Call{{Name: "echo", Args: `{}`}}})
	o.run("doctor", "", 1, "FAIL .*needs its master key.*restore", "keys +not checked", "FAIL +slack .*chat:write.*reinstall", "FAIL +model .*401")

	o.env = append(o.env, "REPRISE_DATA_DIR="+os.DevNull, "SLACK_BOT_TOKEN=xoxb-revoked")
	o.run("doctor", "", 1, "FAIL +database .*REPRISE_DATA_DIR", "rejected SLACK_BOT_TOKEN", "ok +slack +the app token", "FAIL +model .*does not fit")

	model.Queue(modeltest.Reply{Hold: make(chan struct{})})
	o.run("doctor --timeout 2s", "", 1, "FAIL +model .*did not answer in time")
}
