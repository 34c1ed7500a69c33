package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// InProgress reports whether t is a turn that has begun and that later ones queue behind.
func InProgress(t record.Task) bool {
	return t.Kind == record.Turn && t.Scope() == "" && t.Queued == nil && t.State.Open()
}

// Dequeue starts the next queued turn, if no turn is in progress. A steer that came too late for its turn goes first.
func Dequeue(tx *storage.Tx) error {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	if err != nil || slices.ContainsFunc(open, InProgress) {
		return err
	}
	next := slices.IndexFunc(open, func(t record.Task) bool { return t.Steers != "" })
	if next < 0 {
		if next = slices.IndexFunc(open, func(t record.Task) bool { return t.Queued != nil }); next < 0 {
			return nil
		}
	}
	t := open[next]
	if err := tx.Say("", *t.Queued); err != nil {
		return err
	}
	// Steers for one turn were meant to be read together.
	if err := Absorb(tx, func(other record.Task) bool {
		return other.Steers != "" && other.Steers == t.Steers && other.ID != t.ID
	}); err != nil {
		return err
	}
	// A switch applies from the next turn, and this is it. A looser level was not set for its author, though.
	c := tx.Conversation()
	t.Queued, t.Steers, t.Since, t.Model, t.Level = nil, "", c.Said, c.Model, t.Level.AtMost(c.Level)
	return tx.MoveTask(&t, record.Running)
}

// takeSteers adds to the transcript what a turn's requester has said to it since its last step.
func takeSteers(ctx context.Context, lease *storage.Lease, turn record.TaskID) error {
	steers := func(t record.Task) bool { return t.Steers == turn }
	open, err := lease.OpenTasks(ctx, lease.Conversation().ID)
	if err != nil || !slices.ContainsFunc(open, steers) {
		return err
	}
	return lease.Write(ctx, func(tx *storage.Tx) error { return Absorb(tx, steers) })
}

// Absorb moves the requests of the queued tasks that match into the transcript, and ends those tasks.
func Absorb(tx *storage.Tx, match func(record.Task) bool) error {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	for _, t := range open {
		if err == nil && match(t) {
			err = cmp.Or(tx.Say("", *t.Queued), tx.MoveTask(&t, record.Done))
		}
	}
	return err
}
