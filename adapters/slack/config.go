package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slack-go/slack"
)

const maxSlashName = 32

// Config is what the adapter needs to reach a workspace.
type Config struct {
	BotToken string // SLACK_BOT_TOKEN
	AppToken string // SLACK_APP_TOKEN
	APIURL   string // SLACK_API_URL; empty for Slack's own
	Slash    Slash
}

// Slash holds the names of the app's slash commands, such as "/plan". An empty one is the default.
type Slash struct{ Plan, Execute, Chat, Reprise string }

// tokenKind describes one of the two tokens to whoever must fix it.
type tokenKind struct{ variable, prefix, source string }

var (
	botToken = tokenKind{"SLACK_BOT_TOKEN", "xoxb-",
		"the Bot User OAuth Token under OAuth & Permissions at https://api.slack.com/apps"}
	appToken = tokenKind{"SLACK_APP_TOKEN", "xapp-",
		"an app-level token with the scope connections:write, made under Basic Information at https://api.slack.com/apps"}
)

// normal fills in defaults, undoes what copying and pasting adds, and names what is still wrong.
func (c Config) normal() (Config, error) {
	const padding = " \t\r\n\"'"
	c.BotToken, c.AppToken = strings.Trim(c.BotToken, padding), strings.Trim(c.AppToken, padding)
	if strings.HasPrefix(c.BotToken, appToken.prefix) && strings.HasPrefix(c.AppToken, botToken.prefix) {
		return c, errors.New("SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped: the bot token starts with xoxb- and the app token with xapp-")
	}
	if err := cmp.Or(botToken.check(c.BotToken), appToken.check(c.AppToken)); err != nil {
		return c, err
	}

	c.APIURL = strings.TrimRight(cmp.Or(strings.Trim(c.APIURL, padding), slack.APIURL), "/") + "/"
	if u, err := url.Parse(c.APIURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return c, fmt.Errorf("SLACK_API_URL is not an http or https URL: unset it, or give one such as %s", slack.APIURL)
	}

	var err error
	c.Slash, err = c.Slash.normal()
	return c, err
}

// check never quotes the token.
func (k tokenKind) check(token string) error {
	rest, ok := strings.CutPrefix(token, k.prefix)
	var fault string
	switch {
	case token == "":
		fault = "is not set"
	case strings.HasPrefix(token, "xoxp-"):
		fault = "is a user token"
	case strings.HasPrefix(token, "xoxe"):
		fault = "is a rotating token, which expires within hours"
	case !ok:
		fault = "does not start with " + k.prefix
	case rest == "" || strings.ContainsFunc(rest, func(r rune) bool { return r != '-' && r != '_' && !isAlphanumeric(r) }):
		fault = "is cut short or holds a character that no token has"
	default:
		return nil
	}
	return fmt.Errorf("%s %s: set it to %s", k.variable, fault, k.source)
}

func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func (s Slash) normal() (Slash, error) {
	taken := map[string]string{}
	for _, command := range []struct {
		key  string
		name *string
	}{{"plan", &s.Plan}, {"execute", &s.Execute}, {"chat", &s.Chat}, {"reprise", &s.Reprise}} {
		word := strings.TrimPrefix(strings.ToLower(cmp.Or(strings.TrimSpace(*command.name), command.key)), "/")
		if word == "" || utf8.RuneCountInString(word) >= maxSlashName || strings.ContainsAny(word, "/ \t\n") {
			return s, fmt.Errorf("slack.commands.%s: %q is not a slash command: write one word of at most %d characters, such as /ops-%[1]s",
				command.key, *command.name, maxSlashName)
		}
		if other, ok := taken[word]; ok {
			return s, fmt.Errorf("slack.commands: %s and %s are both /%s: give each its own name", other, command.key, word)
		}
		taken[word], *command.name = command.key, "/"+word
	}
	return s, nil
}
