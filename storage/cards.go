package storage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// Show gives a card a new revision when the transaction commits, adding it if it is new.
func (tx *Tx) Show(card record.Card) {
	cards := tx.changes.Cards
	if i := slices.IndexFunc(cards, func(c record.Card) bool { return c.ID == card.ID }); i >= 0 {
		cards[i].Urgent = cards[i].Urgent || card.Urgent
		return
	}
	tx.changes.Cards = append(tx.changes.Cards, card)
}

// Unhush lets a conversation be seen, with its run's card as the root of its thread.
func (tx *Tx) Unhush() error {
	if !tx.conversation.Hushed {
		return nil
	}
	tx.Edit().Hushed = false
	tasks, err := tx.Tasks(tx.ctx, tx.conversation.ID)
	if len(tasks) == 0 {
		return err
	}
	run := tasks[0]
	root := run.ActivityCard()
	root.Urgent, root.Opens, root.Warn = true, true, run.Actor
	tx.changes.Cards = append([]record.Card{root}, slices.DeleteFunc(tx.changes.Cards, func(c record.Card) bool { return c.ID == root.ID })...)
	return nil
}

// Delivered reports whether a card has a message, and whether a later revision is still to be sent.
func (r Reader) Delivered(ctx context.Context, task record.TaskID, id record.CardID) (posted, pending bool, err error) {
	state, err := one(ctx, r.q, func(s *[2]bool) []any { return []any{&s[0], &s[1]} }, `
		SELECT c.messages NOT IN ('[]', 'null'), c.revision > c.delivered FROM tasks t JOIN cards c ON c.conversation = t.conversation
		WHERE t.id = $1 AND c.id = $2`, task, id)
	return state[0], state[1], err
}

func (tx *Tx) saveCards() error {
	if tx.conversation.Hushed {
		tx.changes.Cards = slices.DeleteFunc(tx.changes.Cards, func(c record.Card) bool { return c.Away == record.Away{} })
	}
	for i, card := range tx.changes.Cards {
		// A card stays urgent until that revision has been delivered.
		saved, err := one(tx.ctx, tx.t, cardColumns, `
			INSERT INTO cards (conversation, id, created, revision, delivered, urgent, messages, body)
			VALUES ($1, $2, $3, 1, 0, $4, '[]', $5)
			ON CONFLICT (conversation, id) DO UPDATE
			SET revision = cards.revision + 1, urgent = $4 OR (cards.urgent AND cards.revision > cards.delivered)
			RETURNING body, created, revision, urgent, messages`,
			tx.conversation.ID, card.ID, tx.now.UnixMicro()+int64(i), card.Urgent, asJSON{card})
		if err != nil {
			return fmt.Errorf("save card %s: %w", card.ID, err)
		}
		tx.changes.Cards[i] = saved
	}
	return nil
}

// Posted records the messages of a card, and that they show the given revision.
// The card need not be stored yet: text can stream before its round commits.
func (tx *Tx) Posted(card record.Card, revision int) error {
	return tx.exec(`
		INSERT INTO cards (conversation, id, created, revision, delivered, urgent, messages, body)
		VALUES ($1, $2, $3, 0, $4, FALSE, $5, $6)
		ON CONFLICT (conversation, id) DO UPDATE SET delivered = $4, messages = $5`,
		tx.conversation.ID, card.ID, card.Created.UnixMicro(), revision, asJSON{card.Messages}, asJSON{card})
}

// Card returns a card.
func (r Reader) Card(ctx context.Context, conversation record.ConversationID, id record.CardID) (record.Card, error) {
	return one(ctx, r.q, cardColumns, `
		SELECT body, created, revision, urgent, messages FROM cards WHERE conversation = $1 AND id = $2`, conversation, id)
}

// Undelivered returns the cards whose messages are out of date.
func (r Reader) Undelivered(ctx context.Context, id record.ConversationID) ([]record.Card, error) {
	return all(ctx, r.q, cardColumns, `
		SELECT body, created, revision, urgent, messages FROM cards WHERE conversation = $1 AND revision > delivered`, id)
}

// Notices returns the fixed texts that a conversation was shown, oldest first.
func (r Reader) Notices(ctx context.Context, id record.ConversationID) (notices []record.Notice, err error) {
	cards, err := all(ctx, r.q, body[record.Card], `SELECT body FROM cards WHERE conversation = $1 ORDER BY created`, id)
	for _, card := range cards {
		if card.Kind == record.CardNotice {
			notices = append(notices, card.Notice)
		}
	}
	return notices, err
}

func cardColumns(c *record.Card) []any {
	return []any{asJSON{c}, micros{&c.Created}, &c.Revision, &c.Urgent, asJSON{&c.Messages}}
}

// micros reads a time from a BIGINT column.
type micros struct{ t *time.Time }

func (m micros) Scan(src any) error {
	if src == nil {
		return nil
	}
	n, ok := src.(int64)
	if !ok {
		return fmt.Errorf("a time column holds %T", src)
	}
	*m.t = time.UnixMicro(n)
	return nil
}
