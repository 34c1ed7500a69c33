package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/reprise/reprise/storage/record"
)

// leaseTerm is how long a node keeps its conversations without a [Store.Sweep].
const leaseTerm = 5 * time.Second

// node is this process, as others see it. It is alive while it renews its row,
// which it need do only while some conversation has work.
// It also holds a lock file, so that a process on the same machine learns of
// its death at once and need not wait out the term.
type node struct {
	id   record.NodeID
	db   database
	dir  string
	lock *flock.Flock

	// In Unix milliseconds:
	renewed  atomic.Int64 // when the row last was
	troubled atomic.Int64 // when the database last failed a sweep, or was slow to answer one
}

func join(ctx context.Context, db database, dataDir string) (*node, error) {
	n := &node{id: record.NewID[record.NodeID](), db: db, dir: filepath.Join(dataDir, "nodes")}
	n.lock = flock.New(filepath.Join(n.dir, string(n.id)))
	if err := os.MkdirAll(n.dir, 0o700); err != nil {
		return nil, err
	}
	for !n.neighbour(n.id) { // another process may remove the file as a dead one's, in the moment before it is locked
		if err := errors.Join(n.lock.Unlock(), n.lock.Lock()); err != nil {
			return nil, fmt.Errorf("lock the data folder: %w", err)
		}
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
		// An outage keeps the others from renewing too, so they get a term to come back.
		if err := n.extend(ctx, t, now); err != nil || now.Sub(time.UnixMilli(n.troubled.Load())) < leaseTerm {
			return err
		}
		_, err := t.exec(ctx, `DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE alive_until < $1`+skipLocked(n.db)+`)`, now.UnixMilli())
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
