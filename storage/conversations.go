package storage

import (
	"context"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// ConversationAt returns the conversation of a thread.
func (r Reader) ConversationAt(ctx context.Context, channel record.ChannelID, thread record.MessageID) (record.Conversation, error) {
	return one(ctx, r.q, body[record.Conversation], `SELECT body FROM conversations WHERE channel = $1 AND thread = $2`, channel, thread)
}

// Conversations lists the latest thousand of a home that have heard something since the given time, latest first.
func (r Reader) Conversations(ctx context.Context, home record.Home, since time.Time) ([]record.Conversation, error) {
	return all(ctx, r.q, body[record.Conversation], `
		SELECT body FROM conversations WHERE home = $1 AND heard_at >= $2 AND thread IS NOT NULL
		ORDER BY heard_at DESC LIMIT 1000`, home, since.UnixMilli())
}

// SetRoot gives a rootless conversation its thread. If someone has replied there
// already, the thread's events keep going to the conversation that they started.
func (tx *Tx) SetRoot(root record.MessageID) error {
	c := tx.Edit()
	c.Thread = root
	return tx.exec(`
		UPDATE conversations SET thread = $3 WHERE id = $1
		AND NOT EXISTS (SELECT 1 FROM conversations WHERE channel = $2 AND thread = $3)`, c.ID, c.Channel, root)
}

// Say appends to a transcript; see [record.Task.Scope].
func (tx *Tx) Say(scope record.TaskID, m record.Message) error {
	if m.At.IsZero() {
		m.At = tx.now
	}
	c := tx.Edit()
	if c.Said++; m.Summary != nil && scope == "" {
		c.Compacted = m.Summary.Through
	}
	return tx.exec(`INSERT INTO messages (conversation, seq, scope, body) VALUES ($1, $2, $3, $4)`, c.ID, c.Said, scope, asJSON{m})
}

// Messages returns a transcript, leaving out the conversation's first skip messages.
func (r Reader) Messages(ctx context.Context, id record.ConversationID, scope record.TaskID, skip int) ([]record.Message, error) {
	return all(ctx, r.q, func(m *record.Message) []any { return []any{asJSON{m}, &m.Seq} }, `
		SELECT body, seq FROM messages WHERE conversation = $1 AND seq > $2 AND scope = $3 ORDER BY seq`, id, skip, scope)
}

// ConversationOf returns the conversation of a task.
func (r Reader) ConversationOf(ctx context.Context, task record.TaskID) (record.Conversation, error) {
	return one(ctx, r.q, body[record.Conversation], `SELECT c.body FROM tasks t JOIN conversations c ON c.id = t.conversation WHERE t.id = $1`, task)
}
