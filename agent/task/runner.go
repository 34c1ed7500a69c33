package task

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Runner owns the goroutines of one conversation's running tasks.
type Runner struct {
	engine *Engine
	scene  Scene
	exited func()

	group   sync.WaitGroup
	mu      sync.Mutex
	running map[*record.Task]context.CancelFunc
	fault   error
}

// NewRunner returns a runner that calls exited whenever a task has waited, ended or met an error.
func (e *Engine) NewRunner(scene Scene, exited func()) *Runner {
	return &Runner{engine: e, scene: scene, exited: exited, running: map[*record.Task]context.CancelFunc{}}
}

// Apply starts and cancels tasks as a commit asks. It does not block.
func (r *Runner) Apply(ctx context.Context, changes storage.Changes) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range changes.Started {
		ctx, cancel := context.WithCancel(ctx)
		r.running[&t] = cancel
		r.group.Go(func() { r.run(ctx, &t) })
	}
	for _, id := range changes.Stopped {
		r.engine.Gate.Interrupt(id)
	}
	for _, id := range changes.Ended {
		for t, cancel := range r.running {
			if t.ID == id {
				cancel()
			}
		}
	}
}

func (r *Runner) run(ctx context.Context, t *record.Task) {
	err := r.engine.advance(ctx, r.scene, *t)
	defer r.exited()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && ctx.Err() == nil && !errors.Is(err, errDrained) { // whoever cancelled has recorded why, or will recover
		r.fault = fmt.Errorf("advance task %s: %w", t.ID, err)
	}
	r.running[t]()
	delete(r.running, t)
}

// Status reports whether any task is being advanced. An error means that since
// the last call a task was left running, for [Engine.Recover] to find.
func (r *Runner) Status() (busy bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err, r.fault = r.fault, nil
	return len(r.running) > 0, err
}

// Busy reports whether any task is being advanced.
func (r *Runner) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.running) > 0
}

// Wait returns when every task's goroutine has.
func (r *Runner) Wait() { r.group.Wait() }

// Recover finds the calls that were left running, and starts again the tasks that
// can go on. Call it only while no task of the conversation is being advanced.
func (e *Engine) Recover(tx *storage.Tx) error {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return err
	}
	for _, t := range open {
		if t.State != record.Running {
			continue
		}
		calls, err := tx.Calls(tx.Context(), t.ID, 0)
		for _, call := range calls {
			if call.State == record.Running {
				err = errors.Join(err, e.Gate.CutOff(tx, t, &call, "Reprise was interrupted while it ran."))
			}
		}
		if err != nil {
			return err
		}
		tx.Attend(t)
	}
	return nil
}
