package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxQueued is how many occurrences may wait for a run. Later ones are skipped.
const maxQueued = 100

// fire handles an occurrence of a schedule.
func (r *Runner) fire(ctx context.Context, c record.Conversation, f record.Firing) (Effect, error) {
	s, err := r.Rows.Schedule(ctx, f.Schedule)
	if errors.Is(err, storage.ErrNotFound) {
		return nothing, nil
	} else if err != nil {
		return nil, err
	}
	o, err := r.weigh(ctx, s)
	var offer record.Offer
	if err == nil && o.obstacle+o.outage == "" {
		var why error
		if offer, why = r.terms(o, nil); why != nil {
			o.obstacle = why.Error()
		}
	}
	return o.holding(func(tx *storage.Tx, s *record.Schedule) error {
		busy := s.Running != "" && s.Running != c.ID
		switch {
		case f.Due.IsZero():
			return cmp.Or(skipped(tx, *s, f.Missed, "Reprise was not running then."), release(tx, s))
		case s.Paused != "" && f.By == "":
			return cmp.Or(skipped(tx, *s, missed(f).And(dropQueued(s)), "It has been paused."), release(tx, s))
		case o.obstacle != "":
			return cmp.Or(pause(tx, s, unstarted(s.Terms, f)+o.obstacle), release(tx, s))
		case o.outage != "":
			return cmp.Or(failed(tx, s, unstarted(s.Terms, f)+o.outage), release(tx, s))
		case busy && s.Queue && len(s.Queued) < maxQueued:
			s.Queued = append(s.Queued, record.Queued{In: c.ID, Firing: f})
			return nil
		case busy && f.By != "":
			return skipped(tx, *s, missed(f), "The run before it has not ended.")
		case busy:
			s.Skipped = s.Skipped.And(missed(f))
			return nil
		}
		s.Running = c.ID
		if err := r.start(tx, o, offer, f); err != nil || f.By == "" {
			return err
		}
		return tx.Unhush()
	}), err
}

// unstarted accounts for all of a firing that cannot start.
func unstarted(t record.Terms, f record.Firing) string {
	text := "The run due " + t.Local(f.Due) + " did not start. "
	if f.Missed.Count > 0 {
		return view.Skipped(t, f.Missed) + " Reprise was not running then. " + text
	}
	return text
}

// dropQueued takes the clock's occurrences out of the queue, so that one notice names them all.
func dropQueued(s *record.Schedule) (m record.Missed) {
	s.Queued = slices.DeleteFunc(s.Queued, func(q record.Queued) bool {
		if q.Firing.By == "" {
			m = m.And(missed(q.Firing))
		}
		return q.Firing.By == ""
	})
	return m
}

// Abandoned says what deleting a schedule leaves undone, and what goes on; "" if nothing.
func Abandoned(s record.Schedule) (text string) {
	var m record.Missed
	for _, q := range s.Queued {
		m = m.And(missed(q.Firing))
	}
	if m = m.And(s.Skipped); m.Count > 0 {
		text = " " + view.Skipped(s.Terms, m)
	}
	if s.Running != "" {
		text += " The run under way goes on, and will be reported."
	}
	return text
}

func missed(f record.Firing) record.Missed {
	if f.Due.IsZero() {
		return f.Missed
	}
	return f.Missed.And(record.Missed{Count: 1, From: f.Due, To: f.Due})
}

// release passes the turn to the next queued occurrence, if this conversation has it.
func release(tx *storage.Tx, s *record.Schedule) error {
	if s.Running != tx.Conversation().ID {
		return nil
	}
	if s.Running = ""; len(s.Queued) == 0 {
		return nil
	}
	next := s.Queued[0]
	s.Running, s.Queued = next.In, s.Queued[1:]
	return tx.Cue(next.In, record.Cue{Firing: &next.Firing})
}
