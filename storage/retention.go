package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// pruneBatch bounds one transaction, for which other writers wait on SQLite.
const pruneBatch = 200

// idAt sorts after the ids that were made before a time, and before the others.
func idAt(t time.Time) string {
	ms := max(t.UnixMilli(), 0)
	return fmt.Sprintf("%08x-%04x", ms>>16, ms&0xffff)
}

// pages calls each with every id that a query gives. It takes the last id as $1, and gives the next ones in order.
func pages[ID ~string](ctx context.Context, q querier, after ID, each func(ID) error, text string, args ...any) error {
	for {
		ids, err := all(ctx, q, value[ID], fmt.Sprint(text, " ORDER BY id LIMIT ", pruneBatch), append([]any{after}, args...)...)
		if err != nil || len(ids) == 0 {
			return err
		}
		for _, after = range ids {
			if err := each(after); err != nil {
				return err
			}
		}
	}
}

// KeepOutput counts an output as used at a time. It writes once a day, so calls with equal outputs do not wait for each other.
func (tx *Tx) KeepOutput(digest record.Digest, at time.Time) error {
	return tx.exec(`UPDATE outputs SET used = $2 WHERE digest = $1 AND used < $2`, digest, dayEnd(at))
}

func dayEnd(t time.Time) int64 { return t.Truncate(24 * time.Hour).Add(24 * time.Hour).UnixMilli() }

// AddDefinition stores a tool's definition that a plan pins, under its digest and for good.
func (tx *Tx) AddDefinition(definition []byte) error {
	return tx.exec(`
		INSERT INTO outputs (digest, excerpt, fields) VALUES ($1, $2, $3) ON CONFLICT (digest) DO NOTHING`,
		record.DigestOf(definition), []byte{}, definition)
}

// EachOpenTask calls each with every running or waiting task.
func (r Reader) EachOpenTask(ctx context.Context, each func(record.Conversation, record.Task) error) error {
	return pages(ctx, r.q, "", func(id record.TaskID) error {
		t, err := r.Task(ctx, id)
		c, unplaced := r.ConversationOf(ctx, id)
		if err := cmp.Or(err, unplaced); err != nil {
			return err
		}
		return each(c, t)
	}, `SELECT id FROM tasks WHERE id > $1 AND state IN ('running', 'waiting')`)
}

// RemoveOutputs deletes the outputs that were last used before a time, and what ended tasks show of theirs.
// Calls and audit entries go on naming them by digest.
func (s *Store) RemoveOutputs(ctx context.Context, before time.Time) (removed int, err error) {
	for n := pruneBatch; n == pruneBatch; removed += n {
		if err := s.Administer(ctx, "", func(tx *Tx) error {
			gone, err := all(tx.ctx, tx.t, value[int], `
				DELETE FROM outputs WHERE used < $1 AND digest IN (SELECT digest FROM outputs WHERE used < $1 LIMIT $2) RETURNING 1`,
				before.UnixMilli(), pruneBatch)
			n = len(gone)
			return err
		}); err != nil {
			return removed, fmt.Errorf("remove outputs: %w", err)
		}
	}
	return removed, s.removeGlimpses(ctx, before)
}

// removeGlimpses goes on from the last task before which none shows any output.
func (s *Store) removeGlimpses(ctx context.Context, before time.Time) error {
	const setting = "outputs removed through"
	through, err := one(ctx, s.q, value[record.TaskID], `SELECT value FROM settings WHERE name = $1`, setting)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	unbroken := true
	return pages(ctx, s.q, through, func(id record.TaskID) error {
		return s.Administer(ctx, "", func(tx *Tx) error {
			t, err := one(tx.ctx, tx.t, body[record.Task], `SELECT body FROM tasks WHERE id = $1`+s.db.forUpdate(), id)
			if err != nil || t.State.Open() || !t.Ended.Before(before) {
				unbroken = false
				return err
			}
			if err = tx.removeGlimpses(t); err == nil && unbroken {
				_, err = tx.Remember(setting, string(id))
			}
			return err
		})
	}, `SELECT id FROM tasks WHERE id > $1 AND id < $2`, idAt(before))
}

