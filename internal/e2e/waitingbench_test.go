package e2e

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// BenchmarkWaitingApprovals compares a server that has 100,000 approvals waiting with one that has none.
func BenchmarkWaitingApprovals(b *testing.B) {
	address := testenv.FreeAddress()
	m, ctx := newTeam(b, "listen: "+address, nil), b.Context()
	measure := func() (goroutines, megabytes float64) {
		m.bot.kill()
		m.launch(b, m.model, m.config)
		time.Sleep(10 * time.Second)
		page := get(b, "http://"+address+"/metrics")
		read := func(name string) float64 {
			value, _ := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(page)[1], 64)
			return value
		}
		return read("go_goroutines"), read("process_resident_memory_bytes") / 1e6
	}
	goroutines, megabytes := measure()

	m.bot.kill()
	store, err := storage.Open(ctx, storage.Config{Dir: filepath.Join(m.data, "state"), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	var group errgroup.Group
	group.SetLimit(64)
	for i := range 100_000 {
		group.Go(func() error { return leaveWaiting(b, store, i) })
	}
	if err := group.Wait(); err != nil || store.Close() != nil {
		b.Fatal(err)
	}
	m.launch(b, m.model, m.config)
	eventually(b, "the log is signed", func() bool { // or signing would be measured
		store, _ = storage.Open(ctx, storage.Config{Dir: filepath.Join(m.data, "state"), Log: slog.New(slog.DiscardHandler)})
		defer store.Close()
		pending, _ := store.PendingAudit(ctx, 1)
		time.Sleep(time.Second)
		return len(pending) == 0
	})
	more, larger := measure()
	b.ReportMetric(more-goroutines, "more-goroutines")
	b.ReportMetric(larger-megabytes, "more-MB")
	b.ReportMetric(0, "ns/op")
}

func leaveWaiting(b *testing.B, store *storage.Store, i int) error {
	ctx := b.Context()
	to := record.Conversation{Channel: "slack:C0WAITING", Thread: record.MessageID(fmt.Sprint(i)), Home: "slack"}
	receipts, err := store.Receive(ctx, to.Home, "", []storage.Arrival{{To: to, Key: string(to.Thread), Body: []byte("{}")}})
	if err != nil {
		return err
	}
	lease, err := store.Lease(ctx, receipts[0].Conversation, func(storage.Changes) {})
	if err == nil {
		err = lease.Write(ctx, func(tx *storage.Tx) error {
			tx.Edit().Routed++
			return tx.AddCheckpoint(&record.Checkpoint{Kind: record.AskApproval, Expires: tx.Now().Add(time.Hour)})
		})
	}
	if err == nil {
		_, err = lease.Release(ctx)
	}
	return err
}
