//go:build goolm

package matrix

import (
	"context"
	"errors"
	"fmt"

	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
	"maunium.net/go/mautrix/sqlstatestore"
)

// errNoKey reports that a message's key has not come yet.
var errNoKey = crypto.ErrNoSessionFound

// cipher is the device's end-to-end encryption.
type cipher struct{ machine *crypto.OlmMachine }

func (c *connection) newCipher(ctx context.Context, db *dbutil.Database, rooms *sqlstatestore.SQLStateStore) (*cipher, error) {
	me := c.memory.read()
	if me.Device == "" {
		return nil, misconfigured("MATRIX_ACCESS_TOKEN has no device, which encryption needs: get a token by logging in, or set MATRIX_PASSWORD instead")
	}
	keys := crypto.NewSQLCryptoStore(db, dbutil.NoopLogger, string(me.Device), me.Device, []byte(me.Pickle))
	machine := crypto.NewOlmMachine(c.client, nil, keys, rooms)
	if err := machine.Load(ctx); err != nil {
		return nil, fmt.Errorf("load the device's keys: %w", err)
	}
	if err := c.publishKeys(ctx, machine); err != nil {
		return nil, err
	}
	if err := c.crossSign(ctx, machine); err != nil {
		c.log.Warn("The Matrix device is not cross-signed, so some clients will withhold their keys from it; see docs/matrix.md", "error", err)
	}
	return &cipher{machine}, nil
}

func (c *connection) publishKeys(ctx context.Context, machine *crypto.OlmMachine) error {
	user, device := c.client.UserID, c.client.DeviceID
	found, err := c.client.QueryKeys(ctx, &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{user: {device}}})
	if err != nil {
		return explain("look up my keys", err)
	}
	switch published := found.DeviceKeys[user][device].Keys.GetEd25519(device); published {
	case machine.OwnIdentity().SigningKey:
		return nil
	case "":
		machine.GetAccount().Shared = false
		return explain("publish my keys", machine.ShareKeys(ctx, -1))
	}
	return misconfigured("Matrix device %s already has keys that Reprise does not hold: its token is another client's, or the database was lost. "+
		"Sign that device out, and set MATRIX_PASSWORD or a token from a fresh login", device)
}

// crossSign signs the device, making the account's cross-signing keys if it has none. It never replaces them.
func (c *connection) crossSign(ctx context.Context, machine *crypto.OlmMachine) error {
	if _, err := machine.FetchKeys(ctx, []id.UserID{c.client.UserID}, true); err != nil {
		return err
	}
	hasKeys, signed, err := machine.GetOwnVerificationStatus(ctx)
	if err != nil || signed {
		return err
	}
	recovery := c.config.RecoveryKey
	if !hasKeys {
		recovery, _, err = machine.GenerateAndUploadCrossSigningKeysWithPassword(ctx, c.config.Password, "")
		if recovery != "" { // the keys may be published even so
			err = errors.Join(err, c.memory.update(ctx, func(a *account) { a.Recovery = recovery }))
		}
	} else if recovery == "" {
		recovery = c.memory.read().Recovery
	}
	switch {
	case err != nil:
		return err
	case recovery == "":
		return errors.New("the account's cross-signing was set up elsewhere: set MATRIX_RECOVERY_KEY")
	}
	return machine.VerifyWithRecoveryKey(ctx, recovery)
}

func (*cipher) available() error { return nil }

func (c *cipher) close() { c.machine.Destroy() }

// hear takes the keys and the changes of device in a sync.
func (c *cipher) hear(ctx context.Context, sync *mautrix.RespSync, since string) error {
	if changed := sync.DeviceLists.Changed; len(changed) > 0 { // left to itself, mautrix passes over a failure
		if _, err := c.machine.FetchKeys(ctx, changed, false); err != nil {
			return explain("look up changed devices", err)
		}
	}
	sync.DeviceLists.Changed = nil
	c.machine.ProcessSyncResponse(ctx, sync, since)
	return nil
}

// notice gives a room a new key when those who may read it change.
func (c *cipher) notice(ctx context.Context, state *event.Event) {
	switch state.Type {
	case event.StateMember:
		c.machine.HandleMemberEvent(ctx, state)
	case event.StateHistoryVisibility:
		c.machine.HandleHistoryVisibility(ctx, state)
	}
}

func (c *cipher) decrypt(ctx context.Context, e *event.Event) (*event.Event, error) {
	return c.machine.DecryptMegolmEvent(ctx, e)
}

func (c *cipher) encrypt(ctx context.Context, room id.RoomID, content *event.Content) (*event.EncryptedEventContent, error) {
	sealed, err := c.machine.EncryptMegolmEvent(ctx, room, event.EventMessage, content)
	if !crypto.IsShareError(err) {
		return sealed, err
	}
	readers, err := c.machine.Client.StateStore.GetRoomJoinedOrInvitedMembers(ctx, room)
	if err == nil {
		err = c.machine.ShareGroupSession(ctx, room, readers)
	}
	if err != nil {
		return nil, fmt.Errorf("share the room's key: %w", err)
	}
	return c.machine.EncryptMegolmEvent(ctx, room, event.EventMessage, content)
}
