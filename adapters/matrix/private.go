package matrix

import (
	"context"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
)

var _ chat.Eraser = (*Adapter)(nil)

// Private implements [chat.Platform]. The room is the bot's own, so that it is
// encrypted, nobody else can be invited, and the bot may redact there.
func (a *Adapter) Private(ctx context.Context, user chat.UserID) (chat.ChannelID, error) {
	c, err := a.connected(ctx)
	if err != nil {
		return "", err
	}
	if err := c.cipher.available(); err != nil {
		return "", err
	}
	c.making.Lock()
	defer c.making.Unlock()
	person := id.UserID(user.Local())
	if room := c.memory.read().Private[person]; room != "" {
		readers, err := c.client.StateStore.GetRoomJoinedOrInvitedMembers(ctx, room)
		if err != nil || len(readers) == 2 && slices.Contains(readers, person) {
			return chat.Matrix.Channel(room.String()), err
		}
	}

	const admin = 100
	settings := &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}
	made, err := c.client.CreateRoom(ctx, &mautrix.ReqCreateRoom{
		Name: "Reprise: secrets", Preset: "private_chat", IsDirect: true, Invite: []id.UserID{person},
		InitialState:       []*event.Event{{Type: event.StateEncryption, StateKey: new(""), Content: event.Content{Parsed: settings}}},
		PowerLevelOverride: &event.PowerLevelsEventContent{InvitePtr: new(admin)},
	})
	if err != nil {
		return "", explain("make a private room", err)
	}
	if _, err := c.client.State(ctx, made.RoomID); err != nil { // so that the first message's key is shared
		return "", explain("read the private room", err)
	}
	return chat.Matrix.Channel(made.RoomID.String()), c.memory.update(ctx, func(a *account) { a.Private[person] = made.RoomID })
}

// Erase implements [chat.Eraser].
func (a *Adapter) Erase(ctx context.Context, channel chat.ChannelID, message chat.MessageID) error {
	c, err := a.connected(ctx)
	if err == nil {
		_, err = c.client.RedactEvent(ctx, c.roomOf(channel), id.EventID(message), mautrix.ReqRedact{TxnID: digestOf("erase", message)})
	}
	return explain("remove a message", err)
}
