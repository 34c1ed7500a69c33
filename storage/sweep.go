package storage

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// maxTakeovers keeps one sweep short, and spreads a dead process's work among the others.
const maxTakeovers = 500

// Sweep renews this process's leases, takes over the conversations of dead
// processes for which serves reports true, and returns all that it now holds.
// Call it every second or so.
func (s *Store) Sweep(ctx context.Context, now time.Time, serves func(record.Conversation) bool) (_ []Held, err error) {
	defer func(began time.Time) {
		if took := time.Since(began); err != nil || took > leaseTerm/2 {
			s.node.troubled.Store(now.Add(took).UnixMilli())
		}
	}(time.Now())
	work, err := all(ctx, s.db.express().reads(), value[int], `SELECT 1 FROM conversations WHERE holder IS NOT NULL LIMIT 1`)
	if err != nil || len(work) == 0 {
		return nil, err
	}
	if err := s.node.renew(ctx, now); err != nil {
		return nil, err
	}
	found, err := all(ctx, s.db.express().reads(), heldColumns, `
		SELECT body, holder, epoch, received FROM conversations
		WHERE holder IS NOT NULL AND holder NOT IN (SELECT id FROM nodes WHERE id <> $1)`, s.node.id)
	if err != nil {
		return nil, fmt.Errorf("find conversations with work: %w", err)
	}
	var held, orphans []Held
	for _, h := range found {
		switch {
		case h.holder == s.node.id:
			held = append(held, h)
		case h.Fleeting && s.node.neighbour(h.holder): // nobody else can carry it on, so its process may pause for as long as it likes
		case len(orphans) < maxTakeovers && serves(h.Conversation):
			orphans = append(orphans, h)
		}
	}
	if len(orphans) == 0 {
		return held, nil
	}
	won, err := s.takeOver(ctx, orphans)
	if err != nil {
		return held, fmt.Errorf("take over conversations: %w", err)
	}
	return append(held, won...), nil
}

// skipLocked is the clause that passes over locked rows, which a frozen process may have.
func skipLocked(db database) string {
	return strings.Replace(db.forUpdate(), "UPDATE", "UPDATE SKIP LOCKED", 1)
}

func (s *Store) takeOver(ctx context.Context, orphans []Held) (won []Held, err error) {
	err = s.db.express().transact(ctx, func(t *transaction) error {
		for _, h := range orphans {
			taken, err := t.exec(context.WithoutCancel(ctx), `
				UPDATE conversations SET holder = $1, epoch = epoch + 1
				WHERE id = (SELECT id FROM conversations WHERE id = $2 AND epoch = $3 AND holder = $4`+skipLocked(s.db)+`)`, s.node.id, h.ID, h.epoch, h.holder)
			if err != nil {
				return err
			}
			if taken {
				won = append(won, h)
			}
		}
		return nil
	})
	return won, err
}

// Held is a conversation that has work.
type Held struct {
	record.Conversation
	holder   record.NodeID
	epoch    int64
	received int
}

// Unread reports whether its inbox holds more.
func (h Held) Unread() bool { return h.received > h.Routed }

func heldColumns(h *Held) []any {
	return []any{asJSON{&h.Conversation}, &h.holder, &h.epoch, &h.received}
}
