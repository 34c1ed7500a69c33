package storage

import (
	"context"
	"fmt"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// Tx is a transaction within one conversation.
type Tx struct {
	Reader
	// Cause is the message that the transaction acts on, if any, for the audit log.
	Cause record.MessageID

	ctx          context.Context
	t            *transaction
	store        *Store
	now          time.Time
	conversation record.Conversation
	edited       bool
	changes      Changes
}

// Administer runs fn in a transaction that belongs to a channel but to no conversation. It can show no card.
func (s *Store) Administer(ctx context.Context, channel record.ChannelID, fn func(tx *Tx) error) error {
	return s.db.transact(ctx, func(t *transaction) error {
		return fn(&Tx{
			Reader: Reader{t}, t: t, ctx: context.WithoutCancel(ctx), store: s, conversation: record.Conversation{Channel: channel}, now: time.Now().UTC(),
		})
	})
}

// Context is the context for reads through the transaction. It is never cancelled.
func (tx *Tx) Context() context.Context { return tx.ctx }

// Now is when the transaction began.
func (tx *Tx) Now() time.Time { return tx.now }

// Conversation is the conversation as the transaction has left it so far.
func (tx *Tx) Conversation() record.Conversation { return tx.conversation }

// Edit returns the conversation for changing. It is saved with the transaction.
func (tx *Tx) Edit() *record.Conversation {
	tx.edited = true
	return &tx.conversation
}

func (tx *Tx) exec(text string, args ...any) error {
	_, err := tx.t.exec(tx.ctx, text, args...)
	return err
}

func (tx *Tx) flush() error {
	if tx.edited {
		if err := tx.exec(`UPDATE conversations SET body = $2 WHERE id = $1`, tx.conversation.ID, asJSON{tx.conversation}); err != nil {
			return fmt.Errorf("save the conversation: %w", err)
		}
	}
	return tx.saveCards()
}
