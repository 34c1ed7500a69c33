package matrix

import (
	"context"
	"slices"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

// follow goes on to the room that has replaced one. That is like an invitation, so it takes a member.
func (l *listener) follow(ctx context.Context, tombstone *event.Event, next id.RoomID) error {
	welcome, err := l.welcomes(ctx, l.firstOf(tombstone.RoomID), tombstone.Sender)
	if err != nil || next == "" || next == tombstone.RoomID || *tombstone.StateKey != "" {
		return err
	}
	if !welcome {
		l.log.Warn("A Matrix room was upgraded by someone who is no member, so the bot stays", "room", tombstone.RoomID, "by", tombstone.Sender)
		return nil
	}
	if err := l.memory.update(ctx, func(a *account) { a.Tombstones[next] = tombstone.RoomID }); err != nil {
		return err
	}
	if joined, err := l.join(ctx, next, tombstone.Sender); !joined {
		return err
	}
	return l.inherit(ctx, next)
}

// inherit makes a room carry on the channel of the one that it replaces, with its settings,
// files, plans and encryption. Anyone can claim a predecessor, so each room must name the other.
func (c *connection) inherit(ctx context.Context, next id.RoomID) error {
	known := c.memory.read()
	old, named := known.Tombstones[next]
	first := c.firstOf(old)
	if !named || slices.Contains(known.Upgrades[first], next) {
		return nil
	}
	var create event.CreateEventContent
	if err := c.client.StateEvent(ctx, next, event.StateCreate, "", &create); err != nil || create.Predecessor == nil || create.Predecessor.RoomID != old {
		return unlessRefused(explain("read a room's state", err))
	}
	encrypted, err := c.client.StateStore.IsEncrypted(ctx, old)
	if encrypted {
		err = c.setEncrypted(ctx, next, &event.EncryptionEventContent{})
	}
	if err != nil {
		return err
	}
	c.log.Info("A Matrix room was upgraded, and keeps its settings", "room", first, "now", next)
	return c.memory.update(ctx, func(a *account) { a.Upgrades[first] = append(slices.Clip(a.Upgrades[first]), next) })
}

// firstOf is the room whose id names the channel that a room belongs to.
func (a *Adapter) firstOf(roomID id.RoomID) id.RoomID {
	if !slices.Contains(a.config.Named, chat.Matrix.Channel(roomID.String())) {
		for first, later := range a.memory.read().Upgrades {
			if slices.Contains(later, roomID) {
				return first
			}
		}
	}
	return roomID
}

// roomOf is the room in which a channel lives now.
func (a *Adapter) roomOf(channel chat.ChannelID) id.RoomID {
	first := id.RoomID(channel.Local())
	if later := a.memory.read().Upgrades[first]; len(later) > 0 {
		return later[len(later)-1]
	}
	return first
}
