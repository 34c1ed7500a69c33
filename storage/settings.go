package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/reprise/reprise/storage/record"
)

// Remember keeps a value under a name, and reports whether that is a change.
func (tx *Tx) Remember(name, value string) (changed bool, err error) {
	return tx.t.exec(tx.ctx, `
		INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2 WHERE settings.value <> $2`, name, value)
}

// SetDefaults sets those of the transaction's channel.
func (tx *Tx) SetDefaults(d record.Defaults, by record.UserID) error {
	encoded, err := json.Marshal(d)
	if err == nil {
		_, err = tx.Remember("defaults "+string(tx.conversation.Channel), string(encoded))
	}
	return cmp.Or(err, tx.Audit(record.Entry{Kind: record.EntrySetting, By: by, Args: encoded, Reason: "Set the channel's defaults."}))
}

// Defaults returns a channel's, which are zero if none are set.
func (r Reader) Defaults(ctx context.Context, channel record.ChannelID) (record.Defaults, error) {
	d, err := one(ctx, r.q, body[record.Defaults], `SELECT value FROM settings WHERE name = $1`, "defaults "+string(channel))
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return d, err
}
