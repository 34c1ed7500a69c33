package storage

import (
	"context"
	"fmt"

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
		if err := tx.WakeAt(c.Expires); err != nil {
			return err
		}
	}
	card := c.Card()
	card.Urgent = true
	tx.Show(card)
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
	return tx.move(transition{
		`UPDATE checkpoints SET state = $3, body = $4 WHERE id = $1 AND state = $2`,
		string(c.ID), asJSON{c}, checkpointEntry(*c, from), c.Card(),
	})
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
