package e2e

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// cpu is the time that a process has run for, on Linux.
func cpu(b *testing.B, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		b.Skip("this needs Linux's /proc")
	}
	for _, name := range threads {
		stat, _ := os.ReadFile(name) // a thread may have gone
		var ran time.Duration
		_, _ = fmt.Fscan(strings.NewReader(string(stat)), &ran)
		total += ran
	}
	return total
}

// BenchmarkSchedules stores 10,000 schedules, of which 1,000 are due in one second.
func BenchmarkSchedules(b *testing.B) {
	const stored, due, idle = 10_000, 1000, 10 * time.Second
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	m, ctx := newHelloTeam(b), b.Context()
	_, code := m.sign("!schedule hello.yaml 0 3 1 1 * --report=on_failure")
	store, err := storage.Open(ctx, storage.Config{Dir: filepath.Join(m.data, "state"), Log: slog.New(slog.DiscardHandler)})
	check(err)
	defer store.Close()
	channel := record.Slack.Channel(m.channel.ID)
	s, err := store.ScheduleByCode(ctx, channel, record.Code(code))
	check(err)

	at := time.Now().Add(idle + 5*time.Second).Truncate(time.Second)
	check(store.Administer(ctx, channel, func(tx *storage.Tx) error {
		for i := range stored {
			twin := s
			if twin.ID, twin.Code = record.NewID[record.ScheduleID](), record.Code(fmt.Sprint(i)); i < due {
				twin.Next = at
			}
			check(tx.SaveSchedule(twin))
		}
		return nil
	}))
	before := cpu(b, m.bot.bot.Process.Pid)
	time.Sleep(idle)
	b.ReportMetric(100*float64(cpu(b, m.bot.bot.Process.Pid)-before)/float64(idle), "idle-cpu-%")

	var runs []record.Task
	for time.Sleep(time.Until(at)); len(runs) < due && time.Since(at) < time.Minute; time.Sleep(time.Second) {
		runs, err = store.Runs(ctx, channel, "", due)
		check(err)
	}
	if len(runs) < due {
		b.Fatalf("only %d started", len(runs))
	}
	b.ReportMetric(runs[0].Started.Sub(at).Seconds(), "s-to-last-start")
	b.ReportMetric(0, "ns/op")
}
