package storage

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// Arrival is an item for a conversation's inbox.
type Arrival struct {
	// To gives the channel, thread and home, which start a conversation if there is none.
	To record.Conversation
	// Code, if a checkpoint in the channel has it, sends the item to that checkpoint's conversation.
	Code record.Code
	// Overheard items are dropped unless the conversation exists.
	Overheard bool
	Key       string // an item whose key the channel has seen is dropped
	Body      json.RawMessage
	Secret    Box       // if it has a name, it is stored with the item
	Advance   *Advance  // if set, the item is dropped unless this succeeds
	Incident  *Incident // if set, it chooses the conversation
}

// Receipt says that a conversation which this process holds has a new item.
type Receipt struct {
	Conversation record.ConversationID
	// Rested reports that the conversation had no work before.
	Rested bool
}

// Receive stores arrivals, in order, with the home's cursor if that is not empty.
// It takes the lease of each conversation that nobody held.
func (s *Store) Receive(ctx context.Context, home record.Home, cursor string, arrivals []Arrival) (receipts []Receipt, err error) {
	err = s.node.taking(ctx, func(ctx context.Context, t *transaction) error {
		for _, a := range arrivals {
			id, err := address(ctx, t, a)
			if errors.Is(err, ErrNotFound) {
				continue
			}
			if err != nil {
				return err
			}
			holder, rested, err := s.enqueue(ctx, t, id, s.node.id, a)
			if err != nil {
				return err
			}
			if a.Secret.Name != "" {
				if err := (&Tx{ctx: ctx, t: t}).Seal(a.Secret, true); err != nil {
					return err
				}
			}
			if holder == s.node.id {
				receipts = append(receipts, Receipt{id, rested})
			}
		}
		if cursor == "" {
			return nil
		}
		_, err := t.exec(ctx, `
			INSERT INTO cursors (home, position) VALUES ($1, $2)
			ON CONFLICT (home) DO UPDATE SET position = $2`, home, cursor)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("store events: %w", err)
	}
	return receipts, nil
}

// address finds or starts the conversation for a. It gives [ErrNotFound] if a is to be dropped.
func address(ctx context.Context, t *transaction, a Arrival) (record.ConversationID, error) {
	c, reader := a.To, Reader{t}
	if a.Advance != nil { // even if the item is a repeat, or its schedule would be due for ever
		if won, err := a.Advance.apply(ctx, t); !won {
			return "", cmp.Or(err, ErrNotFound)
		}
	}
	seen, err := all(ctx, t, value[int], `SELECT 1 FROM inbox WHERE channel = $1 AND key = $2`, c.Channel, a.Key)
	if err != nil {
		return "", err
	}
	if len(seen) > 0 {
		return "", ErrNotFound
	}
	if a.Incident != nil && a.Overheard {
		return a.Incident.end(ctx, t)
	}
	if a.Code != "" {
		id, err := one(ctx, t, value[record.ConversationID], `
			SELECT c.id FROM checkpoints k JOIN conversations c ON c.id = k.conversation
			WHERE k.channel = $1 AND k.code = $2 AND c.home = $3
			UNION ALL SELECT c.id FROM mirrors m JOIN conversations c ON c.id = m.conversation
			WHERE m.channel = $1 AND m.code = $2 AND c.home = $3`, c.Channel, a.Code, c.Home)
		if !errors.Is(err, ErrNotFound) {
			return id, err
		}
	}
	if !a.Overheard {
		c.ID = record.NewID[record.ConversationID]()
		if a.Incident != nil {
			if id, err := a.Incident.claim(ctx, t, c.ID); id != c.ID || err != nil {
				return id, err
			}
		}
		made, err := t.exec(ctx, `
			INSERT INTO conversations (id, channel, thread, home, heard_at, received, epoch, body)
			VALUES ($1, $2, $3, $4, 0, 0, 0, $5) ON CONFLICT (channel, thread) DO NOTHING`,
			c.ID, c.Channel, sql.Null[string]{V: string(c.Thread), Valid: !c.Rootless()}, c.Home, asJSON{c})
		if made || err != nil {
			return c.ID, err
		}
	}
	c, err = reader.ConversationAt(ctx, c.Channel, c.Thread)
	return c.ID, err
}

// enqueue appends to an inbox, giving the conversation to taker if nobody holds it.
func (s *Store) enqueue(ctx context.Context, t *transaction, id record.ConversationID, taker record.NodeID, a Arrival) (holder record.NodeID, rested bool, err error) {
	type state struct {
		channel  record.ChannelID
		holder   sql.Null[record.NodeID]
		received int
	}
	was, err := one(ctx, t, func(s *state) []any { return []any{&s.channel, &s.holder, &s.received} },
		`SELECT channel, holder, received FROM conversations WHERE id = $1`+s.db.forUpdate(), id)
	if err != nil {
		return "", false, err
	}
	holder, rested = was.holder.V, !was.holder.Valid
	added, err := t.exec(ctx, `
		INSERT INTO inbox (conversation, seq, channel, key, body) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (channel, key) DO NOTHING`, id, was.received+1, cmp.Or(a.To.Channel, was.channel), a.Key, asJSON{a.Body})
	if err != nil || !added { // another replica has just stored the same event
		return "", false, err
	}
	epochs := 0
	if holder == "" { // it is at rest, or has been handed over
		holder, epochs = taker, 1
	}
	_, err = t.exec(ctx, `
		UPDATE conversations SET received = received + 1, heard_at = $2, holder = $3, epoch = epoch + $4
		WHERE id = $1`, id, time.Now().UnixMilli(), holder, epochs)
	return holder, rested, err
}

// Tell puts an item in another conversation's inbox, for the next sweep to find.
func (tx *Tx) Tell(id record.ConversationID, item json.RawMessage) error {
	tx.changes.Told = tx.changes.Told || id == tx.conversation.ID
	_, _, err := tx.store.enqueue(tx.ctx, tx.t, id, "", Arrival{Key: record.NewID[string](), Body: item})
	return err
}

// Send stores an arrival, for the next sweep to find.
func (tx *Tx) Send(a Arrival) error {
	id, err := address(tx.ctx, tx.t, a)
	if err == nil {
		_, _, err = tx.store.enqueue(tx.ctx, tx.t, id, "", a)
	}
	return err
}

// Unread returns the next inbox items, oldest first, and whether there may be more.
// Each is routed by a transaction that adds one to [record.Conversation.Routed].
func (l *Lease) Unread(ctx context.Context) (items []json.RawMessage, more bool, err error) {
	const page = 100
	c := l.Conversation()
	items, err = all(ctx, l.q, body[json.RawMessage], `
		SELECT body FROM inbox WHERE conversation = $1 AND seq > $2 ORDER BY seq LIMIT $3`, c.ID, c.Routed, page)
	return items, len(items) == page, err
}

// Received returns the item that a channel has had under a key.
func (r Reader) Received(ctx context.Context, channel record.ChannelID, key string) (json.RawMessage, error) {
	return one(ctx, r.q, body[json.RawMessage], `SELECT body FROM inbox WHERE channel = $1 AND key = $2`, channel, key)
}

// Cursor returns the home's last cursor, or "".
func (r Reader) Cursor(ctx context.Context, home record.Home) (string, error) {
	cursor, err := one(ctx, r.q, value[string], `SELECT position FROM cursors WHERE home = $1`, home)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return cursor, err
}
