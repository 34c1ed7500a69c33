package slack

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/internal/slacktest"
)

func TestBadConfigIsNamedWithoutQuotingAToken(t *testing.T) {
	const bot, app = "xoxb-canary", "xapp-canary"
	for want, config := range map[string]Config{
		"are swapped":                               {BotToken: app, AppToken: bot},
		"SLACK_BOT_TOKEN is not set":                {AppToken: app},
		"SLACK_APP_TOKEN is not set":                {BotToken: bot},
		"SLACK_APP_TOKEN does not start with xapp-": {BotToken: bot, AppToken: bot},
		"is a user token":                           {BotToken: "xoxp-canary", AppToken: app},
		"is a rotating token":                       {BotToken: "xoxe.xoxb-canary", AppToken: app},
		"holds a character":                         {BotToken: bot + "…", AppToken: app},
		"SLACK_API_URL":                             {BotToken: bot, AppToken: app, APIURL: "no-scheme/api"},
		"slack.commands.plan":                       {BotToken: bot, AppToken: app, Slash: Slash{Plan: "two words"}},
		"plan and chat are both /chat":              {BotToken: bot, AppToken: app, Slash: Slash{Plan: "/chat"}},
	} {
		if _, err := New(config, slog.Default()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPastedTokensWork(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.restart(func(c *Config) { c.BotToken, c.AppToken = `"`+c.BotToken+`"`, c.AppToken+"\r\n" })
	r.listen()
	r.Say(r.alice, r.ops, "hello")
	r.hear("hello")
}

func TestRejectedSetupEndsListen(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"SLACK_BOT_TOKEN (invalid_auth)": func(c *Config) { c.BotToken = "xoxb-canary" },
		"SLACK_APP_TOKEN (invalid_auth)": func(c *Config) { c.AppToken = "xapp-canary" },
		"SLACK_API_URL":                  func(c *Config) { c.APIURL += "wrong/" },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			r.restart(change)
			r.wantEnd(want)
		})
	}
	for method, want := range map[string]string{"apps.connections.open": "connections:write", "users.conversations": "lacks the scope"} {
		t.Run(method, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			r.inbox.cursor = r.Say(r.alice, r.ops, "earlier").TS
			r.Inject(method, slacktest.Fault{Code: "missing_scope"})
			r.wantEnd(want)
		})
	}
}

// In every other test, the stand-in fails a call that the manifest's scopes do not cover.
func TestManifestGrantsExactlyTheScopesNeeded(t *testing.T) {
	manifest := slacktest.Manifest(t)
	manifest.Scopes = slices.DeleteFunc(manifest.Scopes, func(scope string) bool {
		return slices.Contains([]string{readScope, writeScope, directScope, groupScope}, scope)
	})
	if diff := cmp.Diff(strings.Fields(botScopes), slices.Sorted(slices.Values(manifest.Scopes))); diff != "" {
		t.Error(diff)
	}
	for i, scope := range manifest.Scopes {
		t.Run(scope, func(t *testing.T) {
			app := slacktest.App{Scopes: slices.Delete(slices.Clone(manifest.Scopes), i, i+1)}
			newRig(t, slacktest.Options{App: &app}).wantEnd("lacks the scope " + scope)
		})
	}
}
