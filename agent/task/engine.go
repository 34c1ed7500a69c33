// Package task advances turns, plan runs and subagents.
//
// A [Driver] says what a task does next, the gate runs its calls, and this package
// commits each step. Nothing lives only in memory: a task that waits is a row with
// no goroutine, and one that was cut off goes on from its rows.
package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Driver chooses the moves of one task.
type Driver interface {
	// Next is given all the task's calls so far, none of them open. It writes
	// nothing. An error leaves the task to be tried again, and of its move only Usage counts.
	Next(ctx context.Context, t record.Task, calls []record.Call) (Move, error)
}

// Move is one round of a task: calls, or its end. With neither, it only adds its message.
type Move struct {
	Message *record.Message
	Usage   record.Usage
	Calls   []record.Call
	Budget  int // if not zero, how many calls the whole tree of tasks may make

	End    record.State
	Reason string
	Report *record.Report
	Offer  record.CheckpointKind // if set, what to offer once the task has ended
	// Outage, if set, is a cause of failure that may pass. The move is then made only if it does not.
	Outage string
}

// Scene is what a driver works with.
type Scene struct {
	gate.Scene
	// Stream shows what the model has written so far in the round in hand of t.
	Stream func(t record.Task, text string)
}

// Engine advances tasks.
type Engine struct {
	Gate    *gate.Gate
	Drivers map[record.TaskKind]func(Scene) Driver
	// Once Draining is closed, each task is left running after its step in hand, for [Engine.Recover] elsewhere.
	Draining <-chan struct{}
}

// advance works on a running task until it waits or ends.
func (e *Engine) advance(ctx context.Context, scene Scene, t record.Task) error {
	lease, driver := scene.Lease, e.Drivers[t.Kind](scene)
	if err := e.awaitLock(ctx, lease, t); err != nil {
		return err
	}
	if refusal, err := e.Gate.Furnish(ctx, lease, t); err != nil {
		return err
	} else if refusal != "" {
		return lease.Write(ctx, func(tx *storage.Tx) error { return e.commit(tx, &t, Move{End: record.Failed, Reason: refusal}) })
	}
	defer func() { e.Gate.Vacate(ctx, lease.Reader, t) }()
	var closed []record.Call
	for t.State == record.Running {
		if err := e.sleep(ctx, 0); err != nil {
			return err
		}
		var latest []record.Call
		var err error
		if t.Round > 1 {
			if latest, err = lease.Calls(ctx, t.ID, len(closed)); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(latest, func(c record.Call) bool { return c.State == record.Unknown }) {
			if err := lease.Write(ctx, func(tx *storage.Tx) error { return parkIfUnsure(tx, &t) }); err != nil || t.State != record.Running {
				return err
			}
		}
		n := leading(latest, func(c record.Call) bool { return !c.State.Open() })
		if closed = append(closed, latest[:n]...); n < len(latest) {
			err = e.attend(ctx, scene.Scene, &t, latest[n:])
		} else {
			err = e.move(ctx, lease, driver, &t, closed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) move(ctx context.Context, lease *storage.Lease, driver Driver, t *record.Task, calls []record.Call) error {
	if t.Round > 1 && InProgress(*t) {
		if err := takeSteers(ctx, lease, t.ID); err != nil {
			return err
		}
	}
	move, err := driver.Next(ctx, *t, calls)
	switch {
	case err != nil && move.Usage != record.Usage{}: // or stopping each reply would dodge the budgets
		return errors.Join(err, lease.Write(context.WithoutCancel(ctx), func(tx *storage.Tx) error { return tx.Spend(t.Actor, move.Usage) }))
	case err != nil:
		return err
	case move.Outage != "" && e.outlasts(lease.Conversation(), *t):
		return e.sitOut(ctx, lease, t, move.Outage)
	}
	t.Down = time.Time{}
	return lease.Write(ctx, func(tx *storage.Tx) error { return e.commit(tx, t, move) })
}

// attend deals with calls of which the first is open.
func (e *Engine) attend(ctx context.Context, scene gate.Scene, t *record.Task, calls []record.Call) error {
	lease, now, first := scene.Lease, time.Now(), calls[0]
	switch {
	case first.State != record.Ready:
		return lease.Write(ctx, func(tx *storage.Tx) error { return park(tx, t, first.ID) })
	case first.Due.After(now):
		return e.pause(ctx, lease, t, first.Due)
	case first.Tool == "" && first.Step != nil: // a wait, which is over
		return lease.Write(ctx, func(tx *storage.Tx) error {
			return errors.Join(tx.MoveCall(*t, &first, record.Running), tx.MoveCall(*t, &first, record.Done))
		})
	}
	return e.Gate.Pass(ctx, scene, *t, calls[:leading(calls, func(c record.Call) bool { return c.State == record.Ready && !c.Due.After(now) })])
}

// leading counts the calls at the front that match.
func leading(calls []record.Call, match func(record.Call) bool) int {
	if i := slices.IndexFunc(calls, func(c record.Call) bool { return !match(c) }); i >= 0 {
		return i
	}
	return len(calls)
}

func (e *Engine) commit(tx *storage.Tx, t *record.Task, move Move) error {
	if move.Message != nil {
		if err := tx.Say(t.Scope(), *move.Message); err != nil {
			return err
		}
	}
	if move.Usage != (record.Usage{}) {
		t.Usage = t.Usage.Plus(move.Usage)
		if err := tx.Spend(t.Actor, move.Usage); err != nil {
			return err
		}
	}
	if len(move.Calls) == 0 && move.End == "" {
		return tx.SaveTask(*t)
	}
	if len(move.Calls) > 0 {
		if err := addCalls(tx, *t, move); err != nil {
			return err
		}
		return tx.NextRound(t)
	}
	if t.Reason = move.Reason; move.Report != nil {
		run := *t.Run
		run.Report, t.Run = move.Report, &run
	}
	if err := e.end(tx, t, move.End, move.Message); err != nil {
		return err
	}
	if move.Offer == "" {
		return nil
	}
	return tx.AddCheckpoint(&record.Checkpoint{Kind: move.Offer, Task: t.ID, Requester: t.Actor})
}

// addCalls stores a move's calls. Those past the budget are stored too, as
// cancelled, so that every call has a result.
func addCalls(tx *storage.Tx, t record.Task, move Move) (err error) {
	var made int
	if move.Budget > 0 {
		if made, err = tx.CountCalls(tx.Context(), tx.Conversation().ID, t.Root); err != nil {
			return err
		}
	}
	for i, call := range move.Calls {
		if err := tx.AddCall(t, &call); err != nil {
			return err
		}
		if move.Budget > 0 && made+i >= move.Budget {
			call.Reason = fmt.Sprintf("Not run: a turn may make %d calls.", move.Budget)
			if err := tx.MoveCall(t, &call, record.Cancelled); err != nil {
				return err
			}
		}
	}
	return nil
}
