package task

import (
	"cmp"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Decision is a person's answer to a checkpoint, or the lack of one.
type Decision struct {
	State   record.State // Done for yes, or how it came to nothing
	By      record.UserID
	Text    string // a reason
	Answers record.Answers
}

// Settle closes a checkpoint and lets its task go on. The caller has checked
// that the person may decide. Only the first decision counts: any later one gets
// [storage.ErrStale], because two people can press at once.
func Settle(tx *storage.Tx, c record.Checkpoint, d Decision) error {
	if !c.State.Open() {
		return storage.ErrStale
	}
	c.By, c.Reason, c.Answers = d.By, d.Text, d.Answers
	if err := tx.MoveCheckpoint(&c, d.State); err != nil || c.Call == "" || c.Live {
		return err
	}
	call, t, err := callAndTask(tx, c.Call)
	if err != nil {
		return err
	}

	switch {
	case c.Kind == record.AskUnknown && d.State != record.Done:
		_, err = Stop(tx, d.By, "A call's outcome is unknown.", func(root record.Task) bool { return root.ID == t.Root })
		return cmp.Or(err, Dequeue(tx))
	case c.Kind == record.AskUnknown: // the call stays unknown, and is not run again
	case d.State != record.Done:
		err = refuse(tx, t, call, d)
	case c.Kind == record.AskQuestion, c.Kind == record.AskSecret:
		call.Answers = d.Answers
		err = tx.MoveCall(t, &call, record.Ready)
	case c.Releases():
		call.Releases = append(call.Releases, record.Consent{By: d.By, Binding: c.Binding})
		err = tx.MoveCall(t, &call, record.Ready)
	default:
		call.Consent = &record.Consent{By: d.By, Binding: c.Binding, Second: !c.Involves(d.By)}
		err = tx.MoveCall(t, &call, record.Ready)
	}
	if err != nil {
		return err
	}
	return resume(tx, t)
}

// refuse ends a call unapproved, and cancels the later ones of its round, which may count on it.
func refuse(tx *storage.Tx, t record.Task, call record.Call, d Decision) error {
	call.By, call.Reason = d.By, d.Text
	if err := tx.MoveCall(t, &call, d.State); err != nil {
		return err
	}
	calls, err := tx.Calls(tx.Context(), t.ID, 0)
	if err != nil {
		return err
	}
	past := false
	for _, later := range calls {
		if past && later.State == record.Ready {
			later.Reason = "Not run, because the call before it was not approved."
			if err := tx.MoveCall(t, &later, record.Cancelled); err != nil {
				return err
			}
		}
		past = past || later.ID == call.ID
	}
	return nil
}

// Expire settles or reminds of the checkpoints whose time has come, and wakes the tasks whose time has come.
func Expire(tx *storage.Tx) error {
	open, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return err
	}
	for _, c := range open {
		if c.Overdue(tx.Now()) {
			if err := Settle(tx, c, Decision{State: record.Expired}); err != nil {
				return err
			}
			return Expire(tx) // that may have closed others
		}
		if !c.Reminder.IsZero() && !tx.Now().Before(c.Reminder) {
			if err := tx.Remind(c); err != nil {
				return err
			}
		}
	}
	return wake(tx)
}

// Undeliverable fails a checkpoint that nobody could be shown, if it is still open.
func Undeliverable(tx *storage.Tx, id record.CheckpointID, why string) error {
	c, err := tx.Checkpoint(tx.Context(), id)
	if err != nil || !c.State.Open() {
		return err
	}
	return Settle(tx, c, Decision{State: record.Failed, Text: "The request could not be delivered. " + why})
}

// Dismiss ends what a person has under way in a conversation, and what waits for them alone.
func Dismiss(tx *storage.Tx, person, by record.UserID) error {
	const reason = "They have been offboarded."
	if _, err := Stop(tx, by, reason, func(t record.Task) bool { return t.Actor == person }); err != nil {
		return err
	}
	open, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	for _, c := range open {
		if err == nil && (c.Requester == person || c.Asked == person) {
			err = Settle(tx, c, Decision{State: record.Cancelled, By: by, Text: reason})
		}
	}
	return cmp.Or(err, Dequeue(tx))
}
