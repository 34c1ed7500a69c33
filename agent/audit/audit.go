// Package audit makes the audit log a signed registry.
package audit

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Log is the audit log of a store, with the folder that holds its key and head.
type Log struct{}

// Head is a signed statement of the log's size and root hash.
type Head struct{ Size int64 }

// String is the signed note.
func (Head) String() string { return "" }

// Filter selects entries.
type Filter struct {
	Since, Until time.Time
	Person       record.UserID
	Channel      record.ChannelID
	Tool         record.ToolName
	Outcome      record.State
}

// New does no I/O.
func New(*storage.Store, string, *slog.Logger) *Log { return &Log{} }

// Run seals until ctx ends.
func (*Log) Run(ctx context.Context) error { <-ctx.Done(); return nil }

// Seal seals now.
func (*Log) Seal(context.Context) (Head, error) { return Head{}, nil }

// PublicKey is the key that checks the log's signatures.
func (*Log) PublicKey() (string, error) { return "", errors.ErrUnsupported }

// ParseFilter reads a filter as people type it.
func ParseFilter(map[string]string, time.Time) (Filter, error) { return Filter{}, nil }

// Latest returns the last entries that match, oldest first.
func (*Log) Latest(context.Context, Filter, int) ([]record.Entry, error) {
	return nil, errors.ErrUnsupported
}

// WriteCSV writes the entries that match.
func (*Log) WriteCSV(context.Context, io.Writer, Filter) error { return errors.ErrUnsupported }

// WriteBundle writes the entries that match, with proofs.
func (*Log) WriteBundle(context.Context, io.Writer, Filter) error { return errors.ErrUnsupported }

// WriteRunBundle writes the evidence of a run.
func (*Log) WriteRunBundle(context.Context, io.Writer, record.Conversation, record.Task) error {
	return errors.ErrUnsupported
}

// Link is the address of an entry's message.
func Link(record.Entry) string { return "" }
