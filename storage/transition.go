package storage

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/storage/record"
)

// transition is one change of state of a task, a call or a checkpoint.
type transition struct {
	update string // sets state $3 and body $4 of row $1 if it is in state $2
	id     string
	body   asJSON
	entry  record.Entry // From and To are the states
	card   record.Card
}

// move makes every change of state. It gives [ErrStale] if the row has moved on.
func (tx *Tx) move(t transition) error {
	from, to := t.entry.From, t.entry.To
	if !from.CanBecome(to) {
		return fmt.Errorf("%s %s cannot go from %s to %s", t.entry.Kind, t.id, from, to)
	}
	moved, err := tx.t.exec(tx.ctx, t.update, t.id, from, to, t.body)
	if err != nil {
		return fmt.Errorf("make %s %s %s: %w", t.entry.Kind, t.id, to, err)
	}
	if !moved {
		return ErrStale
	}
	tx.Show(t.card)
	return tx.Audit(t.entry)
}

// Audit appends to the audit log, filling in the entry's id, time and place.
func (tx *Tx) Audit(e record.Entry) error {
	e.ID, e.At = record.NewID[record.EntryID](), tx.now
	e.Channel, e.Conversation = tx.conversation.Channel, tx.conversation.ID
	if err := tx.exec(`INSERT INTO audit (id, body) VALUES ($1, $2)`, e.ID, asJSON{e}); err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	return nil
}

// AuditLog returns the whole audit log, oldest first.
func (r Reader) AuditLog(ctx context.Context) ([]record.Entry, error) {
	return all(ctx, r.q, body[record.Entry], `SELECT body FROM audit ORDER BY id`)
}
