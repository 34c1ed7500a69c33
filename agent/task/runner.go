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
	exited func(error)

	group   sync.WaitGroup
	mu      sync.Mutex
	running map[*record.Task]context.CancelFunc
}

// NewRunner returns a runner that calls exited whenever a task has waited or
// ended. A non-nil error means that a task was left running, to be recovered.
func (e *Engine) NewRunner(scene Scene, exited func(error)) *Runner {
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
	if ctx.Err() != nil { // whoever cancelled has recorded why, or will recover
		err = nil
	}
	r.mu.Lock()
	r.running[t]()
	delete(r.running, t)
	r.mu.Unlock()
	if err != nil {
		err = fmt.Errorf("advance task %s: %w", t.ID, err)
	}
	r.exited(err)
}

// Busy reports whether any task is being advanced.
func (r *Runner) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.running) > 0
}

// Wait returns when every task's goroutine has.
func (r *Runner) Wait() { r.group.Wait() }

// Recover finds the calls that an earlier holder of the lease left running, and
// returns the tasks that can go on.
func (e *Engine) Recover(tx *storage.Tx) (running []record.Task, err error) {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return nil, err
	}
	for _, t := range open {
		if t.State != record.Running {
			continue
		}
		calls, err := tx.Calls(tx.Context(), t.ID, 0)
		for _, call := range calls {
			if call.State == record.Running {
				err = errors.Join(err, e.Gate.CutOff(tx, &t, &call, "Reprise was interrupted while it ran."))
			}
		}
		if err != nil {
			return nil, err
		}
		if t.State == record.Running {
			running = append(running, t)
		}
	}
	return running, nil
}
