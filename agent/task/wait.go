package task

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reprise/reprise/agent/plan"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	// Timers are good to a few seconds. So a task sleeps through a wait shorter than longWait,
	// and is woken from a longer one early enough to sleep through the rest.
	longWait  = time.Minute
	wakeEarly = 15 * time.Second

	lockCheck = 250 * time.Millisecond
)

// park makes t wait on a call, unless someone has settled that call meanwhile.
func park(tx *storage.Tx, t *record.Task, on record.CallID) error {
	call, err := tx.Call(tx.Context(), on)
	if err != nil || call.State != record.Waiting {
		return err
	}
	if call.Tool != plan.Delegate { // its row is in the same card
		t.SetApart()
	}
	return tx.MoveTask(t, record.Waiting)
}

// parkIfUnsure makes t wait while a person has yet to decide on an unknown outcome.
func parkIfUnsure(tx *storage.Tx, t *record.Task) error {
	open, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	if err != nil || !slices.ContainsFunc(open, func(c record.Checkpoint) bool { return c.Task == t.ID && c.Kind == record.AskUnknown }) {
		return err
	}
	t.SetApart()
	return tx.MoveTask(t, record.Waiting)
}

// pause returns when the time has come, or when t has been left waiting for a timer.
func (e *Engine) pause(ctx context.Context, lease *storage.Lease, t *record.Task, until time.Time) error {
	if time.Until(until) < longWait || lease.Conversation().Fleeting {
		return e.sleep(ctx, time.Until(until))
	}
	return lease.Write(ctx, func(tx *storage.Tx) error {
		if err := tx.WakeAt(until.Add(-wakeEarly)); err != nil {
			return err
		}
		t.Due = until
		return tx.MoveTask(t, record.Waiting)
	})
}

// wake sets running the tasks whose time has nearly come.
func wake(tx *storage.Tx) error {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	for _, t := range open {
		if err == nil && !t.Due.IsZero() && t.Due.Sub(tx.Now()) < longWait {
			t.Due = time.Time{}
			err = resume(tx, t)
		}
	}
	return err
}

// awaitLock returns once a run holds its lock, if it needs one.
func (e *Engine) awaitLock(ctx context.Context, lease *storage.Lease, t record.Task) error {
	for t.Run != nil && t.Run.Lock != "" {
		holder, err := lease.LockHolder(ctx, t)
		switch {
		case err != nil || holder == t.ID:
			return err
		case holder == "":
			err = lease.Write(ctx, func(tx *storage.Tx) error { return tx.Lock(t) })
		default:
			err = e.sleep(ctx, lockCheck)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errDrained = errors.New("the process is draining")

func (e *Engine) sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-e.Draining:
		return errDrained
	default:
	}
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-e.Draining:
		return errDrained
	case <-ctx.Done():
		return ctx.Err()
	}
}
