package matrix

import (
	"context"
	"fmt"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

// room is what is known of a room as of the last sync.
type room struct {
	id        id.RoomID
	channel   chat.ChannelID
	encrypted bool
	direct    bool   // only the bot and one person can read it
	nickname  string // the bot's display name there
}

func (c *connection) room(ctx context.Context, roomID id.RoomID) (r room, err error) {
	r.id, r.channel = roomID, chat.Matrix.Channel(c.firstOf(roomID).String())
	state := c.client.StateStore
	if r.encrypted, err = state.IsEncrypted(ctx, roomID); err != nil {
		return r, err
	}
	readers, err := state.GetRoomJoinedOrInvitedMembers(ctx, roomID)
	if err != nil {
		return r, err
	}
	me, err := state.GetMember(ctx, roomID, c.client.UserID)
	if err != nil {
		return r, err
	}
	r.direct, r.nickname = len(readers) == 2, me.Displayname
	return r, nil
}

// learn takes in the changes of a room's state.
func (c *connection) learn(ctx context.Context, roomID id.RoomID, events []*event.Event) error {
	for _, e := range events {
		if e.StateKey == nil {
			continue
		}
		e.RoomID, e.Type.Class = roomID, event.StateEventType
		if e.Content.ParseRaw(e.Type) != nil {
			continue
		}
		var err error
		switch content := e.Content.Parsed.(type) {
		case *event.MemberEventContent:
			err = c.client.StateStore.SetMember(ctx, roomID, id.UserID(*e.StateKey), content)
		case *event.EncryptionEventContent:
			err = c.setEncrypted(ctx, roomID, content)
		case *event.HistoryVisibilityEventContent:
			err = c.client.StateStore.SetHistoryVisibility(ctx, roomID, content)
		case *event.CreateEventContent:
			if content.Predecessor != nil {
				err = c.inherit(ctx, roomID)
			}
		case *event.TombstoneEventContent:
			err = c.follow(ctx, e.Sender, content.ReplacementRoom)
		}
		if err != nil {
			return fmt.Errorf("note the state of room %s: %w", roomID, err)
		}
		c.cipher.notice(ctx, e)
	}
	return nil
}

// setEncrypted cannot be undone, even by an event that names no algorithm.
func (c *connection) setEncrypted(ctx context.Context, roomID id.RoomID, settings *event.EncryptionEventContent) error {
	settings.Algorithm = id.AlgorithmMegolmV1
	return c.client.StateStore.SetEncryptionEvent(ctx, roomID, settings)
}

// answerInvite joins a room if a member asks, and otherwise declines with the reason.
func (l *listener) answerInvite(ctx context.Context, roomID id.RoomID, state []*event.Event) (joined bool, err error) {
	var inviter id.UserID
	var refusal error
	for _, e := range state {
		switch {
		case e.Type.Type == event.StateEncryption.Type:
			refusal = l.cipher.available()
		case e.Type.Type == event.StateMember.Type && e.GetStateKey() == l.client.UserID.String():
			inviter = e.Sender
		}
	}
	welcome, err := l.inbox.Welcomes(ctx, chat.Matrix.Channel(roomID.String()), chat.Matrix.User(inviter.String()))
	if err != nil {
		return false, err
	}
	if !welcome {
		refusal = fmt.Errorf("Only members can invite me. An admin can add %s to members in reprise.yaml, or to REPRISE_ADMINS.", inviter)
	}
	if refusal == nil {
		return l.join(ctx, roomID, inviter)
	}
	l.log.Warn("Declined an invitation to a Matrix room", "room", roomID, "reason", refusal)
	// If this fails the invitation just stays, and a stranger's server must not be able to hold up sync.
	_, _ = l.client.LeaveRoom(ctx, roomID, &mautrix.ReqLeave{Reason: refusal.Error()})
	return false, nil
}

func (c *connection) join(ctx context.Context, roomID id.RoomID, via id.UserID) (joined bool, err error) {
	const attempts = 4
	var pause chat.Backoff
	for range attempts {
		_, err = c.client.JoinRoom(ctx, roomID.String(), &mautrix.ReqJoinRoom{Via: []string{via.Homeserver()}})
		if err = explain("join a room", err); err == nil || isRefusal(err) || pause.Wait(ctx, err) != nil {
			break
		}
	}
	if err != nil && ctx.Err() == nil {
		c.log.Warn("Could not join a Matrix room; invite the bot to it", "room", roomID, "error", err)
	}
	return err == nil, ctx.Err()
}

// follow goes on to the room that has replaced one.
func (c *connection) follow(ctx context.Context, upgrader id.UserID, next id.RoomID) error {
	if next == "" {
		return nil
	}
	if joined, err := c.join(ctx, next, upgrader); !joined {
		return err
	}
	return c.inherit(ctx, next)
}

// inherit makes a room carry on the channel of the one that it replaces, with its settings,
// files and plans. Anyone can claim a predecessor, so each room must name the other.
func (c *connection) inherit(ctx context.Context, next id.RoomID) error {
	var create event.CreateEventContent
	var tombstone event.TombstoneEventContent
	err := c.client.StateEvent(ctx, next, event.StateCreate, "", &create)
	if err == nil && create.Predecessor != nil {
		err = c.client.StateEvent(ctx, create.Predecessor.RoomID, event.StateTombstone, "", &tombstone)
	}
	if err != nil || tombstone.ReplacementRoom != next {
		return unlessRefused(explain("read a room's state", err))
	}
	first := c.firstOf(create.Predecessor.RoomID)
	if slices.Contains(c.memory.read().Upgrades[first], next) {
		return nil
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
