// Package audit makes the audit log a signed registry.
//
// Entries are the leaves of a Merkle tree, as in RFC 6962. The tree's size and
// root, its head, is signed with Ed25519 and kept in a file, so whoever can write
// only to the database cannot change or remove a signed entry unnoticed.
package audit

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reprise/reprise/storage"
)

// Log is the audit log of a store. It is safe for concurrent use, also by
// processes that share the database and the folder. Its methods write to the
// database, so none may be called from within a transaction.
type Log struct {
	store *storage.Store
	dir   folder
	log   *slog.Logger
	queue *semaphore.Weighted
	last  atomic.Pointer[Head]   // the latest that this process has checked or signed
	key   atomic.Pointer[signer] // the latest that it has read

	reread time.Time // when [Log.Run] last read signed entries again
}

// New returns the log whose key and head are kept in dir. It does no I/O.
func New(store *storage.Store, dir string, log *slog.Logger) *Log {
	l := &Log{store: store, dir: folder(dir), log: log, queue: semaphore.NewWeighted(1)}
	l.last.Store(&Head{})
	l.key.Store(&signer{})
	return l
}

// lock has this process's sealers queue, since those that poll for the folder's lock can starve.
func (l *Log) lock(ctx context.Context) (unlock func(), err error) {
	if err := l.queue.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	release, err := l.dir.lock(ctx)
	if err != nil {
		l.queue.Release(1)
		return nil, err
	}
	return func() { release(); l.queue.Release(1) }, nil
}
