package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise/reprise/adapters/matrix"
	"github.com/reprise/reprise/adapters/slack"
	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/deploy"
	"github.com/reprise/reprise/internal/document"
)

type initCommand struct {
	SlackLink bool `help:"Only print the link that creates the Slack app."`
}

func (cmd initCommand) Run(ctx context.Context, g globals) error {
	link, err := slackLink()
	if err != nil {
		return err
	}
	if cmd.SlackLink {
		_, err := fmt.Println(link)
		return err
	}
	path, err := config.Where(g.Config, os.Getenv)
	if err != nil {
		return invalid(err)
	}
	if _, err := os.Lstat(path); err == nil {
		return invalid(fmt.Errorf("%s exists, and is left as it is; edit it, or name another file with --config", path))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("%w; name another file with --config", err)
	}

	s := &setup{interview: newInterview(ctx)}
	s.say("This writes %s, which only you can read.", path)
	onSlack, onMatrix := s.askSlack(link), s.askMatrix()
	next := "chat"
	if onSlack || onMatrix {
		s.askAdmins()
		next = "serve"
	}
	s.askModel()
	s.askSets()
	if s.err != nil {
		fmt.Println()
		return invalid(fmt.Errorf("%w, so nothing was written; run reprise init again", s.err))
	}
	if err := createConfig(path, "# Reprise's settings. Every key is in docs/configuration.md.\n"+s.yaml.String()); err != nil {
		return err
	}
	var flag string
	if g.Config != "" {
		flag = " --config " + strconv.Quote(path)
	}
	s.say("\nWrote %s. Next:\n  reprise doctor%s\n  reprise %s%[2]s", path, flag, next)
	return nil
}

// slackLink opens Slack's page for a new app, with the manifest filled in.
func slackLink() (string, error) {
	manifest, err := document.Parse(deploy.SlackManifest)
	if err != nil {
		return "", err
	}
	return "https://api.slack.com/apps?new_app=1&manifest_json=" + strings.ReplaceAll(url.QueryEscape(string(manifest.JSON())), "+", "%20"), nil
}

// createConfig makes a private file, and keeps it only if it loads.
func createConfig(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w; name another file with --config", err)
	}
	if readableByAll(path) { // as on a disk that keeps no permissions
		err = fmt.Errorf("every user could read %s; name a file on another disk with --config", path)
	} else {
		_, err = file.WriteString(text)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		_, err = config.Load(path, os.Getenv)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("nothing was written: %w", err), os.Remove(path))
	}
	return nil
}

// setup gathers a config from answers.
type setup struct {
	*interview
	yaml strings.Builder
}

// setting is a key of [config.Reference], and what the file will have for it.
type setting struct{ key, answer string }

// fromEnvironment is the value of the variable that overrides it.
func (of *setting) fromEnvironment() string {
	return strings.TrimSpace(os.Getenv(config.Variable(of.key)))
}

// ask leaves a setting to the environment if that has it. It returns the value that will hold.
func (s *setup) ask(of *setting, question func() string) string {
	if value := of.fromEnvironment(); value != "" {
		s.say("%s is set, and stays out of the file.", config.Variable(of.key))
		return value
	}
	of.answer = question()
	return of.answer
}

func (s *setup) askText(of *setting, question, fallback string) string {
	return s.ask(of, func() string { return s.text(question, fallback) })
}

func (s *setup) askSecret(of *setting, question string) string {
	return s.ask(of, func() string { return s.secret(question) })
}

// valid repeats ask until its answers pass. It gives up on a fault that no answer could mend.
func (s *setup) valid(section string, settings []*setting, ask func() error) {
	s.until(func() error {
		fault := ask()
		if fault != nil && !slices.ContainsFunc(settings, func(of *setting) bool { return of.fromEnvironment() == "" }) {
			s.err = cmp.Or(s.err, fault)
		}
		return fault
	})
	heading := section + ":\n"
	for _, of := range settings {
		if of.answer != "" {
			fmt.Fprintf(&s.yaml, "%s  %s: %q\n", heading, strings.TrimPrefix(of.key, section+"."), strings.ReplaceAll(of.answer, "${", "$${"))
			heading = ""
		}
	}
}

