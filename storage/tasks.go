package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/storage/record"
)

const updateTask = `UPDATE tasks SET state = $3, body = $4 WHERE id = $1 AND state = $2`

// AddTask stores a new task, giving it its id. It is running unless it is queued.
func (tx *Tx) AddTask(t *record.Task) error {
	t.ID = record.NewID[record.TaskID]()
	t.Root, t.Round, t.Since, t.State = cmp.Or(t.Root, t.ID), 1, tx.conversation.Said, record.Running
	t.Started = tx.now
	if t.Queued != nil {
		t.State = record.Waiting
	}
	if err := tx.exec(`INSERT INTO tasks (id, conversation, state, body) VALUES ($1, $2, $3, $4)`,
		t.ID, tx.conversation.ID, t.State, asJSON{t}); err != nil {
		return fmt.Errorf("add a task: %w", err)
	}
	if t.Run != nil {
		if err := tx.addRun(*t); err != nil {
			return err
		}
	}
	tx.Attend(*t)
	tx.Show(t.ActivityCard())
	return tx.Audit(taskEntry(*t, ""))
}

// MoveTask saves t in a new state.
func (tx *Tx) MoveTask(t *record.Task, to record.State) error {
	from := t.State
	if t.State = to; !to.Open() {
		t.Ended = tx.now
	}
	if t.Run != nil && !to.Open() {
		if err := tx.endRun(*t); err != nil {
			return err
		}
	}
	if t.Run != nil && t.Run.Firing != nil && to != record.Running {
		if err := tx.Cue(tx.conversation.ID, record.Cue{Moved: t.ID}); err != nil {
			return err
		}
	}
	tx.Attend(*t)
	if !to.Open() && t.Parent == "" {
		end := t.SpeechCard()
		end.Urgent = true
		tx.Show(end)
	}
	return tx.move(transition{updateTask, string(t.ID), asJSON{t}, taskEntry(*t, from), t.ActivityCard()})
}

// NextRound ends the round in hand of a running task.
func (tx *Tx) NextRound(t *record.Task) error {
	tx.Show(t.SpeechCard())
	t.Round++
	return tx.SaveTask(*t)
}

// SaveTask saves a running task whose state has not changed.
func (tx *Tx) SaveTask(t record.Task) error {
	saved, err := tx.t.exec(tx.ctx, updateTask, t.ID, record.Running, record.Running, asJSON{t})
	if err == nil && !saved {
		return ErrStale
	}
	return err
}

// Attend has t advanced after the commit if it is running, or cancelled if it has ended.
func (tx *Tx) Attend(t record.Task) {
	switch {
	case t.State == record.Running:
		tx.changes.Started = append(tx.changes.Started, t)
	case !t.State.Open():
		tx.changes.Ended = append(tx.changes.Ended, t.ID)
	}
}

func taskEntry(t record.Task, from record.State) record.Entry {
	return record.Entry{
		Kind: record.EntryTask, Task: t.ID, Root: rootOf(t), Call: t.Parent, Checkpoint: t.Signature, From: from, To: t.State,
		Actor: t.Actor, By: t.By, Mode: t.Mode, Level: t.Level, Reason: t.Reason,
	}
}

// rootOf is the root of a subagent, and otherwise empty.
func rootOf(t record.Task) record.TaskID {
	if t.Parent == "" {
		return ""
	}
	return t.Root
}

// Task returns a task.
func (r Reader) Task(ctx context.Context, id record.TaskID) (record.Task, error) {
	return one(ctx, r.q, body[record.Task], `SELECT body FROM tasks WHERE id = $1`, id)
}

// Tasks returns a conversation's tasks, oldest first.
func (r Reader) Tasks(ctx context.Context, id record.ConversationID) ([]record.Task, error) {
	return all(ctx, r.q, body[record.Task], `SELECT body FROM tasks WHERE conversation = $1 ORDER BY id`, id)
}

// Subagents returns those under a root, oldest first.
func (r Reader) Subagents(ctx context.Context, id record.ConversationID, root record.TaskID) ([]record.Task, error) {
	later, err := all(ctx, r.q, body[record.Task], `SELECT body FROM tasks WHERE conversation = $1 AND id > $2 ORDER BY id`, id, root)
	return slices.DeleteFunc(later, func(t record.Task) bool { return t.Root != root }), err
}

// TaskByTag returns the latest of a conversation's tasks that has a tag or, with no tag, that has made a call.
func (r Reader) TaskByTag(ctx context.Context, id record.ConversationID, tag string) (record.Task, error) {
	if tag == "" {
		return one(ctx, r.q, body[record.Task], `SELECT body FROM tasks WHERE id = (SELECT MAX(root) FROM calls WHERE conversation = $1)`, id)
	}
	return one(ctx, r.q, body[record.Task], `
		SELECT body FROM tasks WHERE conversation = $1 AND SUBSTR(id, LENGTH(id) - 5) = $2 ORDER BY id DESC LIMIT 1`, id, strings.TrimPrefix(tag, "#"))
}

// OpenTasks returns a conversation's running and waiting tasks, oldest first.
func (r Reader) OpenTasks(ctx context.Context, id record.ConversationID) ([]record.Task, error) {
	return all(ctx, r.q, body[record.Task], `
		SELECT body FROM tasks WHERE conversation = $1 AND state IN ('running', 'waiting') ORDER BY id`, id)
}

// Involving lists the conversations in which a person has an open task or card.
func (r Reader) Involving(ctx context.Context, user record.UserID) ([]record.ConversationID, error) {
	quoted, _ := json.Marshal(user) // a string always encodes
	return all(ctx, r.q, value[record.ConversationID], `
		SELECT conversation FROM tasks WHERE state IN ('running', 'waiting') AND REPLACE(body, $1, '') <> body
		UNION SELECT conversation FROM checkpoints WHERE state = 'waiting' AND REPLACE(body, $1, '') <> body`, string(quoted))
}
