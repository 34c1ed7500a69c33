package storage

import (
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
