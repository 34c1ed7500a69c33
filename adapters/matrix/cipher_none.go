//go:build !goolm

package matrix

import (
	"context"
	"errors"

	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
	"maunium.net/go/mautrix/sqlstatestore"

	"github.com/reprise/reprise/bot/chat"
)

var errNoKey = errors.New("no key")

// cipher refuses every encrypted room.
type cipher struct{}

func (c *connection) newCipher(context.Context, *dbutil.Database, *sqlstatestore.SQLStateStore) (*cipher, error) {
	none := &cipher{}
	c.log.Warn(none.available().Error())
	return none, nil
}

func (*cipher) available() error {
	return &chat.RefusedError{Reason: "This build of Reprise cannot serve encrypted rooms. Build it with make, or with go build -tags goolm."}
}

func (*cipher) close()                                                {}
func (*cipher) hear(context.Context, *mautrix.RespSync, string) error { return nil }
func (*cipher) notice(context.Context, *event.Event)                  {}

func (c *cipher) decrypt(context.Context, *event.Event) (*event.Event, error) {
	return nil, c.available()
}

func (c *cipher) encrypt(context.Context, id.RoomID, *event.Content) (*event.EncryptedEventContent, error) {
	return nil, c.available()
}
