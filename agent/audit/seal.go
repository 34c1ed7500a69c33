package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/reprise/reprise/internal/pace"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	sealEvery = time.Second
	// sealBatch bounds one transaction, for which other writers wait on SQLite.
	sealBatch = 512
	// reread is how many signed entries a seal reads again. A change to an older one
	// is left for Verify to find: a new head is built on the signed root, so it never covers the change.
	reread = 128
	// rereadEvery spaces that out in a server, where it would be half of what a seal costs.
	rereadEvery = 10 * time.Second
)

// Run seals until ctx ends. It logs each new failure and keeps trying; entries wait in the meantime.
func (l *Log) Run(ctx context.Context) error {
	var reported string
	for range pace.Every(ctx, sealEvery) {
		switch err := l.sealIfDue(ctx); {
		case err == nil:
			reported = ""
		case ctx.Err() == nil && err.Error() != reported:
			reported = err.Error()
			l.log.Error("New audit entries are not being signed.", "error", err)
		}
	}
	return nil
}

// sealIfDue costs an idle process one small query.
func (l *Log) sealIfDue(ctx context.Context) error {
	extent, err := l.store.AuditExtent(ctx)
	if err != nil || extent == (storage.AuditExtent{Size: l.last.Load().Size}) {
		return err
	}
	if time.Since(l.reread) < rereadEvery {
		_, err = l.seal(ctx, 0)
	} else if _, err = l.Seal(ctx); err == nil {
		l.reread = time.Now()
	}
	return err
}

// Seal gives every committed entry its position, and returns a head that covers them.
func (l *Log) Seal(ctx context.Context) (Head, error) { return l.seal(ctx, reread) }

func (l *Log) seal(ctx context.Context, back int64) (Head, error) {
	for {
		head, more, err := l.sealSome(ctx, back)
		if err != nil || !more {
			return head, err
		}
	}
}

func (l *Log) sealSome(ctx context.Context, back int64) (_ Head, more bool, _ error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return Head{}, false, err
	}
	defer unlock()
	key, err := l.signer(ctx)
	if err != nil {
		return Head{}, false, err
	}
	head, err := l.dir.head(key.Key, *l.last.Load())
	if err != nil {
		return Head{}, false, err
	}
	newest := head
	if last := l.last.Load(); last.Size > head.Size { // an older file has been put back
		newest = *last
	}
	t, err := l.resume(ctx, newest, back)
	if err != nil {
		return Head{}, false, err
	}
	placed, err := l.place(ctx, t)
	if err != nil {
		return Head{}, false, err
	}
	if t.size > head.Size {
		if head, err = key.signHead(t); err == nil {
			err = l.dir.replace(headFile, head.note) // an older head is what a crash before this leaves too
		}
		if err != nil {
			return Head{}, false, fmt.Errorf("save the audit log's head: %w", err)
		}
	}
	l.last.Store(&head)
	return head, placed == sealBatch, nil
}

// resume returns the tree of all placed entries, provided that it extends head. It reads again the last few that head signs.
func (l *Log) resume(ctx context.Context, head Head, back int64) (*tree, error) {
	extent, err := l.store.AuditExtent(ctx)
	if err != nil {
		return nil, err
	}
	if err := reaches(extent, head); err != nil {
		return nil, err
	}
	t, err := l.walkSigned(ctx, head, storage.AuditSpan{From: max(0, head.Size-back), To: head.Size}, nil)
	if err != nil {
		return nil, err
	}
	// Rows beyond the head were placed by a sealer that died before it could sign.
	return t, l.walk(ctx, t, extent.Size, nil)
}

// place adds a batch of pending entries to t and to the database.
func (l *Log) place(ctx context.Context, t *tree) (placed int, err error) {
	rows, err := l.store.PendingAudit(ctx, sealBatch)
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	for i, row := range rows {
		var e record.Entry
		if json.Unmarshal(row.Body, &e) != nil || e.ID != row.ID {
			return 0, fmt.Errorf("row %.40q of the table audit_pending is not an entry that Reprise wrote; keep a copy, and delete it", row.ID)
		}
		rows[i].Position, rows[i].AuditKeys = t.size, keysOf(e)
		rows[i].Hashes = t.add(row.Body)
	}
	if err := l.store.PlaceAudit(ctx, rows); err != nil {
		return 0, fmt.Errorf("give audit entries their positions: %w", err)
	}
	return len(rows), nil
}
