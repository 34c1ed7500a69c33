package matrix

import (
	"context"
	"errors"
	"slices"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/checkup"
)

// Check logs in, and looks for the rooms that the bot relies on. It does not sync, so it
// takes no event from a running server. It stores nothing, and signs out of a device that it made.
func (a *Adapter) Check(ctx context.Context, found *checkup.Findings, channels []chat.ChannelID) {
	err := a.check(ctx, found, channels)
	if _, explained := errors.AsType[*setupError](err); explained || isRefusal(err) {
		found.Fail("%v", err)
	} else if err != nil {
		found.Fail("%v; check the network and MATRIX_HOMESERVER, then try again", err)
	}
	if err := new(cipher).available(); err != nil {
		found.Warn("%v", err)
	}
}

func (a *Adapter) check(ctx context.Context, found *checkup.Findings, channels []chat.ChannelID) (err error) {
	if err := a.memory.load(ctx); err != nil {
		return err
	}
	a.memory.safe = forgetful{a.memory.safe}
	c, stored := &connection{Adapter: a}, a.memory.read().Token
	if c.client, err = a.newClient(ctx); err != nil {
		return err
	}
	if err := c.logIn(ctx); err != nil {
		return err
	}
	if a.config.AccessToken == "" && c.client.AccessToken != stored {
		defer func() { _, _ = c.client.Logout(ctx) }() // at worst an unused device stays
	}
	found.Pass("logged in as %s, on the device %s", c.client.UserID, c.client.DeviceID)

	rooms, err := c.client.JoinedRooms(ctx)
	if err != nil {
		return explain("list my rooms", err)
	}
	for _, channel := range channels {
		if !slices.Contains(rooms.JoinedRooms, a.roomOf(channel)) {
			found.Fail("the config names %s, and the bot is not in it: start reprise serve and invite %s there, or correct the id", channel.Local(), c.client.UserID)
		}
	}
	if n := len(rooms.JoinedRooms); n > 0 {
		found.Pass("rooms that the bot is in: %d", n)
	} else {
		found.Warn("the bot is in no room: start reprise serve, and invite %s to one", c.client.UserID)
	}
	return nil
}

// forgetful is a safe that keeps nothing new.
type forgetful struct{ Safe }

func (forgetful) Put(context.Context, string, []byte) error { return nil }
