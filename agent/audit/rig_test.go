package audit

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// rig is a log on a scratch database.
type rig struct {
	*Log
	t   testing.TB
	url string
}

func newRig(t testing.TB, url string) rig {
	return rig{&Log{dir: folder(t.TempDir())}, t, url}.process()
}

// each runs a test on both databases.
func each(t *testing.T, test func(t *testing.T, r rig)) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) { test(t, newRig(t, url)) })
}

// process is another process, on the same database and folder.
func (r rig) process() rig {
	log := slog.New(slog.DiscardHandler)
	store := must(storage.Open(r.t.Context(), storage.Config{Dir: string(r.dir), URL: r.url, Log: log}))
	r.t.Cleanup(func() { _ = store.Close() })
	return rig{New(store, string(r.dir), log), r.t, r.url}
}

func (r rig) write(channel record.ChannelID, entries ...record.Entry) {
	check(r.store.Administer(r.t.Context(), channel, func(tx *storage.Tx) error {
		for _, e := range entries {
			check(tx.Audit(e))
		}
		return nil
	}))
}

// fill writes n entries of the usual size.
func (r rig) fill(n int) {
	entries := make([]record.Entry, n)
	task := record.NewID[record.TaskID]()
	for i := range entries {
		entries[i] = record.Entry{
			Kind: record.EntryCall, Task: task, Call: record.NewID[record.CallID](), From: record.Running, To: record.Done,
			Actor: "slack:UALICE", By: "slack:UBOB", Tool: "shell", Output: record.DigestOf(nil), Reason: fmt.Sprint("number ", i),
		}
	}
	r.write("slack:C1", entries...)
}

func (r rig) seal() Head { return must(r.Seal(r.t.Context())) }

func (r rig) key() Key { return must(ParseKey(must(r.PublicKey()))) }

func (r rig) file(name string) string { return string(must(os.ReadFile(r.dir.path(name)))) }

func (r rig) sql(statement string, args ...any) {
	db, _, err := r.store.Lend()
	check(err)
	defer db.Close()
	must(db.ExecContext(r.t.Context(), statement, args...))
}

func (r rig) bundle(f Filter) []byte {
	var out bytes.Buffer
	check(r.WriteBundle(r.t.Context(), &out, f))
	return out.Bytes()
}

func failsWith(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want one with %q", err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
