package storage

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// AddCheckpoint stores a waiting checkpoint, giving it its id and code. If it
// expires, its conversation is woken then.
func (tx *Tx) AddCheckpoint(c *record.Checkpoint) error {
	c.ID, c.State = record.NewID[record.CheckpointID](), record.Waiting
	for added := false; !added; {
		c.Code = record.NewCode()
		var err error
		added, err = tx.t.exec(tx.ctx, `
			INSERT INTO checkpoints (id, conversation, channel, code, kind, state, body) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (channel, code) DO NOTHING`,
			c.ID, tx.conversation.ID, tx.conversation.Channel, c.Code, c.Kind, c.State, asJSON{c})
		if err != nil {
			return fmt.Errorf("add a checkpoint: %w", err)
		}
	}
	if !c.Expires.IsZero() {
		if err := tx.WakeAt(cmp.Or(c.Reminder, c.Expires)); err != nil {
			return err
		}
	}
	if c.Kind.HoldsTask() {
		if err := tx.Unhush(); err != nil {
			return err
		}
	}
	for _, card := range c.Cards() {
		card.Urgent = true
		tx.Show(card)
	}
	entry := checkpointEntry(*c, "")
	if c.Offer != nil {
		entry.Args = c.Offer.Inputs
	}
	return tx.Audit(entry)
}

// MoveCheckpoint saves c in a new state.
func (tx *Tx) MoveCheckpoint(c *record.Checkpoint, to record.State) error {
	from := c.State
	c.State = to
	for _, card := range c.Cards() {
		card.Urgent = card.Kind == record.CardSecret // or its reader would not know to stop typing secrets
		tx.Show(card)
	}
	return tx.move(transition{updateCheckpoint, string(c.ID), asJSON{c}, checkpointEntry(*c, from), c.Card()})
}

const updateCheckpoint = `UPDATE checkpoints SET state = $3, body = $4 WHERE id = $1 AND state = $2`

// Remind sends a checkpoint's one reminder.
func (tx *Tx) Remind(c record.Checkpoint) error {
	c.Reminder = time.Time{}
	tx.Show(record.Card{ID: record.CardID(c.ID + "-reminder"), Kind: record.CardReminder, Checkpoint: c.ID, Urgent: true})
	if err := tx.exec(updateCheckpoint, c.ID, c.State, c.State, asJSON{c}); err != nil {
		return err
	}
	return tx.WakeAt(c.Expires)
}

// Mirror lets a checkpoint's code be used in another channel.
func (tx *Tx) Mirror(channel record.ChannelID, code record.Code) error {
	return tx.exec(`INSERT INTO mirrors (channel, code, conversation) VALUES ($1, $2, $3) ON CONFLICT (channel, code) DO UPDATE SET conversation = $3`,
		channel, code, tx.conversation.ID)
}

// Waiting is an open checkpoint, and where it is.
type Waiting struct {
	record.Checkpoint
	In record.Conversation
}

// Waiting lists the open checkpoints of one kind, in every conversation.
func (r Reader) Waiting(ctx context.Context, kind record.CheckpointKind) ([]Waiting, error) {
	return all(ctx, r.q, func(w *Waiting) []any { return []any{asJSON{&w.Checkpoint}, asJSON{&w.In}} }, `
		SELECT k.body, c.body FROM checkpoints k JOIN conversations c ON c.id = k.conversation
		WHERE k.state = 'waiting' AND k.kind = $1 ORDER BY k.id`, kind)
}

func checkpointEntry(c record.Checkpoint, from record.State) record.Entry {
	e := record.Entry{
		Kind: record.EntryCheckpoint, Checkpoint: c.ID, Task: c.Task, Call: c.Call, From: from, To: c.State,
		Actor: c.Requester, By: c.By, Binding: c.Binding, Reason: c.Reason,
	}
	if c.Offer != nil {
		e.Plan = c.Offer.Plan
	}
	return e
}

// Checkpoint returns a checkpoint.
func (r Reader) Checkpoint(ctx context.Context, id record.CheckpointID) (record.Checkpoint, error) {
	return one(ctx, r.q, body[record.Checkpoint], `SELECT body FROM checkpoints WHERE id = $1`, id)
}

// CheckpointByCode returns one of c's own checkpoints or, if c has no id, any of its channel's.
func (r Reader) CheckpointByCode(ctx context.Context, c record.Conversation, code record.Code) (record.Checkpoint, error) {
	return one(ctx, r.q, body[record.Checkpoint], `
		SELECT body FROM checkpoints WHERE channel = $1 AND code = $2 AND (conversation = $3 OR $3 = '')`, c.Channel, code, c.ID)
}

// OpenCheckpoints returns what waits for a person in a conversation, oldest first.
func (r Reader) OpenCheckpoints(ctx context.Context, id record.ConversationID) ([]record.Checkpoint, error) {
	return all(ctx, r.q, body[record.Checkpoint], `SELECT body FROM checkpoints WHERE conversation = $1 AND state = 'waiting' ORDER BY id`, id)
}

// Offers returns the checkpoints at which a conversation was offered plans, latest first.
func (r Reader) Offers(ctx context.Context, id record.ConversationID) ([]record.Checkpoint, error) {
	return all(ctx, r.q, body[record.Checkpoint], `
		SELECT body FROM checkpoints WHERE conversation = $1 AND kind = $2 ORDER BY id DESC`, id, record.AskSignature)
}
