package roles

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

// Whom implements [gate.Rights]. A name counts only among those who have written in the conversation.
func (d *Directory) Whom(ctx context.Context, c record.Conversation, name string) (record.UserID, error) {
	var found []record.UserID
	if id, ok := config.ParseUser(name); ok {
		found = append(found, id)
	}
	for _, speaker := range c.Speakers {
		person, err := d.Person(ctx, speaker.User)
		if err != nil {
			return "", err
		}
		if !speaker.Bot && !slices.Contains(found, speaker.User) && strings.EqualFold(person.Name, strings.TrimPrefix(name, "@")) {
			found = append(found, speaker.User)
		}
	}
	if len(found) != 1 {
		return "", nil
	}
	if role, err := d.Role(ctx, c.Channel, found[0]); role < record.Member {
		return "", err
	}
	return found[0], nil
}

// Aliases implements [gate.Rights].
func (d *Directory) Aliases(users ...record.UserID) []record.UserID {
	all := slices.Clone(users)
	for _, ids := range d.Config.People {
		if slices.ContainsFunc(ids, func(id record.UserID) bool { return slices.Contains(users, id) }) {
			all = append(all, ids...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// ApprovalsChannel implements [gate.Rights].
func (d *Directory) ApprovalsChannel(channel record.ChannelID) record.ChannelID {
	to := cmp.Or(d.Config.Channels[channel].ApprovalsChannel, d.Config.ApprovalsChannel)
	if to == channel || to.Platform() != channel.Platform() {
		return ""
	}
	return to
}