func (tx *Tx) removeGlimpses(t record.Task) error {
	calls, err := tx.Calls(tx.ctx, t.ID, 0)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if call.Output == "" || call.Gist == record.OutputRemoved {
			continue
		}
		call.Gist, call.Diff = record.OutputRemoved, ""
		if err := tx.exec(`UPDATE calls SET body = $2 WHERE id = $1`, call.ID, asJSON{call}); err != nil {
			return err
		}
	}
	run, changed := t.Run, false
	if run != nil && run.Report != nil && len(run.Report.Values) > 0 {
		run.Report, changed = &record.Report{Texts: []string{record.OutputRemoved}}, true
	}
	if run != nil && run.Firing != nil && run.Firing.Diff != "" {
		run.Firing.Diff, changed = "", true
	}
	if !changed {
		return nil
	}
	return tx.SaveRun(t)
}

// resting holds for a conversation that no process works on, and in which no task is open.
const resting = ` holder IS NULL AND NOT EXISTS (SELECT 1 FROM tasks WHERE conversation = conversations.id AND state IN ('running', 'waiting'))`

// RemoveMessages deletes what was said before a time, in the conversations that are at rest.
func (s *Store) RemoveMessages(ctx context.Context, before time.Time) (removed int, err error) {
	err = pages(ctx, s.q, "", func(id record.ConversationID) error {
		for n := pruneBatch; n == pruneBatch; removed += n {
			n = 0
			if err := s.Administer(ctx, "", func(tx *Tx) error {
				// The row's lock keeps any process from taking the conversation meanwhile.
				idle, err := all(tx.ctx, tx.t, value[int], `SELECT 1 FROM conversations WHERE id = $1 AND`+resting+s.db.forUpdate(), id)
				if len(idle) == 0 {
					return err
				}
				return tx.within(id, func(tx *Tx) (err error) {
					if n, err = tx.removeMessages(before); err != nil || n == pruneBatch {
						return err
					}
					return tx.removeCopies(before)
				})
			}); err != nil {
				return fmt.Errorf("remove the messages of conversation %s: %w", id, err)
			}
		}
		return nil
	}, `SELECT id FROM conversations WHERE id > $1 AND id < $2 AND`+resting+` AND (
		EXISTS (SELECT 1 FROM messages WHERE conversation = conversations.id) OR
		EXISTS (SELECT 1 FROM inbox WHERE conversation = conversations.id AND body <> '{}') OR
		EXISTS (SELECT 1 FROM cards WHERE conversation = conversations.id AND `+fixedText+`))`, idAt(before))
	return removed, err
}

func (tx *Tx) removeMessages(before time.Time) (int, error) {
	old, err := all(tx.ctx, tx.t, func(m *record.Message) []any { return []any{asJSON{m}, &m.Seq} },
		`SELECT body, seq FROM messages WHERE conversation = $1 ORDER BY seq LIMIT $2`, tx.conversation.ID, pruneBatch)
	if kept := slices.IndexFunc(old, func(m record.Message) bool { return !m.At.Before(before) }); kept >= 0 {
		old = old[:kept]
	}
	if len(old) == 0 {
		return 0, err
	}
	c := tx.Edit()
	c.Removed = old[len(old)-1].Seq
	return len(old), tx.exec(`DELETE FROM messages WHERE conversation = $1 AND seq <= $2`, c.ID, c.Removed)
}

// fixedText holds for the cards that store their content. None is rendered again once it has been sent.
const fixedText = `(body LIKE '%"kind":"notice"%' OR body LIKE '%"kind":"root"%')`

// removeCopies removes people's words from where else they are kept.
func (tx *Tx) removeCopies(before time.Time) error {
	c := tx.conversation
	queued, err := all(tx.ctx, tx.t, body[record.Task], `
		SELECT body FROM tasks WHERE conversation = $1 AND id < $2 AND body LIKE '%"queued":{%'`, c.ID, idAt(before))
	for _, t := range queued {
		if t.Queued != nil && t.Queued.Text != "" {
			t.Queued.Text = ""
			err = cmp.Or(err, tx.exec(updateTask, t.ID, t.State, t.State, asJSON{t}))
		}
	}
	return cmp.Or(err,
		// An item that has been routed is never read again. Its key stays, in case the event comes twice.
		tx.exec(`UPDATE inbox SET body = '{}' WHERE conversation = $1 AND seq <= $2 AND body <> '{}'`, c.ID, c.Routed),
		tx.exec(`DELETE FROM cards WHERE conversation = $1 AND created < $2 AND `+fixedText, c.ID, before.UnixMicro()))
}
