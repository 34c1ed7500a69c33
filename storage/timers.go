package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/reprise/reprise/internal/pace"
	"github.com/reprise/reprise/storage/record"
)

// timerCheck is how often the next timer is looked for.
const timerCheck = 3 * time.Second

// timers wakes conversations at set times, through River. A job carries no
// truth: it puts an empty item in an inbox, and the rows say what is due.
type timers struct {
	river.WorkerDefaults[wake]
	store  *Store
	client *river.Client[*sql.Tx]
}

type wake struct {
	Conversation record.ConversationID `json:"conversation"`
}

func (wake) Kind() string { return "wake" }

func newTimers(s *Store) (_ *timers, err error) {
	t := &timers{store: s}
	workers := river.NewWorkers()
	river.AddWorker(workers, t)
	t.client, err = river.NewClient(s.db.river(), &river.Config{
		Logger:  quiet(s.log),
		Workers: workers,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}},
		// Nothing here needs better than a second, and listening on SQLite is a much faster poll.
		PollOnly:             true,
		JobTimeout:           20 * time.Second,
		RescueStuckJobsAfter: 30 * time.Second,
	})
	return t, err
}

// Work leaves the conversation for whichever process serves its home to sweep up.
func (t *timers) Work(ctx context.Context, job *river.Job[wake]) error {
	return t.store.db.transact(ctx, func(tx *transaction) error {
		return (&Tx{ctx: context.WithoutCancel(ctx), t: tx, store: t.store}).Tell(job.Args.Conversation, json.RawMessage(`{}`))
	})
}

// WakeAt has the conversation looked at soon after the given time.
func (tx *Tx) WakeAt(at time.Time) error {
	if _, err := tx.store.timers.client.InsertTx(tx.ctx, tx.t.tx, wake{tx.conversation.ID}, &river.InsertOpts{ScheduledAt: at}); err != nil {
		return fmt.Errorf("set a timer: %w", err)
	}
	return nil
}

// RunTimers fires due timers until ctx ends. River runs only while one is near,
// because its polling would be most of what an idle process does.
func (s *Store) RunTimers(ctx context.Context) error {
	client, running := s.timers.client, false
	for range pace.Every(ctx, timerCheck) {
		// Without the queue and priority, which come first in the index, this would read every timer.
		near, err := all(ctx, s.q, value[int], `
			SELECT 1 FROM river_job WHERE state IN ('available', 'retryable', 'running', 'scheduled')
			AND queue = $1 AND priority = $2 AND scheduled_at < `+s.db.after(2*timerCheck)+` LIMIT 1`, river.QueueDefault, river.PriorityDefault)
		switch wanted := len(near) > 0; {
		case err != nil || wanted == running:
		case wanted:
			err = client.Start(ctx)
			running = err == nil
		default:
			err, running = client.Stop(context.WithoutCancel(ctx)), false
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error("Could not check the timers; trying again", "error", err)
		}
	}
	if running {
		<-client.Stopped()
	}
	return nil
}
