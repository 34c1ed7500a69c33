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

func (b *Bot) inGroup(ctx context.Context, user, group record.UserID) (in bool, err error) {
	if platform := b.platformOf(user); platform != nil {
		in, err = platform.InGroup(ctx, user, group)
	}
	if refused, ok := errors.AsType[*chat.RefusedError](err); ok {
		b.Log.Error("A group in the config counts as empty", "group", group, "reason", refused.Reason)
		return false, nil
	}
	return in, err
}
