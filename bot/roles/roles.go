// Package roles works out what a person may do at this moment, from the config
// and from what their platform says of their account.
package roles

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

// Directory is the gate's source of rights.
type Directory struct {
	Config    *config.Config
	Person    func(context.Context, record.UserID) (chat.Person, error)
	InGroup   func(ctx context.Context, user, group record.UserID) (bool, error)
	InChannel func(context.Context, record.UserID, record.ChannelID) (bool, error)
	Tools     Toolbox
}

// Toolbox returns the tools within reach that work, and says why any others do not.
type Toolbox func(context.Context, Reach) (tool.Catalog, []error)

// Reach is what one person is offered in one channel.
type Reach struct {
	Workspace bool
	Knowledge record.ChannelID // whose; empty if it is off
	Skills    record.Patterns
	// Covers reports whether that includes something which is configured for the named channels.
	Covers func(named []record.ChannelID) bool
}

// Role is the user's role in the channel. A bot or a deactivated account has none.
func (d *Directory) Role(ctx context.Context, channel record.ChannelID, user record.UserID) (record.Role, error) {
	if user.Platform() != channel.Platform() {
		return record.Outsider, nil
	}
	person, err := d.Person(ctx, user)
	if err != nil {
		return record.Outsider, fmt.Errorf("look up %s: %w", user, err)
	}
	switch role, err := d.listed(ctx, channel, user); {
	case err != nil || !person.Active:
		return record.Outsider, err
	case role == record.Outsider && person.Insider && d.lists(channel).Members == nil:
		return record.Member, nil
	default:
		return role, nil
	}
}

// MayReport reports whether the user may have reports sent to another channel: they are in it, and a member there.
func (d *Directory) MayReport(ctx context.Context, user record.UserID, to record.ChannelID) (bool, error) {
	if to == "" {
		return true, nil
	}
	if role, err := d.Role(ctx, to, user); err != nil || role < record.Member {
		return false, err
	}
	return d.InChannel(ctx, user, to)
}

// listed is the role that the config gives the user, by id or by group.
func (d *Directory) listed(ctx context.Context, channel record.ChannelID, user record.UserID) (record.Role, error) {
	if channel.Platform() == record.Console {
		return record.Admin, nil
	}
	lists := d.lists(channel)
	for i, list := range [][]record.UserID{lists.Admins, lists.Approvers, lists.Members} {
		role := record.Admin - record.Role(i)
		if slices.Contains(list, user) && !user.IsGroup() {
			return role, nil
		}
		for _, group := range list {
			if group.IsGroup() && group.Platform() == user.Platform() {
				if in, err := d.InGroup(ctx, user, group); in || err != nil {
					return role, err
				}
			}
		}
	}
	return record.Outsider, nil
}

// lists are the channel's own lists, and the general one in place of each that it does not set.
func (d *Directory) lists(channel record.ChannelID) config.Roles {
	own, general := d.Config.Channels[channel].Roles, d.Config.Roles
	either := func(own, general []record.UserID) []record.UserID {
		if own != nil {
			return own
		}
		return general
	}
	return config.Roles{
		Admins:    either(own.Admins, general.Admins),
		Approvers: either(own.Approvers, general.Approvers),
		Members:   either(own.Members, general.Members),
	}
}

// Approvers lists whom a request for approval in the channel calls on: its
// approvers or, if it has none but the barred ones, its admins.
func (d *Directory) Approvers(channel record.ChannelID, barred ...record.UserID) []record.UserID {
	here := func(users []record.UserID) []record.UserID {
		return slices.DeleteFunc(slices.Clone(users), func(u record.UserID) bool { return u.Platform() != channel.Platform() || slices.Contains(barred, u) })
	}
	lists := d.lists(channel)
	if approvers := here(lists.Approvers); len(approvers) > 0 {
		return approvers
	}
	return here(lists.Admins)
}

// Defaults are the mode and level of the channel's new conversations.
func (d *Directory) Defaults(channel record.ChannelID) (record.Mode, record.Level) {
	own := d.Config.Channels[channel]
	return cmp.Or(own.Mode, record.ModeChat), cmp.Or(own.Level, record.LevelEdit).AtMost(d.MaxLevel(channel))
}

// MaxLevel is the loosest level that the config allows in the channel.
func (d *Directory) MaxLevel(channel record.ChannelID) record.Level {
	return cmp.Or(d.Config.Channels[channel].MaxLevel, record.LevelBypass)
}
