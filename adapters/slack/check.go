package slack

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/checkup"
)

// Check tries both tokens, and looks for the scopes, channels and people that the bot relies on.
// It posts nothing and opens no socket, so it takes no event from a running server.
func (a *Adapter) Check(ctx context.Context, found *checkup.Findings, channels []chat.ChannelID, people []chat.UserID) {
	defer a.http.CloseIdleConnections()
	self, err := a.identify(ctx)
	if err != nil {
		failCall(found, err)
		if _, answered := errors.AsType[*setupError](err); !answered {
			return
		}
	} else {
		found.Pass("the bot token is that of %s in the workspace %s", self.user, self.team)
	}

	_, _, err = a.api.StartSocketModeContext(ctx)
	switch fault := appToken.rejection(err); {
	case fault != nil:
		found.Fail("%v", fault)
	case err != nil:
		found.Fail("Slack gave no socket (%v): check that Socket Mode is on at https://api.slack.com/apps", err)
	default:
		found.Pass("the app token can open a socket")
	}

	if self != nil && checkScopes(found, self) {
		a.checkChannels(ctx, found, channels)
		a.checkPeople(ctx, found, people)
	}
}

// failCall gives a next step to an error that has none.
func failCall(found *checkup.Findings, err error) {
	if _, explained := errors.AsType[*setupError](err); explained || isRefusal(err) {
		found.Fail("%v", err)
	} else {
		found.Fail("%v; check the network, HTTPS_PROXY and SLACK_API_URL, then try again", err)
	}
}

// checkScopes reports whether the bot would start.
func checkScopes(found *checkup.Findings, self *identity) bool {
	switch {
	case len(self.lacks) > 0:
		found.Fail("%v", missingScopes(strings.Join(self.lacks, ", ")))
	case self.granted == nil:
		found.Warn("Slack did not list the app's scopes; compare them with deploy/slack-manifest.yaml")
		return true
	default:
		found.Pass("the app has every scope that it needs")
	}
	for _, optional := range []struct{ scope, use string }{
		{readScope, "read shared files"}, {writeScope, "share files"}, {directScope, "start a DM"}, {groupScope, "give a role to a user group"},
	} {
		if !slices.Contains(self.granted, optional.scope) {
			found.Warn("the bot cannot %s. %v", optional.use, missingScopes(optional.scope))
		}
	}
	return len(self.lacks) == 0
}

func (a *Adapter) checkChannels(ctx context.Context, found *checkup.Findings, wanted []chat.ChannelID) {
	joined, err := a.channels(ctx, nil)
	if err != nil {
		failCall(found, a.explain("list the bot's channels", err))
		return
	}
	for _, channel := range wanted {
		if !slices.Contains(joined, channel) {
			found.Fail("the config names %s, and the bot is not in it: type /invite @reprise there, or correct the id", channel.Local())
		}
	}
	if n := len(slices.DeleteFunc(joined, isDirect)); n > 0 {
		found.Pass("channels that the bot is in: %d", n)
	} else {
		found.Warn("the bot is in no channel, so it hears only DMs: type /invite @reprise in one")
	}
}

func (a *Adapter) checkPeople(ctx context.Context, found *checkup.Findings, people []chat.UserID) {
	for _, user := range people {
		if isGroup(user) {
			continue
		}
		var person chat.Person
		err := patiently(ctx, func() (err error) {
			person, err = a.Person(ctx, user)
			return err
		})
		if err != nil {
			failCall(found, err)
			return
		}
		if !person.Active {
			found.Fail("%s has a role, but is unknown, deactivated or a bot: correct the id (profile, More, Copy member ID), or remove it", user.Local())
		}
	}
}
