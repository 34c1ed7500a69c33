package matrix

import (
	"context"
	"fmt"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

// Sync waits for these, and they may need another server.
const (
	leaveTimeout = 2 * time.Second
	joinTimeout  = 30 * time.Second
)

// room is what is known of a room as of the last sync.
type room struct {
	id        id.RoomID
	channel   chat.ChannelID
	encrypted bool
	direct    bool   // only the bot and one person could read the event in hand
	nickname  string // the bot's display name there
}

func (c *connection) room(ctx context.Context, roomID id.RoomID) (r room, err error) {
	r.id, r.channel = roomID, chat.Matrix.Channel(c.firstOf(roomID).String())
	state := c.client.StateStore
	if r.encrypted, err = state.IsEncrypted(ctx, roomID); err != nil {
		return r, err
	}
	me, err := state.GetMember(ctx, roomID, c.client.UserID)
	if err != nil {
		return r, err
	}
	r.nickname = me.Displayname
	return r, nil
}

// learn takes in the changes of a room's state.
func (l *listener) learn(ctx context.Context, roomID id.RoomID, events []*event.Event) error {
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
			// Only what is needed is kept: a name may hold bytes that the database refuses.
			member := event.MemberEventContent{Membership: content.Membership, Displayname: fmt.Sprintf("%.100s", chat.VisibleProse(content.Displayname))}
			err = l.client.StateStore.SetMember(ctx, roomID, id.UserID(chat.VisibleCode(*e.StateKey)), &member)
			l.active.Forget(id.UserID(*e.StateKey))
		case *event.EncryptionEventContent:
			err = l.setEncrypted(ctx, roomID, content)
		case *event.HistoryVisibilityEventContent:
			content.HistoryVisibility = event.HistoryVisibility(chat.VisibleCode(string(content.HistoryVisibility)))
			err = l.client.StateStore.SetHistoryVisibility(ctx, roomID, content)
		case *event.CreateEventContent:
			err = l.inherit(ctx, roomID)
		case *event.TombstoneEventContent:
			err = l.follow(ctx, e, content.ReplacementRoom)
		}
		if err != nil {
			return fmt.Errorf("note the state of room %s: %w", roomID, err)
		}
		l.cipher.notice(ctx, e)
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
	welcome, err := l.welcomes(ctx, roomID, inviter)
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
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	_, _ = l.client.LeaveRoom(ctx, roomID, &mautrix.ReqLeave{Reason: refusal.Error()})
	return false, nil
}

func (c *connection) join(ctx context.Context, roomID id.RoomID, via id.UserID) (joined bool, err error) {
	const attempts = 4
	limited, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	var pause chat.Backoff
	for range attempts {
		_, err = c.client.JoinRoom(limited, roomID.String(), &mautrix.ReqJoinRoom{Via: []string{via.Homeserver()}})
		if err = explain("join a room", err); err == nil || isRefusal(err) || pause.Wait(limited, err) != nil {
			break
		}
	}
	if err != nil && ctx.Err() == nil {
		c.log.Warn("Could not join a Matrix room; invite the bot to it", "room", roomID, "error", err)
	}
	return err == nil, ctx.Err()
}
