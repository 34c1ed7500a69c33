package bot

import (
	"context"
	"errors"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

// platformOf is nil if the bot is not on the user's platform.
func (b *Bot) platformOf(user record.UserID) chat.Platform {
	for _, h := range b.homes {
		if h.platform.Name() == user.Platform() {
			return h.platform
		}
	}
	return nil
}

func (b *Bot) person(ctx context.Context, user record.UserID) (chat.Person, error) {
	if platform := b.platformOf(user); platform != nil {
		return platform.Person(ctx, user)
	}
	return chat.Person{}, nil
}

func (b *Bot) inGroup(ctx context.Context, user, group record.UserID) (bool, error) {
	platform := b.platformOf(user)
	if platform == nil {
		return false, nil
	}
	in, err := platform.InGroup(ctx, user, group)
	return in, b.unlessRefused(err, string(group))
}

func (b *Bot) inChannel(ctx context.Context, user record.UserID, channel record.ChannelID) (bool, error) {
	roster, ok := b.platformOf(user).(chat.Roster)
	if !ok {
		return true, nil // a terminal's folders have no members
	}
	in, err := roster.InChannel(ctx, user, channel)
	return in, b.unlessRefused(err, string(channel))
}

// unlessRefused drops a refusal to list members, which trying again would not mend.
func (b *Bot) unlessRefused(err error, of string) error {
	if refused, ok := errors.AsType[*chat.RefusedError](err); ok {
		b.Log.Error("A group or channel counts as empty", "id", of, "reason", refused.Reason)
		return nil
	}
	return err
}
