package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/reprise/reprise/storage/record"
)

// leaseTerm is how long a node keeps its conversations without a [Store.Sweep].
const leaseTerm = 5 * time.Second

// maxTakeovers keeps one sweep short, and spreads a dead process's work among the others.
const maxTakeovers = 500

// node is this process, as others see it. It is alive while it renews its row,
// which it need do only while some conversation has work.
// It also holds a lock file, so that a process on the same machine learns of
// its death at once and need not wait out the term.
type node struct {
	id   record.NodeID
	db   database
	dir  string
	lock *flock.Flock

	renewed atomic.Int64 // when the row last was, in Unix milliseconds
}

func join(ctx context.Context, db database, dataDir string) (*node, error) {
	n := &node{id: record.NewID[record.NodeID](), db: db, dir: filepath.Join(dataDir, "nodes")}
	n.lock = flock.New(filepath.Join(n.dir, string(n.id)))
	if err := os.MkdirAll(n.dir, 0o700); err != nil {
		return nil, err
	}
	if err := n.lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	if err := n.renew(ctx, time.Now()); err != nil {
		return nil, errors.Join(err, n.lock.Unlock())
	}
	return n, nil
}

// renew extends this node's term and removes the nodes that are gone.
func (n *node) renew(ctx context.Context, now time.Time) error {
	dead := n.deadNeighbours()
	// Were this to wait its turn under load, the leases would lapse, and taking them over would add to the load.
	err := n.db.express().transact(ctx, func(t *transaction) error {
		ctx := context.WithoutCancel(ctx)
		for _, id := range dead {
			if _, err := t.exec(ctx, `DELETE FROM nodes WHERE id = $1`, id); err != nil {
				return err
			}
		}
		if err := n.extend(ctx, t, now); err != nil {
			return err
		}
		_, err := t.exec(ctx, `DELETE FROM nodes WHERE alive_until < $1`, now.UnixMilli())
		return err
	})
	if err != nil {
		return fmt.Errorf("renew the leases: %w", err)
	}
	n.renewed.Store(now.UnixMilli())
	return nil
}

func (n *node) extend(ctx context.Context, t *transaction, now time.Time) error {
	_, err := t.exec(ctx, `
		INSERT INTO nodes (id, alive_until) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET alive_until = $2`, n.id, now.Add(leaseTerm).UnixMilli())
	return err
}

// taking runs a transaction that may take leases, and sees to it that they outlast the next sweep.
func (n *node) taking(ctx context.Context, fn func(context.Context, *transaction) error) error {
	now := time.Now()
	due := now.Sub(time.UnixMilli(n.renewed.Load())) > leaseTerm/2
	err := n.db.transact(ctx, func(t *transaction) error {
		ctx := context.WithoutCancel(ctx)
		if due {
			if err := n.extend(ctx, t, now); err != nil {
				return err
			}
		}
		return fn(ctx, t)
	})
	if due && err == nil {
		n.renewed.Store(now.UnixMilli())
	}
	return err
}

// deadNeighbours removes the lock files that nobody holds, and returns whose they were.
// It may miss some: their terms run out.
func (n *node) deadNeighbours() (dead []record.NodeID) {
	entries, _ := os.ReadDir(n.dir)
	for _, entry := range entries {
		id := record.NodeID(entry.Name())
		if id == n.id {
			continue
		}
		lock := flock.New(filepath.Join(n.dir, entry.Name()))
		if free, _ := lock.TryLock(); free {
			dead = append(dead, id)
			_ = os.Remove(lock.Path())
			_ = lock.Unlock()
		}
	}
	return dead
}

// neighbour reports whether a node on this machine was alive when the dead were last removed.
func (n *node) neighbour(id record.NodeID) bool {
	_, err := os.Stat(filepath.Join(n.dir, string(id)))
	return id != "" && err == nil
}

// Alone reports whether no other process uses the data folder.
func (s *Store) Alone() bool {
	s.node.deadNeighbours()
	entries, err := os.ReadDir(s.node.dir)
	return err == nil && len(entries) == 1
}

func (n *node) leave() error {
	ctx := context.Background()
	err := n.db.transact(ctx, func(t *transaction) error {
		_, err := t.exec(ctx, `DELETE FROM nodes WHERE id = $1`, n.id)
		return err
	})
	_ = os.Remove(n.lock.Path()) // else the next node does
	return errors.Join(err, n.lock.Unlock())
}

// Sweep renews this process's leases, takes over the conversations of dead
// processes for which serves reports true, and returns all that it now holds.
// Call it every second or so.
func (s *Store) Sweep(ctx context.Context, now time.Time, serves func(record.Conversation) bool) ([]Held, error) {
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

// takeOver passes over any conversation that is locked, since a frozen process may have it.
func (s *Store) takeOver(ctx context.Context, orphans []Held) (won []Held, err error) {
	skipLocked := strings.Replace(s.db.forUpdate(), "UPDATE", "UPDATE SKIP LOCKED", 1)
	err = s.db.express().transact(ctx, func(t *transaction) error {
		for _, h := range orphans {
			taken, err := t.exec(context.WithoutCancel(ctx), `
				UPDATE conversations SET holder = $1, epoch = epoch + 1
				WHERE id = (SELECT id FROM conversations WHERE id = $2 AND epoch = $3 AND holder = $4`+skipLocked+`)`, s.node.id, h.ID, h.epoch, h.holder)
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
