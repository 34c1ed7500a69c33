package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/deploy"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/testenv"
)

func answers(lines ...string) string { return strings.Join(lines, "\n") + "\n" }

func TestInitWritesAConfigThatTheDoctorPasses(t *testing.T) {
	t.Parallel()
	s, model, bin := workspace(t, slacktest.Options{}), modeltest.New(t), t.TempDir()
	o := newOperator(t, "SLACK_API_URL="+s.URL(), "PATH="+bin)
	o.must(os.Symlink(testenv.Program(t, "git", "install git"), filepath.Join(bin, "git")))
	out := o.run("init", answers(
		"maybe", "y", slacktest.BotToken, slacktest.AppToken, slacktest.AppToken, slacktest.BotToken, "",
		"alice", s.people["alice"].ID, modeltest.Name, model.URL(), modeltest.Key, "yes",
	), 0, "answer y or n", `api.slack.com/apps\?new_app=1`, "are swapped", "names can change", "git commands", "reprise serve")
	if strings.Contains(out, "kubectl") || strings.Contains(out, slacktest.BotToken) {
		t.Error("it offered a set that is not on PATH, or showed a token")
	}
	if info, err := os.Stat(o.configPath()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the config is %v, %v", info, err)
	}

	o.run("init", answers("", "", "", ""), 2, "exists, and is left as it is")
	model.Queue(echoCall)
	o.env = append(o.env, "PATH="+os.Getenv("PATH"))
	o.run("doctor", "", 0, "bot token is", "calls tools", "git is at", "0 to consider")
	o.run("--version", "", 0, `^reprise \S+\n$`)
}

func TestInitKeepsAnswersAsTextAndLeavesTheEnvironmentOut(t *testing.T) {
	t.Parallel()
	const password = `a"b\c: #${HOME} $${x} é`
	o := newOperator(t, "PATH=", "OPENAI_API_KEY=sk-from-the-environment")
	o.run("init --config other.yaml", answers("n", "y", "@bot:example.org", "", "\x1b[A", password, "@ops:example.org, U012ABC", "m", ""),
		0, "is not text", "OPENAI_API_KEY is set", "doctor --config")
	c, err := config.Load(filepath.Join(o.home, "other.yaml"), func(name string) string { return map[string]string{"HOME": o.home}[name] })
	o.must(err)
	if c.Matrix.Password != password || len(c.Admins) != 2 || c.Model.Name != "m" || c.Model.APIKey != "" {
		t.Errorf("it wrote %+v", c)
	}
}

func TestInitWritesNothingUnlessItFinishes(t *testing.T) {
	t.Parallel()
	o := newOperator(t, "PATH=")
	o.run("init", "y\n", 2, "input ended.*nothing was written")
	o.run("init", strings.Repeat("y", 20<<10), 2, "over 16 KiB")
	o.env = append(o.env, "SLACK_BOT_TOKEN=wrong", "SLACK_APP_TOKEN=wrong", "REPRISE_ADMINS=alice")
	o.run("init", "y\n", 2, "does not start with xoxb-")
	o.run("init", answers("", "", ""), 1, "nothing was written.*REPRISE_ADMINS")
	if _, err := os.Stat(o.configPath()); err == nil {
		t.Error("there is a config")
	}
}

func TestInitLinksToTheManifest(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	link, err := url.Parse(strings.TrimSpace(o.run("init --slack-link", "", 0)))
	o.must(err)
	var got, want any
	o.must(yaml.Unmarshal([]byte(link.Query().Get("manifest_json")), &got))
	o.must(yaml.Unmarshal(deploy.SlackManifest, &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the link holds %v", got)
	}
}
