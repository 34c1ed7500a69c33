package schedule

import (
	"fmt"
	"time"

	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxFailures is how many failures in a row pause a schedule.
const maxFailures = 3

// Change audits what has happened to a schedule.
func Change(tx *storage.Tx, s record.Schedule, by record.UserID, what string) error {
	return tx.Audit(record.Entry{
		Kind: record.EntrySchedule, Checkpoint: s.Offer, Actor: s.Owner, By: by, Reason: fmt.Sprintf("%s %s of %s: %s", s.Noun(), s.Code, s.Title, what),
	})
}

// Pause stops a schedule firing, and says why when it is listed.
func Pause(tx *storage.Tx, s *record.Schedule, by record.UserID, why string) error {
	s.Paused, s.Next = why, time.Time{}
	return Change(tx, *s, by, "paused. "+why)
}

// post shows a notice in the schedule's channel.
func post(tx *storage.Tx, notice record.Notice) error {
	if err := tx.Unhush(); err != nil {
		return err
	}
	c := tx.Conversation()
	tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Notice: notice, Opens: c.Rootless() && c.Said == 0})
	return nil
}

// tell sends the owner a notice in private, unless that is where the channel's went.
func tell(tx *storage.Tx, s record.Schedule, notice record.Notice) {
	if !s.Direct && s.Owner != "" {
		notice.Markdown += " It is in " + view.Span(s.Channel.Local()) + "."
		notice.Actions = nil // they work only there
		tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Notice: notice, Away: record.Away{Person: s.Owner}})
	}
}

func about(s record.Schedule, what, detail string) record.Notice {
	return record.Notice{Markdown: fmt.Sprintf("The %s `%s` of %s %s.", s.Noun(), s.Code, view.Span(s.Title), what), Detail: detail}
}

func pause(tx *storage.Tx, s *record.Schedule, why string) error {
	notice := about(*s, "is **paused**", why)
	notice.Actions = []record.Action{{Label: "Resume", Command: "schedules", Text: "resume " + string(s.Code)}}
	if err := post(tx, notice); err != nil {
		return err
	}
	tell(tx, *s, notice)
	return Pause(tx, s, "", why)
}

// failed counts a failure that has no run to show it.
func failed(tx *storage.Tx, s *record.Schedule, why string) error {
	if s.Failures++; s.Failures >= maxFailures {
		return pause(tx, s, fmt.Sprintf("%s That is %d failures in a row.", why, s.Failures))
	}
	notice := about(*s, "**failed**", why)
	if err := post(tx, notice); err != nil {
		return err
	}
	tell(tx, *s, notice)
	return Change(tx, *s, "", why)
}

func skipped(tx *storage.Tx, s record.Schedule, m record.Missed, why string) error {
	what := view.Skipped(s.Terms, m) + " " + why
	if err := post(tx, about(s, "did not run", what)); err != nil {
		return err
	}
	return Change(tx, s, "", what)
}

// Announce tells a schedule's channel and owner that it is paused, from a conversation that may be elsewhere.
func Announce(tx *storage.Tx, s record.Schedule) {
	if s.Channel.Platform() != tx.Conversation().Channel.Platform() {
		return // its list says so
	}
	notice := about(s, "is **paused**", s.Paused)
	tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Notice: notice, Away: record.Away{Channel: s.Channel}})
	tell(tx, s, notice)
}
