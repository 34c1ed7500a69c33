package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

// slack is one thread of a workspace.
type slack struct {
	*slacktest.Server
	channel slacktest.Channel
	people  map[string]slacktest.User
	root    *slacktest.Message
	bot     *play    // if [slack.launch] started it
	pressed []string // by whom and on which message, since a card keeps its buttons until it is next edited
}

func newSlack(t testing.TB) stage { return workspace(t, slacktest.Options{RateScale: 20}) }

func workspace(t testing.TB, options slacktest.Options) *slack {
	s := slacktest.New(t, options)
	return &slack{Server: s, channel: s.Channel("ops"), people: map[string]slacktest.User{
		"alice": s.Member("alice"), "bob": s.Member("bob"), "carol": s.Member("carol"),
		"dave": s.Member("alice"), // a namesake of the admin
	}}
}

func (s *slack) env() []string {
	env := append(s.Env(), "CHANNEL="+s.channel.ID)
	for name, user := range s.people {
		env = append(env, strings.ToUpper(name)+"="+user.ID)
	}
	return env
}

func (s *slack) start(_ context.Context, bot *exec.Cmd) error {
	bot.Args = append(bot.Args, "serve")
	err := bot.Start()
	if err == nil {
		s.WaitConnected()
	}
	return err
}

func (s *slack) say(who, text string, addressed bool) {
	if addressed {
		text = "@reprise " + text
	}
	if s.root == nil {
		s.root = new(s.Say(s.people[who], s.channel, text))
	} else {
		s.Reply(s.people[who], *s.root, text)
	}
	s.WaitAcked()
}

func (s *slack) press(who, label string, times int) error {
	for _, m := range slices.Backward(s.BotMessages()) {
		if m.HasButton(label) && !slices.Contains(s.pressed, who+label+m.TS) {
			s.pressed = append(s.pressed, who+label+m.TS)
			s.PressAtOnce(slices.Repeat([]slacktest.User{s.people[who]}, times), m, label)
			s.WaitAcked()
			return nil
		}
	}
	return errors.New("no such button")
}

func (s *slack) confide(who, value string) error {
	if err := s.press(who, "Enter secret", 1); err != nil {
		return err
	}
	form := s.WaitForm(s.people[who])
	s.Submit(form, map[string][]string{form.Fields[0].Label: {value}})
	return nil
}

func (s *slack) upload(who, text, name string, data []byte) {
	s.ShareReply(s.people[who], *s.root, "@reprise "+text, slacktest.File{Name: name, Data: data})
	s.WaitAcked()
}

func (s *slack) file(suffix string) (data []byte) {
	for _, file := range s.BotFiles() {
		if strings.HasSuffix(file.Name, suffix) {
			data = file.Data
		}
	}
	return data
}

func (s *slack) screen() string {
	var screen strings.Builder
	for _, m := range s.BotMessages() {
		screen.WriteString(m.Text + "\n\n")
	}
	return screen.String()
}

// serve starts the bot with nothing but environment variables, at Slack's own rates.
func serve(t *testing.T) (*slack, *modeltest.Server) {
	t.Parallel()
	s, model := workspace(t, slacktest.Options{}), modeltest.New(t)
	s.launch(t, model, "")
	return s, model
}

func (s *slack) launch(t testing.TB, model *modeltest.Server, config string) {
	path := filepath.Join(t.TempDir(), "reprise.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	bot := exec.Command(binary, "--config", path)
	bot.Stderr = t.Output()
	bot.Env = slices.Concat(s.Env(), model.Env(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "REPRISE_ADMINS=" + s.people["alice"].ID})
	s.bot = &play{bot: bot}
	t.Cleanup(s.bot.kill)
	if err := s.start(t.Context(), bot); err != nil {
		t.Fatal(err)
	}
}
