package audit

import (
	"cmp"
	"crypto/sha256"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// keysOf gives the columns by which an entry is found. Stored rows are checked
// against it, so a change here needs a migration.
func keysOf(e record.Entry) storage.AuditKeys {
	subject := string(cmp.Or(e.Root, e.Task))
	if e.Kind == record.EntryCheckpoint && e.Plan != "" || subject == "" {
		subject = string(e.Checkpoint)
	}
	return storage.AuditKeys{
		ID: e.ID, At: e.At.UnixMilli(), Channel: e.Channel, Subject: subject,
		Marks: mark(e.Actor) | mark(e.By) | mark(e.Tool) | mark(e.To),
	}
}

// mark gives a value's bits in a Bloom filter. That lets a search skip rows from
// the index alone, and keeps out of the index names that a model made up, which may be of any size.
func mark[S ~string](value S) (bits int64) {
	if value == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(value))
	for _, b := range sum[:6] {
		bits |= 1 << (b % 63)
	}
	return bits
}
