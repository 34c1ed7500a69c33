package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// pageSize is how many rows are held at once.
const pageSize = 512

// ErrAltered reports that the database no longer holds the log that was signed.
var ErrAltered = errors.New("the audit log is not as it was signed")

func altered(format string, args ...any) error {
	return fmt.Errorf("%w: %s; restore the database from a backup, or see docs/audit.md on starting again", ErrAltered, fmt.Sprintf(format, args...))
}

func missing(from, to int64) error {
	if to == from+1 {
		return altered("entry %d is missing", from)
	}
	return altered("entries %d to %d are missing", from, to-1)
}

func rewritten(head Head) error {
	return altered("entries 0 to %d do not lead to the signed root, so hashes were rewritten too, or this is another database", head.Size-1)
}

// reaches reports a log that ends before its head does.
func reaches(extent storage.AuditExtent, head Head) error {
	switch {
	case extent.Size >= head.Size:
		return nil
	case extent.Size <= 0:
		return altered("it is empty, but entries 0 to %d were signed", head.Size-1)
	}
	return altered("it ends at entry %d, but was signed up to entry %d", extent.Size-1, head.Size-1)
}

type visitor func(storage.AuditRow, record.Entry) error

// walk extends t to a size with the stored rows, checking each against its hashes.
// Those could be forged too, so the caller must then compare t with a signed head.
func (l *Log) walk(ctx context.Context, t *tree, size int64, visit visitor) error {
	for t.size < size {
		span := storage.AuditSpan{From: t.size, To: size}
		if t.size == 0 {
			span.From = math.MinInt64 // so that no row can hide before the start
		}
		rows, err := l.store.AuditRows(ctx, storage.AuditQuery{Span: span, Limit: pageSize})
		if err != nil {
			return fmt.Errorf("read the audit log from entry %d: %w", t.size, err)
		}
		if len(rows) == 0 {
			return missing(t.size, size)
		}
		for _, row := range rows {
			e, err := t.follow(row)
			if err == nil && visit != nil {
				err = visit(row, e)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// follow adds a row that should be the next.
func (t *tree) follow(row storage.AuditRow) (e record.Entry, err error) {
	switch {
	case row.Position > t.size:
		return e, missing(t.size, row.Position)
	case row.Position < t.size:
		return e, altered("a row has been added at position %d", row.Position)
	}
	if hashes := t.add(row.Body); !bytes.Equal(hashes, row.Hashes) {
		// The lowest hash that differs gives the smallest range.
		for level := 1; level*tlog.HashSize < len(hashes) && bytes.HasPrefix(row.Hashes, hashes[:level*tlog.HashSize]); level++ {
			if !bytes.HasPrefix(row.Hashes, hashes[:(level+1)*tlog.HashSize]) {
				return e, altered("one of entries %d to %d has been changed", t.size-1<<level, row.Position)
			}
		}
		return e, altered("entry %d (id %.40q) has been changed", row.Position, row.ID)
	}
	if json.Unmarshal(row.Body, &e) != nil || keysOf(e) != row.AuditKeys {
		return e, altered("the columns of entry %d (id %.40q) do not match its body", row.Position, row.ID)
	}
	return e, nil
}

// walkSigned visits the rows of a span, and then makes sure that they are the ones that head signs.
func (l *Log) walkSigned(ctx context.Context, head Head, span storage.AuditSpan, visit visitor) (*tree, error) {
	hashes := l.hashes(ctx)
	t, err := hashes.tree(span.From)
	if err != nil {
		return nil, err
	}
	if err := l.walk(ctx, t, span.To, visit); err != nil {
		return nil, err
	}
	return t, hashes.tie(t, head)
}
