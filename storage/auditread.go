package storage

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// AuditSpan is the positions from From up to, but without, To.
type AuditSpan struct{ From, To int64 }

// AuditQuery selects rows of the audit log. A zero field, Span and Limit aside, selects all.
type AuditQuery struct {
	Span         AuditSpan
	Channel      record.ChannelID
	Since, Until time.Time // both included, to the millisecond
	Marks        int64     // bits that must all be set
	Newest       bool      // first
	Limit        int
}

// AuditRows returns rows in order of position.
func (r Reader) AuditRows(ctx context.Context, q AuditQuery) ([]AuditRow, error) {
	var text strings.Builder
	var args []any
	add := func(clause string, arg any) {
		args = append(args, arg)
		fmt.Fprintf(&text, clause, len(args))
	}
	add(`SELECT position, id, at, channel, subject, marks, hashes, body FROM audit WHERE position >= $%d`, q.Span.From)
	add(` AND position < $%d`, q.Span.To)
	if q.Channel != "" {
		add(` AND channel = $%d`, q.Channel)
	}
	if !q.Since.IsZero() {
		add(` AND at >= $%d`, q.Since.UnixMilli())
	}
	if !q.Until.IsZero() {
		add(` AND at <= $%d`, q.Until.UnixMilli())
	}
	if q.Marks != 0 {
		add(` AND marks & $%[1]d = $%[1]d`, q.Marks)
	}
	text.WriteString(` ORDER BY position`)
	if q.Newest {
		text.WriteString(` DESC`)
	}
	add(` LIMIT $%d`, q.Limit)
	return all(ctx, r.q, func(a *AuditRow) []any {
		return []any{&a.Position, (*string)(&a.ID), &a.At, (*string)(&a.Channel), &a.Subject, &a.Marks, &a.Hashes, &a.Body}
	}, text.String(), args...)
}

// AuditHashes returns the hashes of one row.
func (r Reader) AuditHashes(ctx context.Context, position int64) ([]byte, error) {
	return one(ctx, r.q, value[[]byte], `SELECT hashes FROM audit WHERE position = $1`, position)
}

// AuditSpanOf returns the shortest span that holds every row of a subject. It is empty if there is none.
func (r Reader) AuditSpanOf(ctx context.Context, subject string) (AuditSpan, error) {
	return one(ctx, r.q, func(s *AuditSpan) []any { return []any{&s.From, &s.To} },
		`SELECT COALESCE(MIN(position), 0), COALESCE(MAX(position) + 1, 0) FROM audit WHERE subject = $1`, subject)
}
