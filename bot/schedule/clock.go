// Package schedule replays signed plans by the clock and on alerts.
//
// The [Clock] turns each occurrence into an inbox item of a conversation of its own, in the
// commit that moves the schedule on. From there it is work like any other: the [Runner]
// starts the run when that item is routed, and reports on it when it has ended.
package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/reprise/reprise/internal/pace"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// perCommit is how many schedules one transaction fires.
const perCommit = 200

// Clock fires the schedules of one [record.ChannelID.Place]. Any number of clocks may share one.
type Clock struct {
	Store    *storage.Store
	Place    string
	Home     record.Home
	Received func(storage.Receipt) // must not block
	Log      *slog.Logger
}

// Run ticks on each second until ctx ends.
func (c Clock) Run(ctx context.Context) error {
	for now := range pace.Every(ctx, time.Second) {
		if err := c.Tick(ctx, now); err != nil && ctx.Err() == nil {
			c.Log.Error("Could not check the schedules; trying again", "error", err)
		}
	}
	return nil
}

// Tick fires all that is due.
func (c Clock) Tick(ctx context.Context, now time.Time) error {
	for {
		due, err := c.Store.DueSchedules(ctx, c.Place, now, perCommit)
		if len(due) == 0 {
			return err
		}
		// Replicas lock the rows in one order, or they would deadlock.
		slices.SortFunc(due, func(a, b record.Schedule) int { return cmp.Compare(a.ID, b.ID) })
		arrivals := make([]storage.Arrival, len(due))
		for i, s := range due {
			firing, next := occurrence(s, now)
			arrivals[i] = arrival(s, firing, c.Home, fmt.Sprint(s.ID, " ", s.Next.UnixMicro()))
			arrivals[i].Advance = &storage.Advance{Schedule: s.ID, From: s.Next, To: next}
		}
		receipts, err := c.Store.Receive(ctx, c.Home, "", arrivals)
		if err != nil {
			return err
		}
		for _, receipt := range receipts {
			c.Received(receipt)
		}
	}
}

// occurrence accounts for every firing up to now: the latest runs if it is within the grace period, and the rest are missed.
func occurrence(s record.Schedule, now time.Time) (f record.Firing, next time.Time) {
	f.Schedule = s.ID
	miss := func() {
		if !f.Due.IsZero() {
			f.Missed, f.Due = f.Missed.And(record.Missed{Count: 1, From: f.Due, To: f.Due}), time.Time{}
		}
	}
	for next = s.Next; !next.IsZero() && !next.After(now); next = s.When.Next(next) {
		miss()
		f.Due = next.UTC()
	}
	if now.Sub(f.Due) > s.Grace {
		miss()
	}
	return f, next
}

// arrival starts a firing's conversation.
func arrival(s record.Schedule, f record.Firing, home record.Home, key string) storage.Arrival {
	body, _ := json.Marshal(record.Cue{Firing: &f}) // nothing in it can fail to encode
	return storage.Arrival{To: record.Conversation{Channel: s.Channel, Home: home, Hushed: true}, Key: key, Body: body}
}

// RunNow has a schedule fire once more, just as it would by the clock.
func RunNow(tx *storage.Tx, s record.Schedule, by record.UserID) error {
	f := record.Firing{Schedule: s.ID, Due: tx.Now(), By: by}
	return tx.Send(arrival(s, f, tx.Conversation().Home, record.NewID[string]()))
}
