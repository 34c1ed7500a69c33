package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reprise/reprise/storage/record"
)

// AddCall stores a call in the round in hand of t, giving it its id. It is ready unless it has a state.
func (tx *Tx) AddCall(t record.Task, c *record.Call) error {
	c.ID, c.Task, c.Round, c.State = record.NewID[record.CallID](), t.ID, t.Round, cmp.Or(c.State, record.Ready)
	if err := tx.exec(`
		INSERT INTO calls (id, conversation, root, task, seq, state, body)
		VALUES ($1, $2, $3, $4, (SELECT COALESCE(MAX(seq), 0) + 1 FROM calls WHERE task = $4), $5, $6)`,
		c.ID, tx.conversation.ID, t.Root, t.ID, c.State, asJSON{c}); err != nil {
		return fmt.Errorf("add a call of %s: %w", c.Tool, err)
	}
	tx.Show(t.ActivityCard())
	entry := callEntry(t, *c, "")
	entry.Args = c.Args
	return tx.Audit(entry)
}

// MoveCall saves c, a call of t, in a new state.
func (tx *Tx) MoveCall(t record.Task, c *record.Call, to record.State) error {
	from := c.State
	if c.State = to; from == record.Running && to == record.Stopped {
		tx.changes.Stopped = append(tx.changes.Stopped, c.ID)
	}
	return tx.move(transition{
		`UPDATE calls SET state = $3, body = $4 WHERE id = $1 AND state = $2`,
		string(c.ID), asJSON{c}, callEntry(t, *c, from), t.ActivityCard(),
	})
}

func callEntry(t record.Task, c record.Call, from record.State) record.Entry {
	e := record.Entry{
		Kind: record.EntryCall, Task: t.ID, Root: rootOf(t), Call: c.ID, From: from, To: c.State, Actor: t.Actor, By: c.By,
		Tool: c.Tool, Effect: c.Effect, Output: c.Output, Reason: c.Reason,
	}
	if c.Step != nil {
		e.Step = c.Label
	}
	if c.Consent != nil && c.By == "" {
		e.By, e.Binding = c.Consent.By, c.Consent.Binding
	}
	return e
}

// Call returns a call.
func (r Reader) Call(ctx context.Context, id record.CallID) (record.Call, error) {
	return one(ctx, r.q, body[record.Call], `SELECT body FROM calls WHERE id = $1`, id)
}

// Calls returns a task's calls in order, leaving out the first skip.
func (r Reader) Calls(ctx context.Context, id record.TaskID, skip int) ([]record.Call, error) {
	return all(ctx, r.q, body[record.Call], `SELECT body FROM calls WHERE task = $1 AND seq > $2 ORDER BY seq`, id, skip)
}

// TreeCalls returns the calls of a whole tree of tasks, oldest first.
func (r Reader) TreeCalls(ctx context.Context, id record.ConversationID, root record.TaskID) ([]record.Call, error) {
	return all(ctx, r.q, body[record.Call], `SELECT body FROM calls WHERE conversation = $1 AND root = $2 ORDER BY id`, id, root)
}

// CountCalls counts the calls of a whole tree of tasks.
func (r Reader) CountCalls(ctx context.Context, id record.ConversationID, root record.TaskID) (int, error) {
	return one(ctx, r.q, value[int], `SELECT COUNT(*) FROM calls WHERE conversation = $1 AND root = $2`, id, root)
}

// AddOutput stores an output under its digest. Equal outputs are stored once.
func (tx *Tx) AddOutput(o record.Output) (record.Digest, error) {
	digest := record.DigestOf(o.Fields)
	if err := tx.KeepOutput(digest, tx.now); err != nil { // first, so that retention cannot remove an equal one in between
		return digest, err
	}
	return digest, tx.exec(`INSERT INTO outputs (digest, excerpt, fields, used) VALUES ($1, $2, $3, $4) ON CONFLICT (digest) DO NOTHING`,
		digest, append([]byte{}, o.Excerpt...), []byte(o.Fields), dayEnd(tx.now))
}

// Output returns the whole of an output, or [ErrNotFound] if retention has removed it.
func (r Reader) Output(ctx context.Context, digest record.Digest) (json.RawMessage, error) {
	return one(ctx, r.q, value[[]byte], `SELECT fields FROM outputs WHERE digest = $1`, digest)
}

// Excerpt returns [record.Output.Excerpt], or says that the output was removed.
func (r Reader) Excerpt(ctx context.Context, digest record.Digest) (string, error) {
	text, err := one(ctx, r.q, value[string], `SELECT excerpt FROM outputs WHERE digest = $1`, digest)
	if errors.Is(err, ErrNotFound) {
		return record.OutputRemoved, nil
	}
	return text, err
}

// CallByTag returns the latest of a conversation's calls that has a tag.
func (r Reader) CallByTag(ctx context.Context, id record.ConversationID, tag string) (record.Call, error) {
	return one(ctx, r.q, body[record.Call], `
		SELECT body FROM calls WHERE conversation = $1 AND SUBSTR(id, LENGTH(id) - 5) = $2 ORDER BY id DESC LIMIT 1`, id, strings.TrimPrefix(tag, "#"))
}
