package task

import (
	"context"
	"time"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// The pause between tries grows with the outage, within these bounds.
const (
	firstPause = time.Second
	lastPause  = time.Minute
)

// outlasts reports whether t is to wait for its model. It waits as long as it would
// for a person, but not at a terminal, where a script may be waiting for it in turn.
func (e *Engine) outlasts(c record.Conversation, t record.Task) bool {
	return c.Channel.Platform() != record.Console && (t.Down.IsZero() || time.Since(t.Down) < e.Gate.Patience)
}

// sitOut tells the thread of an outage, once, and returns when it is time to try again.
func (e *Engine) sitOut(ctx context.Context, lease *storage.Lease, t *record.Task, cause string) error {
	if t.Down.IsZero() {
		if err := lease.Write(ctx, func(tx *storage.Tx) error {
			t.Down = tx.Now()
			tx.Show(t.OutageCard(record.Notice{
				Markdown: "The model is down. I will go on by myself when it is back, so there is no need to ask again. `!stop` gives up.",
				Detail:   cause,
			}))
			return tx.SaveTask(*t)
		}); err != nil {
			return err
		}
	}
	return e.sleep(ctx, min(firstPause+time.Since(t.Down)/4, lastPause))
}
