package storage

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/storage/record"
)

// Audit appends to the audit log, filling in the entry's id, time and place.
func (tx *Tx) Audit(e record.Entry) error {
	e.ID, e.At = record.NewID[record.EntryID](), tx.now
	e.Channel, e.Conversation = tx.conversation.Channel, tx.conversation.ID
	e.Thread, e.Message = tx.conversation.Thread, tx.Cause
	if err := tx.exec(`INSERT INTO audit (id, body) VALUES ($1, $2)`, e.ID, asJSON{e}); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	return nil
}

// AuditLog returns the whole audit log, oldest first.
func (r Reader) AuditLog(ctx context.Context) ([]record.Entry, error) {
	return all(ctx, r.q, body[record.Entry], `SELECT body FROM audit ORDER BY id`)
}