func (s *setup) askSlack(link string) bool {
	if !s.agrees("\nConnect to Slack?") {
		return false
	}
	s.say("1. Create the app with this link:\n\n%s\n", link)
	s.say("2. Under Basic Information, make an app-level token with the scope connections:write.")
	s.say("3. Install the app, and copy the Bot User OAuth Token under OAuth & Permissions.")
	app, bot := &setting{key: "slack.app_token"}, &setting{key: "slack.bot_token"}
	s.valid("slack", []*setting{app, bot}, func() error {
		_, err := slack.New(slack.Config{AppToken: s.askSecret(app, "App-level token, xapp-…"), BotToken: s.askSecret(bot, "Bot token, xoxb-…")}, slog.Default())
		return err
	})
	return true
}

func (s *setup) askMatrix() bool {
	if !s.agrees("\nConnect to Matrix?") {
		return false
	}
	user, server := &setting{key: "matrix.user"}, &setting{key: "matrix.homeserver"}
	password, token := &setting{key: "matrix.password"}, &setting{key: "matrix.access_token"}
	s.valid("matrix", []*setting{user, server, password, token}, func() error {
		c := matrix.Config{
			User:       s.askText(user, "The bot's account, such as @reprise:example.org", ""),
			Homeserver: s.askText(server, "Its homeserver's URL (empty to look it up)", ""),
			Password:   s.askSecret(password, "Its password (empty to give an access token)"),
		}
		if token.answer = ""; c.Password == "" {
			c.AccessToken = s.askSecret(token, "Its access token")
		}
		_, err := matrix.New(c, slog.Default())
		return err
	})
	return true
}

func (s *setup) askAdmins() {
	s.say("\nAdmins approve and configure. In Slack, an id is under profile, More, Copy member ID.")
	admins := &setting{key: "admins"}
	s.until(func() error {
		s.askText(admins, "Their ids, with commas between", "")
		var quoted []string
		for id := range strings.FieldsSeq(strings.ReplaceAll(admins.answer, ",", " ")) {
			if _, ok := config.ParseUser(id); !ok {
				return errors.New("give ids such as U012ABC or @ops:example.org; names can change, so they do not count")
			}
			quoted = append(quoted, strconv.Quote(id))
		}
		if len(quoted) > 0 {
			fmt.Fprintf(&s.yaml, "admins: [%s]\n", strings.Join(quoted, ", "))
		}
		return nil
	})
}

func (s *setup) askModel() {
	s.say("\nAny OpenAI-compatible provider will do. Plans replay without a model.")
	name, base := &setting{key: "model.name"}, &setting{key: "model.base_url"}
	key := &setting{key: "model.api_key"}
	s.valid("model", []*setting{name, base, key}, func() error {
		base.answer, key.answer = "", ""
		c := model.Config{Name: s.askText(name, "The model's name, such as gpt-5 (empty for none)", "")}
		if c.Name == "" {
			return nil
		}
		c.BaseURL, c.APIKey = s.askText(base, "The provider's URL", "https://api.openai.com/v1"), s.askSecret(key, "API key")
		_, err := model.New(c)
		return err
	})
}

// askSets offers each built-in set whose programs are all on PATH.
func (s *setup) askSets() {
	var chosen []string
	heading := "\nThese programs are on PATH. As tools they run outside the sandbox, with this user's access.\n"
	for _, name := range commands.Sets() {
		specs, _ := commands.Set(name)
		if slices.ContainsFunc(specs, func(spec commands.Spec) bool { _, err := exec.LookPath(spec.Argv[0]); return err != nil }) {
			continue
		}
		if s.agrees(fmt.Sprintf("%sOffer the %d %s commands?", heading, len(specs), name)) {
			chosen = append(chosen, name)
		}
		heading = ""
	}
	if len(chosen) > 0 {
		fmt.Fprintf(&s.yaml, "use: [%s]\n", strings.Join(chosen, ", "))
	}
}
