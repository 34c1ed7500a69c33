package backup

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func TestABadBackupLeavesTheDatabaseEmpty(t *testing.T) {
	t.Parallel()
	good := latest()
	flipped := slices.Clone(good)
	flipped[len(flipped)-6]++ // in the checksum
	with := func(name string) []byte { return pack(append(unpack(good), entry{name, []byte("[1]\n")})) }
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		site := newSite(t, url)
		for _, c := range []struct {
			data []byte
			want string
		}{
			{nil, "not a backup"},
			{pack([]entry{{"notes.txt", nil}}), "not a backup"},
			{good[:len(good)/2], "damaged or cut short"},
			{good[:len(good)-4], "damaged or cut short"},
			{flipped, "checksum"},
			{edited(good, `"schema":`, `"schema":9`), "newer Reprise"},
			{edited(good, `"format":`, `"format":9`), "newer Reprise"},
			{edited(good, `"made":`, `"release":"v1.10.0","made":`), "newer Reprise"},
			{edited(good, `"heard_at"`, `"heard_on"`), `no column "conversations.heard_on"`},
			{with("files/threads/../../outside"), "does not belong"},
			{with("files/reprise.db"), "does not belong"},
			{with("tables/tasks/000009.jsonl"), "does not belong"},
		} {
			failsWith(t, site.restore(t, c.data), c.want)
		}
		for _, name := range []string{staging, auditKey, masterKey, "artifacts"} {
			if _, err := os.Stat(filepath.Join(site.Dir, name)); err == nil {
				t.Errorf("%s was left behind", name)
			}
		}
		check(site.restore(t, good))
		failsWith(t, site.restore(t, good), "already holds data")
	})
}

func TestNoKeyIsInClearUnlessAskedFor(t *testing.T) {
	t.Parallel()
	from := newSite(t, "")
	check(from.restore(t, latest()))
	key, _, err := from.key()
	check(err)
	data, signing := from.backUp(t, false), bytes.TrimSpace(must(os.ReadFile(filepath.Join(from.Dir, auditKey))))
	for _, e := range unpack(data) {
		if bytes.Contains(e.data, []byte(key)) || bytes.Contains(e.data, signing) || bytes.Contains(e.data, []byte("the-fixture-secret")) {
			t.Errorf("%s holds a key or a secret", e.name)
		}
	}

	to := newSite(t, "")
	failsWith(t, to.restore(t, data), "needs its master key")
	to.MasterKey = strings.Repeat("x", 40)
	failsWith(t, to.restore(t, data), "REPRISE_MASTER_KEY is not the one")
	failsWith(t, to.restore(t, from.backUp(t, true)), "REPRISE_MASTER_KEY is not the one")
	to.MasterKey = key
	altered := unpack(data)
	altered[1].data[0]++
	failsWith(t, to.restore(t, pack(altered)), "damaged or cut short (audit.key")
	check(to.restore(t, from.backUp(t, true)))
	if _, err := os.Stat(filepath.Join(to.Dir, masterKey)); err == nil {
		t.Error("a key that comes from the environment was written to the folder")
	}
	if must(to.Audit.PublicKey()) != must(from.Audit.PublicKey()) {
		t.Error("the audit log has another key")
	}

	from.MasterKey = strings.Repeat("x", 40)
	_, err = from.Write(t.Context(), io.Discard, false)
	failsWith(t, err, "is not the one")
}

func TestAnotherLogsKeyIsNotReplaced(t *testing.T) {
	t.Parallel()
	site := newSite(t, "")
	must(site.Audit.PublicKey())
	failsWith(t, site.restore(t, latest()), "key of another audit log")
}

func TestABackupAmidWritesIsOfOneMoment(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		from := newSite(t, url)
		must(vault.OpenSafe(t.Context(), from.Store, "", from.KeyFile()))
		ctx, stop := context.WithCancel(t.Context())
		var writing sync.WaitGroup
		defer writing.Wait()
		defer stop()
		written := make(chan struct{})
		writing.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				_ = from.Store.Administer(ctx, "", func(tx *storage.Tx) error { // it fails only at the end
					check(tx.Seal(storage.Box{Name: fmt.Sprint("n", n), Data: []byte{}}, true))
					return tx.Audit(record.Entry{Kind: record.EntrySecret})
				})
				_, _ = from.Audit.Seal(ctx)
				select {
				case written <- struct{}{}:
				default:
				}
			}
		})
		for range 3 {
			<-written
			to := newSite(t, "")
			check(to.restore(t, from.backUp(t, true))) // which verifies the log
			boxes, entries := must(to.Store.Boxes(ctx, "n")), must(to.Store.AuditLog(ctx))
			if len(boxes) == 0 || len(entries) != len(boxes)+1 {
				t.Errorf("%d writes and a restore have %d entries", len(boxes), len(entries))
			}
		}
	})
}

// FuzzRestore puts the input in place of one entry, past the compression.
func FuzzRestore(f *testing.F) {
	entries := unpack(latest())
	for _, i := range []int{0, slices.IndexFunc(entries, func(e entry) bool { return strings.HasPrefix(e.name, "tables/cards") })} {
		f.Add(uint8(i), entries[i].name, entries[i].data)
	}
	f.Fuzz(func(t *testing.T, i uint8, name string, data []byte) {
		if name == "" || strings.ContainsRune(name, 0) || strings.HasSuffix(name, "/") {
			return // tar cannot hold it
		}
		changed, site := slices.Clone(entries), newSite(t, "")
		changed[int(i)%len(changed)] = entry{name, data}
		if err := site.restore(t, pack(changed)); err != nil && !strings.Contains(err.Error(), "the data is restored") {
			check(site.restore(t, latest()))
		}
	})
}
