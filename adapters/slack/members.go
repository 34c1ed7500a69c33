package slack

import (
	"context"
	"slices"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
)

// memberPage is the longest page that Slack gives.
const memberPage = 999

var _ chat.Roster = (*Adapter)(nil)

// InChannel implements [chat.Roster].
func (a *Adapter) InChannel(ctx context.Context, user chat.UserID, channel chat.ChannelID) (bool, error) {
	if !isSlackID(user) || channel.Platform() != chat.Slack {
		return false, nil
	}
	query := slack.GetUsersInConversationParameters{ChannelID: channel.Local(), Limit: memberPage}
	for {
		var members []string
		var next string
		err := patiently(ctx, func() (err error) {
			members, next, err = a.api.GetUsersInConversationContext(ctx, &query)
			return err
		})
		switch {
		case errorCode(err) == "channel_not_found":
			return false, nil
		case err != nil:
			return false, a.explain("list the members of "+channel.Local(), err)
		case slices.Contains(members, user.Local()):
			return true, nil
		case next == "":
			return false, nil
		}
		query.Cursor = next
	}
}
