package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/reprise/reprise/storage/record"
)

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
		key := fmt.Sprint("wake ", record.NewID[string]())
		_, _, err := t.store.enqueue(context.WithoutCancel(ctx), tx, job.Args.Conversation, "", key, json.RawMessage(`{}`))
		return err
	})
}

func (tx *Tx) wakeAt(at time.Time) error {
	if _, err := tx.store.timers.client.InsertTx(tx.ctx, tx.t.tx, wake{tx.conversation.ID}, &river.InsertOpts{ScheduledAt: at}); err != nil {
		return fmt.Errorf("set a timer: %w", err)
	}
	return nil
}

// RunTimers fires due timers until ctx ends.
func (s *Store) RunTimers(ctx context.Context) error {
	if err := s.timers.client.Start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("start the timers: %w", err)
	}
	<-s.timers.client.Stopped()
	return nil
}
