package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/singleflight"

	"github.com/reprise/reprise/bot/chat"
)

const (
	personTTL = time.Minute
	// maxSkew is how far this machine's clock may be from Slack's before Slack's is used.
	// The Date header that tells Slack's is in whole seconds.
	maxSkew = 3 * time.Second

	// Slack speaks as these two accounts, and marks neither as a bot.
	systemUser   = "USLACK"
	slackbotUser = "USLACKBOT"

	directScope = "im:write"

	// botScopes are the scopes without which the bot does not start.
	botScopes = "app_mentions:read channels:history channels:read chat:write commands " +
		"groups:history groups:read im:history im:read mpim:history mpim:read users:read"
)

// identity is who and where the bot is.
type identity struct {
	user, bot        string
	team, enterprise string
	granted          []string      // its scopes; nil if Slack does not say
	lacks            []string      // scopes that the bot needs and was not granted
	skew             time.Duration // Slack's clock less this machine's
}

// now is the time on Slack's clock.
func (id *identity) now() timestamp { return timestamp(time.Now().Add(id.skew).UnixMicro()) }

// identify asks Slack who the bot is, once.
func (a *Adapter) identify(ctx context.Context) (*identity, error) {
	if self := a.self.Load(); self != nil {
		return self, nil
	}
	return share(ctx, &a.lookups, "self", func(ctx context.Context) (*identity, error) {
		auth, err := a.api.AuthTestContext(ctx)
		if httpStatus(err) == http.StatusNotFound {
			return nil, &setupError{"SLACK_API_URL does not lead to Slack's API (HTTP 404): correct it or unset it"}
		}
		if err != nil {
			return nil, a.explain("check the bot token", err)
		}
		self := &identity{user: auth.UserID, bot: auth.BotID, team: auth.TeamID, enterprise: auth.EnterpriseID}
		if header := auth.Header.Get("X-OAuth-Scopes"); header != "" {
			self.granted = strings.Fields(strings.ReplaceAll(header, ",", " "))
			self.lacks = slices.DeleteFunc(strings.Fields(botScopes), func(scope string) bool { return slices.Contains(self.granted, scope) })
		}
		if date, err := http.ParseTime(auth.Header.Get("Date")); err == nil && time.Until(date).Abs() > maxSkew {
			self.skew = time.Until(date)
		}
		a.self.Store(self)
		return self, nil
	})
}

// Person implements [chat.Platform].
func (a *Adapter) Person(ctx context.Context, id chat.UserID) (chat.Person, error) {
	if person, ok := a.people.Get(id); ok {
		return person, nil
	}
	self, err := a.identify(ctx)
	if err != nil {
		return chat.Person{}, err
	}
	return share(ctx, &a.lookups, string(id), func(ctx context.Context) (chat.Person, error) {
		person, ok := a.people.Get(id) // a look-up may have ended since the first check
		if ok {
			return person, nil
		}
		user, err := a.api.GetUserInfoContext(ctx, id.Local())
		switch code := errorCode(err); {
		case err == nil:
			// An external user who shares a channel is no "stranger": only their team tells.
			ours := user.TeamID == self.team || self.enterprise != "" && user.Enterprise.EnterpriseID == self.enterprise
			person.Name = cmp.Or(user.Profile.DisplayName, user.RealName, user.Name)
			person.Zone = user.TZ
			person.Active = !user.Deleted && !user.IsBot && user.ID != slackbotUser && user.ID != systemUser
			person.Insider = person.Active && ours && !user.IsRestricted && !user.IsUltraRestricted && !user.IsStranger
		case code != "user_not_found" && code != "user_not_visible":
			return person, a.explain("look up "+id.Local(), err)
		}
		a.people.Put(id, person)
		return person, nil
	})
}

// Private returns the bot's DM with a person, and opens it if there is none.
func (a *Adapter) Private(ctx context.Context, user chat.UserID) (chat.ChannelID, error) {
	if !isSlackID(user) || isGroup(user) {
		return "", &chat.RefusedError{Reason: fmt.Sprintf("%q is not a person in Slack: give a member id, such as U012ABC", user)}
	}
	channel, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user.Local()}})
	if err == nil && (channel == nil || channel.ID == "") {
		err = errors.New("the reply names no channel")
	}
	if err != nil {
		return "", a.explainOptional("open a DM with "+user.Local(), directScope, err)
	}
	return chat.Slack.Channel(channel.ID), nil
}

// share makes one look-up serve all who want it at once. It outlasts a caller
// who gives up, for the others' sake, but not the request's own timeout.
func share[T any](ctx context.Context, group *singleflight.Group, key string, lookUp func(context.Context) (T, error)) (value T, err error) {
	select {
	case result := <-group.DoChan(key, func() (any, error) { return lookUp(context.WithoutCancel(ctx)) }):
		return result.Val.(T), result.Err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
