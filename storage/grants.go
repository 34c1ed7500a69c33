package storage

import (
	"context"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// Grant stores a remembered approval.
func (tx *Tx) Grant(g record.Grant) error {
	g.Expires = tx.now.Add(record.GrantTerm)
	if err := tx.exec(`
		INSERT INTO grants (person, key, expires, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (person, key) DO UPDATE SET expires = $3, body = $4`, g.User, g.Key, g.Expires.UnixMilli(), asJSON{g}); err != nil {
		return err
	}
	return tx.Audit(record.Entry{Kind: record.EntryGrant, Actor: g.User, By: g.User, Binding: g.Key, Reason: "Remembered " + g.Rule})
}

// Revoke removes a grant.
func (tx *Tx) Revoke(g record.Grant, by record.UserID) error {
	if err := tx.exec(`DELETE FROM grants WHERE person = $1 AND key = $2`, g.User, g.Key); err != nil {
		return err
	}
	return tx.Audit(record.Entry{Kind: record.EntryGrant, Actor: g.User, By: by, Binding: g.Key, Reason: "Revoked."})
}

// Granted reports whether a person has a grant in force.
func (r Reader) Granted(ctx context.Context, user record.UserID, key record.Digest, now time.Time) (bool, error) {
	found, err := all(ctx, r.q, value[int], `SELECT 1 FROM grants WHERE person = $1 AND key = $2 AND expires > $3`, user, key, now.UnixMilli())
	return len(found) > 0, err
}

// Grants lists those in force of one person, or with none of everyone.
func (r Reader) Grants(ctx context.Context, user record.UserID, now time.Time) ([]record.Grant, error) {
	return all(ctx, r.q, body[record.Grant], `
		SELECT body FROM grants WHERE (person = $1 OR $1 = '') AND expires > $2 ORDER BY person, expires`, user, now.UnixMilli())
}
