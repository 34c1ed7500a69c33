package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

var scheduleVerbs = []string{"list", "pause", "resume", "run", "stop", "update", "delete"}

const schedulesUsage = "`!schedules pause CODE`, or `resume`, `run`, `stop`, `update` or `delete`, acts on one."

func (r *Request) schedules(ctx context.Context, text string) (Effect, error) {
	verb, rest := cutChoice(text)
	if verb == "" || verb == "list" {
		return r.listSchedules(ctx)
	}
	typed, rest := cutCode(withoutNow(rest))
	s, err := r.Rows.ScheduleByCode(ctx, r.Event.Channel, typed)
	switch {
	case !slices.Contains(scheduleVerbs, verb):
		return nil, r.misused(verb, scheduleVerbs...)
	case errors.Is(err, storage.ErrNotFound):
		return nil, mistake("Give the code of one of this channel's schedules. `!schedules` lists them.", nil)
	case err != nil:
		return nil, err
	case verb != "update" && bare(withoutNow(rest)) != "": // "until Monday", or a second code, would be lost
		return nil, r.misused(rest)
	case verb == "update":
		return r.updateSchedule(ctx, s, true, rest)
	case verb == "resume" && s.Signature == "":
		return r.updateSchedule(ctx, s, false, "")
	case verb != "pause" && verb != "stop" && r.Event.Author != s.Owner && r.Standing.Role < record.Approver:
		return r.refuse("", r.needs(record.Approver, verb+" someone else's "+s.Noun())), nil
	case verb == "resume":
		if why, err := r.Schedules.Obstacle(ctx, s); err != nil || why != "" {
			return nil, cmp.Or(err, mistake("It could not run, so it stays as it is. Mend this, or have it signed afresh with "+view.Span("!schedules update "+s.Code)+":", errors.New(why)))
		}
	}
	return r.actOn(s, verb), nil
}

// withoutNow drops the "now" of "run now CODE" and "pause CODE now".
func withoutNow(text string) string {
	if word, rest := cutChoice(text); word == "now" {
		return rest
	}
	return text
}

// actOn carries out a verb that the author may use.
func (r *Request) actOn(s record.Schedule, verb string) Effect {
	return func(tx *storage.Tx) error {
		if verb == "stop" && s.Running != "" { // a run locks its conversation and then its schedule, so this must too
			if err := tx.Cue(s.Running, record.Cue{Halt: r.Event.Author}); err != nil {
				return err
			}
		}
		held, err := tx.HoldSchedule(s.ID)
		if err != nil {
			return err
		} else if verb == "stop" && held.Running != s.Running {
			return storage.ErrStale
		}
		s := held
		said, err := r.manage(tx, &s, verb)
		announce(tx, fmt.Sprintf("The %s %s of %s %s", s.Noun(), view.Span(s.Code), view.Span(s.Title), said))
		if verb == "delete" {
			return cmp.Or(err, tx.DeleteSchedule(s.ID))
		}
		return cmp.Or(err, tx.SaveSchedule(s))
	}
}

// manage does what a verb says, and returns the end of the sentence that reports it.
func (r *Request) manage(tx *storage.Tx, s *record.Schedule, verb string) (string, error) {
	by := r.Event.Author
	switch {
	case verb == "pause":
		return "is paused. " + view.Span("!schedules resume "+s.Code) + " undoes that.", schedule.Pause(tx, s, by, cmp.Or(s.Paused, "Paused by "+cmp.Or(r.Name, by.Local())+"."))
	case verb == "delete":
		said := "deleted." + schedule.Abandoned(*s)
		return "is " + said, schedule.Change(tx, *s, by, said)
	case verb == "resume" && s.Paused == "":
		return "is not paused." + nextRun(*s), nil
	case verb == "resume":
		if s.Next = s.When.Next(tx.Now()); s.Next.IsZero() && s.Trigger == nil {
			return "has no time left to run at. " + view.Span("!schedules run "+s.Code) + " runs it now.", nil
		}
		s.Paused, s.Failures = "", 0
		return "is on again." + nextRun(*s), schedule.Change(tx, *s, by, "resumed.")
	case s.Trigger != nil:
		return "runs only on an alert, in whose thread its run can be stopped.", nil
	case verb == "run":
		return "runs now, with its owner's rights.", cmp.Or(schedule.RunNow(tx, *s, by), schedule.Change(tx, *s, by, "run now."))
	case s.Running == "":
		return "has no run under way.", nil
	}
	return "is having its run stopped.", nil
}

func (r *Request) listSchedules(ctx context.Context) (Effect, error) {
	all, err := r.Rows.Schedules(ctx, r.Event.Channel)
	if len(all) == 0 {
		return r.reply("This channel has no schedules. "+scheduleUsage, ""), err
	}
	rows := [][]string{{"Code", "Plan", "When", "Next", "Owner", "Last run"}}
	for _, s := range all {
		last, err := r.lastRun(ctx, s)
		if err != nil {
			return nil, err
		}
		next := ""
		if s.Paused != "" {
			next = "paused: " + s.Paused
		} else if !s.Next.IsZero() {
			next = s.Local(s.Next)
		}
		rows = append(rows, []string{string(s.Code), s.Title, s.Words(), next, r.name(ctx, s.Owner), last})
	}
	return r.present(record.Notice{Markdown: schedulesUsage, Table: rows}), nil
}

// lastRun says how a schedule's latest run went, and apart from that whether anyone has been told.
func (r *Request) lastRun(ctx context.Context, s record.Schedule) (string, error) {
	if waiting := len(s.Queued); waiting > 0 {
		return fmt.Sprintf("under way, %d waiting", waiting), nil
	} else if s.Running != "" {
		return "under way", nil
	} else if s.LastRun == "" {
		return "", nil
	}
	t, err := r.Rows.Task(ctx, s.LastRun)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("%s %s", t.Run.Code, t.State)
	if t.Run.Firing.Report == "" {
		return text + ", nothing to report", nil
	}
	switch posted, pending, err := r.Rows.Delivered(ctx, t.ID, t.Run.Firing.Report); {
	case pending:
		return text + ", report not delivered yet", err
	case !posted:
		return text + ", report refused", err
	default:
		return text + ", reported", err
	}
}

// handOver pauses a person's schedules until whoever takes them has them signed again.
func handOver(tx *storage.Tx, person, heir, by record.UserID) error {
	owned, err := tx.SchedulesOf(tx.Context(), person)
	if err != nil {
		return err
	}
	for _, s := range owned {
		if s, err = tx.HoldSchedule(s.ID); err != nil {
			return err
		}
		s.Owner, s.Signature = heir, ""
		why := fmt.Sprintf("Its owner was offboarded. Whoever takes it over sends: !schedules resume %s", s.Code)
		if err := cmp.Or(schedule.Pause(tx, &s, by, why), tx.SaveSchedule(s)); err != nil {
			return err
		}
		schedule.Announce(tx, s)
	}
	return nil
}
