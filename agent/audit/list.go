package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// smallPage is for a list that will soon be cut off.
const smallPage = 64

// placed is an entry with its position.
type placed struct {
	position int64
	record.Entry
}

// Latest returns the last n entries that match, oldest first.
func (l *Log) Latest(ctx context.Context, f Filter, n int) ([]record.Entry, error) {
	head, err := l.Seal(ctx)
	if err != nil || n <= 0 {
		return nil, err
	}
	q := f.query(head)
	q.Newest, q.Limit = true, smallPage
	var entries []record.Entry
	for p, err := range l.list(ctx, f, q) {
		if err != nil {
			return nil, err
		}
		if entries = append(entries, p.Entry); len(entries) == n {
			break
		}
	}
	slices.Reverse(entries)
	return entries, nil
}

// query finds the rows that match, and perhaps a few more.
func (f Filter) query(head Head) storage.AuditQuery {
	return storage.AuditQuery{
		Span: storage.AuditSpan{To: head.Size}, Channel: f.Channel, Since: f.Since, Until: f.Until,
		Marks: mark(f.Person) | mark(f.Tool) | mark(f.Outcome), Limit: pageSize,
	}
}

// list yields the entries that match, a page at a time. It trusts the database; a bundle does not.
func (l *Log) list(ctx context.Context, f Filter, q storage.AuditQuery) iter.Seq2[placed, error] {
	return func(yield func(placed, error) bool) {
		for {
			rows, err := l.store.AuditRows(ctx, q)
			if err != nil {
				yield(placed{}, fmt.Errorf("read the audit log: %w", err))
				return
			}
			for _, row := range rows {
				p := placed{position: row.Position}
				if json.Unmarshal(row.Body, &p.Entry) != nil {
					yield(p, altered("entry %d has been changed", row.Position))
					return
				}
				if f.matches(p.Entry) && !yield(p, nil) {
					return
				}
			}
			if len(rows) < q.Limit {
				return
			}
			if last := rows[len(rows)-1].Position; q.Newest {
				q.Span.To = last
			} else {
				q.Span.From = last + 1
			}
		}
	}
}
