package storage

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/storage/record"
)

// Audit appends to the audit log, filling in the entry's id, time and place.
// The entry gets its position later, so that writers need not wait for each other.
func (tx *Tx) Audit(e record.Entry) error {
	e.ID, e.At = record.NewID[record.EntryID](), tx.now
	e.Channel, e.Conversation = tx.conversation.Channel, tx.conversation.ID
	e.Thread, e.Message = tx.conversation.Thread, tx.Cause
	if err := tx.exec(`INSERT INTO audit_pending (id, body) VALUES ($1, $2)`, e.ID, asJSON{e}); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	tx.changes.audited = append(tx.changes.audited, e)
	return nil
}

// AuditLog returns the whole audit log, oldest first, with the entries that have no position yet.
func (r Reader) AuditLog(ctx context.Context) ([]record.Entry, error) {
	return all(ctx, r.q, body[record.Entry], `
		SELECT body FROM (SELECT id, body FROM audit UNION ALL SELECT id, body FROM audit_pending) AS entries ORDER BY id`)
}

// AuditRow is an audit entry as stored.
type AuditRow struct {
	Position int64
	AuditKeys
	Hashes []byte // of Body, and then of each subtree that the row completes
	Body   []byte
}

// AuditKeys are the columns by which a row is found. They follow from its body.
type AuditKeys struct {
	ID      record.EntryID
	At      int64 // in Unix milliseconds
	Channel record.ChannelID
	Subject string
	Marks   int64
}

// PendingAudit returns the id and body of the oldest entries that have no position.
func (r Reader) PendingAudit(ctx context.Context, limit int) ([]AuditRow, error) {
	return all(ctx, r.q, func(a *AuditRow) []any { return []any{&a.ID, &a.Body} },
		`SELECT id, body FROM audit_pending ORDER BY id LIMIT $1`, limit)
}

// PlaceAudit moves pending entries to their positions, all or none.
func (s *Store) PlaceAudit(ctx context.Context, rows []AuditRow) error {
	return s.db.transact(ctx, func(t *transaction) error {
		ctx := context.WithoutCancel(ctx)
		for _, a := range rows {
			pending, err := t.exec(ctx, `DELETE FROM audit_pending WHERE id = $1`, a.ID)
			if err != nil {
				return err
			}
			if !pending {
				return ErrStale
			}
			if _, err := t.exec(ctx, `
				INSERT INTO audit (position, id, at, channel, subject, marks, hashes, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
				a.Position, a.ID, a.At, a.Channel, a.Subject, a.Marks, a.Hashes, string(a.Body)); err != nil {
				return err
			}
		}
		return nil
	})
}

// AuditExtent is how far the audit log reaches.
type AuditExtent struct {
	Size    int64 // the last position, plus one
	Pending int64 // entries that have no position
}

// AuditExtent measures the audit log without reading it.
func (r Reader) AuditExtent(ctx context.Context) (AuditExtent, error) {
	return one(ctx, r.q, func(e *AuditExtent) []any { return []any{&e.Size, &e.Pending} },
		`SELECT COALESCE((SELECT MAX(position) FROM audit) + 1, 0), (SELECT COUNT(*) FROM audit_pending)`)
}
