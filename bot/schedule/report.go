package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxBacklog = 20   // runs that a merged report lists
	maxDiff    = 2500 // bytes
)

// ending is a firing's run that has ended, and what is to be said of it.
type ending struct {
	record.Task
	firing record.Firing
	calls  []record.Call
	result record.Result
}

// review looks at a firing's run that has ended or has begun to wait.
func (r *Runner) review(ctx context.Context, c record.Conversation, id record.TaskID) (Effect, error) {
	t, err := r.Rows.Task(ctx, id)
	if err != nil || t.Run.Firing.Closed {
		return nothing, err
	}
	e := ending{Task: t, firing: *t.Run.Firing}
	if e.calls, err = r.Rows.Calls(ctx, t.ID, 0); err != nil {
		return nil, err
	}
	if t.State == record.Done && e.firing.Terms.Report == record.ReportOnChange {
		if e.result, err = r.View.Result(ctx, c, t); err != nil {
			return nil, err
		}
	}
	return func(tx *storage.Tx) error {
		s, err := tx.HoldSchedule(e.firing.Schedule)
		deleted := errors.Is(err, storage.ErrNotFound)
		if deleted { // its last run is still reported
			s = record.Schedule{Code: e.firing.Code, Channel: c.Channel, Owner: t.Actor, Title: t.Run.Name, Terms: e.firing.Terms, Paused: "Deleted."}
		} else if err != nil {
			return err
		}
		if !t.State.Open() {
			err = e.close(tx, &s)
		}
		if err == nil {
			err = e.pauseIfUnsound(tx, &s)
		}
		switch {
		case err != nil || deleted:
			return err
		case s.When.Once() && s.Next.IsZero() && s.Paused == "" && s.Running == "" && t.State == record.Done:
			return cmp.Or(tx.DeleteSchedule(s.ID), Change(tx, s, "", "finished."))
		}
		return tx.SaveSchedule(s)
	}, nil
}

func (e *ending) pauseIfUnsound(tx *storage.Tx, s *record.Schedule) error {
	// A person who has resumed it since, or let the run go on, has looked.
	unknown := s.Doubted != e.ID && slices.ContainsFunc(e.calls, func(c record.Call) bool { return c.State == record.Unknown })
	if unknown {
		s.Doubted = e.ID
	}
	switch {
	case s.Paused != "":
	case unknown:
		return pause(tx, s, fmt.Sprintf("The outcome of a step of run %s is unknown. Check what it did before this runs again.", e.Run.Code))
	case s.Failures >= maxFailures:
		return pause(tx, s, fmt.Sprintf("It has failed %d times in a row.", s.Failures))
	}
	return nil
}

func (e *ending) close(tx *storage.Tx, s *record.Schedule) error {
	f := &e.firing
	f.Closed, s.LastRun = true, e.ID
	if s.Running == tx.Conversation().ID {
		f.Overlapped, s.Skipped = s.Skipped, record.Missed{}
	}
	for _, m := range []record.Missed{f.Missed, f.Overlapped} {
		if m.Count > 0 {
			if err := Change(tx, *s, "", view.Skipped(s.Terms, m)); err != nil {
				return err
			}
		}
	}
	news := e.isNews(tx, s)
	if e.State == record.Done {
		s.Failures, s.LastSuccess = 0, e.Run.Scheduled
	} else if e.By == "" || e.State != record.Stopped {
		s.Failures++
		tell(tx, *s, about(*s, fmt.Sprintf("**failed**, in run `%s`", e.Run.Code), e.Reason))
	}
	var err error
	if f.Terms.Trigger != nil {
		f.Report = e.ActivityCard().ID
	} else if news {
		err = e.report(tx, s)
	}
	run := *e.Run
	run.Firing, e.Run = f, &run
	return cmp.Or(err, tx.SaveRun(e.Task), release(tx, s))
}

func (e *ending) isNews(tx *storage.Tx, s *record.Schedule) bool {
	f := e.firing
	if e.State != record.Done || e.Reason != "" || !tx.Conversation().Hushed || f.Missed.Count+f.Overlapped.Count > 0 {
		return true
	}
	changed := e.result.Digest != s.Result.Digest || s.Failures > 0 // or the last word would be a failure
	return f.Terms.Report == record.ReportAlways || f.Terms.Report == record.ReportOnChange && changed
}

func (e *ending) report(tx *storage.Tx, s *record.Schedule) error {
	f := &e.firing
	if e.Plain() {
		if err := e.absorb(tx, s); err != nil {
			return err
		}
	}
	if e.result.Digest != "" {
		if f.Merged == 0 {
			s.Before = s.Result
		}
		s.Result, f.Diff = e.result, difference(s.Before, e.result)
	}
	main := e.ActivityCard()
	main.Urgent, f.Report = true, main.ID
	if f.Terms.To != "" {
		copied := main
		copied.ID, copied.Away, copied.Warn = main.ID+"-report", record.Away{Channel: f.Terms.To}, e.Actor
		e.show(tx, copied)
		if f.Report = copied.ID; e.Plain() && tx.Conversation().Hushed {
			return nil
		}
	}
	if err := tx.Unhush(); err != nil {
		return err
	}
	e.show(tx, main)
	return nil
}

// show sends a report, and the run's pictures after it.
func (e *ending) show(tx *storage.Tx, report record.Card) {
	tx.Show(report)
	for _, call := range e.calls {
		if artifact.Ref(call.Artifact).Kind() == artifact.Image {
			picture := call.FileCard()
			if picture.Task, picture.Away = e.ID, report.Away; report.Away.Channel != "" {
				picture.ID += "-report"
			}
			tx.Show(picture)
		}
	}
}

// absorb has the report stand for the one before it, if that has still not been posted.
func (e *ending) absorb(tx *storage.Tx, s *record.Schedule) error {
	id := s.LastReport
	if s.LastReport = e.ID; id == "" {
		return nil
	}
	earlier, err := tx.Task(tx.Context(), id)
	if err != nil {
		return err
	}
	before, f := earlier.Run.Firing, &e.firing
	posted, pending, err := tx.Delivered(tx.Context(), id, before.Report)
	if err != nil || posted || !pending {
		return err
	}
	backlog := slices.Concat(before.Backlog, []record.TaskID{id})
	f.Merged, f.Backlog = before.Merged+1, backlog[max(0, len(backlog)-maxBacklog):]
	f.Missed, f.Overlapped = before.Missed.And(f.Missed), before.Overlapped.And(f.Overlapped)
	return nil
}

func difference(before, after record.Result) string {
	if before.Digest == "" || before.Digest == after.Digest {
		return ""
	}
	_, diff, _ := strings.Cut(udiff.Unified("old", "new", before.Text+"\n", after.Text+"\n"), "+++ new\n")
	if len(diff) > maxDiff {
		diff = strings.ToValidUTF8(diff[:maxDiff], "") + "\n…"
	}
	return cmp.Or(strings.TrimRight(diff, "\n"), "The change is in a picture, or past the part that is compared line by line.")
}
