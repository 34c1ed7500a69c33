package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reprise/reprise/internal/meter"
	"github.com/reprise/reprise/internal/pace"

	"github.com/reprise/reprise/storage/record"
)

const (
	outagePause  = 250 * time.Millisecond
	confirmedFor = leaseTerm / 10
)

// Lease is the right to change one conversation. It is safe for concurrent use.
type Lease struct {
	Reader
	store    *Store
	epoch    int64
	observe  func(Changes)
	mu       sync.Mutex // orders writes, and so what observe sees
	doubtful bool       // a commit may or may not have happened, so the snapshot is not to be trusted
	deferred []func(*Tx) error
	snapshot atomic.Pointer[record.Conversation]
	checked  atomic.Pointer[time.Time] // when the lease was last seen to be held
}

// Changes is what a committed transaction asks of the process that made it.
type Changes struct {
	Started []record.Task   // to be advanced
	Ended   []record.TaskID // whatever still runs for them is to be cancelled
	Stopped []record.CallID // likewise
	Cards   []record.Card   // to be delivered

	Told bool // the conversation has left itself an item

	audited []record.Entry
}

// Lease opens a conversation that this process holds. After each commit observe
// is called, in order; it must not block or write.
func (s *Store) Lease(ctx context.Context, id record.ConversationID, observe func(Changes)) (*Lease, error) {
	h, err := one(ctx, s.q, heldColumns, `
		SELECT body, holder, epoch, received FROM conversations WHERE id = $1 AND holder = $2`, id, s.node.id)
	if errors.Is(err, ErrNotFound) {
		return nil, ErrLeaseLost
	}
	if err != nil {
		return nil, fmt.Errorf("open conversation %s: %w", id, err)
	}
	l := &Lease{Reader: s.Reader, store: s, epoch: h.epoch, observe: observe}
	l.snapshot.Store(&h.Conversation)
	l.checked.Store(new(time.Now()))
	return l, nil
}

// Conversation is the conversation as last committed.
func (l *Lease) Conversation() record.Conversation { return *l.snapshot.Load() }

// Write runs fn in one transaction, unless the lease is lost. fn must be quick,
// and must read only through tx.
func (l *Lease) Write(ctx context.Context, fn func(tx *Tx) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	tx, begun, err := l.try(ctx, fn)
	// Waiting out an outage keeps the result of a call that ended during it.
	for err != nil && !begun && !errors.Is(err, ErrLeaseLost) && ctx.Done() != nil && pace.Sleep(ctx, outagePause) == nil {
		tx, begun, err = l.try(ctx, fn)
	}
	if err != nil {
		return err
	}
	l.deferred = nil
	meter.Commit(tx.now)
	for _, e := range tx.changes.audited {
		meter.Transition(e.Kind, e.To)
	}
	saved := tx.conversation
	l.snapshot.Store(&saved)
	l.observe(tx.changes)
	return nil
}

// Defer has fn run at the start of the next write, which saves a commit. It is for a record
// whose loss in a crash the next holder makes up for. Whoever holds the lease calls [Lease.Flush] before waiting.
func (l *Lease) Defer(fn func(tx *Tx) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.deferred = append(l.deferred, fn)
}

// Flush commits what has been deferred, if anything has.
func (l *Lease) Flush(ctx context.Context) error {
	l.mu.Lock()
	none := len(l.deferred) == 0
	l.mu.Unlock()
	if none {
		return nil
	}
	return l.Write(ctx, func(*Tx) error { return nil })
}

func (l *Lease) try(ctx context.Context, fn func(tx *Tx) error) (tx *Tx, begun bool, err error) {
	if l.doubtful {
		return nil, false, ErrLeaseLost
	}
	tx = &Tx{ctx: context.WithoutCancel(ctx), store: l.store, conversation: l.Conversation(), now: time.Now().UTC()}
	written := false
	err = l.store.db.transact(ctx, func(t *transaction) error {
		tx.t, tx.Reader = t, Reader{t}
		if err := l.fence(tx.ctx, t, l.store.db.forUpdate()); err != nil {
			return err
		}
		begun = true
		for _, fn := range append(slices.Clip(l.deferred), fn) {
			if err := fn(tx); err != nil {
				return err
			}
		}
		err := tx.flush()
		written = err == nil
		return err
	})
	if l.doubtful = written && err != nil; l.doubtful { // the next sweep opens it again, from its rows
		err = errors.Join(err, ErrLeaseLost)
	}
	return tx, begun, err
}

func (l *Lease) fence(ctx context.Context, q querier, locking string) error {
	began := time.Now()
	_, err := one(ctx, q, value[int], `SELECT 1 FROM conversations WHERE id = $1 AND holder = $2 AND epoch = $3`+locking,
		l.Conversation().ID, l.store.node.id, l.epoch)
	if errors.Is(err, ErrNotFound) {
		return ErrLeaseLost
	}
	if err == nil {
		l.checked.Store(&began)
	}
	return err
}

// Confirm fails if the lease has been lost, as it may have been while the process was frozen.
// Call it before an act that no write fences off. It costs nothing soon after a write.
func (l *Lease) Confirm(ctx context.Context) error {
	if time.Since(*l.checked.Load()) < confirmedFor {
		return nil
	}
	return l.fence(ctx, l.q, "")
}

// Release gives the lease up, unless the inbox holds more. Call it only when no
// task runs and every card is delivered: nothing looks at a released conversation.
func (l *Lease) Release(ctx context.Context) (released bool, err error) {
	err = l.Write(ctx, func(tx *Tx) error {
		released, err = tx.t.exec(tx.ctx, `UPDATE conversations SET holder = NULL WHERE id = $1 AND received = $2`,
			tx.conversation.ID, tx.conversation.Routed)
		return err
	})
	return released && err == nil, err
}

// HandOver gives the lease up with work still to do, for the next sweep of any process to find.
func (l *Lease) HandOver(ctx context.Context) error {
	return l.Write(ctx, func(tx *Tx) error {
		return tx.exec(`UPDATE conversations SET holder = '' WHERE id = $1`, tx.conversation.ID)
	})
}
