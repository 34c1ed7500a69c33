package schedule

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// ledger is what each schedule's inbox items add up to.
type ledger struct {
	sync.Mutex
	ran    map[record.ScheduleID][]time.Time
	missed map[record.ScheduleID][]record.Missed
}

func (l *ledger) clock(t *testing.T, store *storage.Store) Clock {
	return Clock{Store: store, Place: "slack", Home: "slack", Received: func(r storage.Receipt) {
		items, _, err := must(store.Lease(t.Context(), r.Conversation, nil)).Unread(t.Context())
		var cue record.Cue
		if err != nil || len(items) != 1 || json.Unmarshal(items[0], &cue) != nil {
			t.Errorf("a firing's inbox holds %s: %v", items, err)
			return
		}
		l.Lock()
		defer l.Unlock()
		f := cue.Firing
		if l.missed[f.Schedule] = append(l.missed[f.Schedule], f.Missed); !f.Due.IsZero() {
			l.ran[f.Schedule] = append(l.ran[f.Schedule], f.Due)
		}
	}}
}

// plant stores schedules that gather round the hours at which clocks change, and returns the local days on which each is due.
func plant(t *testing.T, store *storage.Store, random *rand.Rand, start time.Time) (all []record.Schedule, weekdays []int) {
	zones := []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "Asia/Kolkata", "America/Santiago"}
	for i := range 100 {
		day, weekday := "*", -1
		if i >= 10 {
			weekday = []int{0, 0, 6, random.IntN(7)}[random.IntN(4)]
			day = fmt.Sprint(weekday)
		}
		spec := must(when.Parse(fmt.Sprintf("%d %d * * %s", random.IntN(4)*15, i/5%4, day), must(when.LoadZone(zones[i%5])), start))
		s := record.Schedule{ID: record.ScheduleID(fmt.Sprint(i)), Code: record.Code(fmt.Sprint(i)), Channel: "slack:C1", Next: spec.Next(start)}
		s.When, s.Grace = spec, 6*time.Hour
		all, weekdays = append(all, s), append(weekdays, weekday)
		must(0, store.Administer(t.Context(), s.Channel, func(tx *storage.Tx) error { return tx.SaveSchedule(s) }))
	}
	return all, weekdays
}

func TestAYearFiresOrSkipsEachOccurrenceOnce(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		random, dir := rand.New(rand.NewPCG(8, 8)), t.TempDir() //nolint:gosec // a seeded test
		open := func() *storage.Store {
			return must(storage.Open(t.Context(), storage.Config{Dir: dir, URL: url, Log: slog.New(slog.DiscardHandler)}))
		}
		// No zone has a firing near this time of day, and 364 days are whole weeks.
		start := time.Date(2027, 1, 4, 11, 0, 0, 0, time.UTC)
		end, stores := start.AddDate(0, 0, 364), [2]*storage.Store{open(), open()}
		schedules, weekdays := plant(t, stores[0], random, start)
		l := &ledger{ran: map[record.ScheduleID][]time.Time{}, missed: map[record.ScheduleID][]record.Missed{}}

		for now := start; now.Before(end); {
			now = now.Add(time.Duration(1+random.IntN(11*60)) * time.Minute)
			if random.IntN(40) == 0 { // both are down for up to ten days, and one comes back as a new process
				i := random.IntN(2)
				must(0, stores[i].Close())
				stores[i], now = open(), now.Add(time.Duration(random.IntN(240))*time.Hour)
			}
			if now.After(end) {
				now = end
			}
			var both sync.WaitGroup
			for _, store := range stores {
				both.Go(func() { must(0, l.clock(t, store).Tick(t.Context(), now)) })
			}
			both.Wait()
		}

		var ran, skipped int
		for i, s := range schedules {
			days := map[string]bool{}
			for _, at := range l.ran[s.ID] {
				local := at.In(s.When.Zone())
				if day := local.Format(time.DateOnly); days[day] || weekdays[i] >= 0 && int(local.Weekday()) != weekdays[i] {
					t.Errorf("%s fired twice, or wrongly, on %s", s.Words(), day)
				} else {
					days[day] = true
				}
			}
			missed := 0
			for _, m := range l.missed[s.ID] {
				missed += m.Count
			}
			if want := map[bool]int{true: 364, false: 52}[weekdays[i] < 0]; len(days)+missed != want {
				t.Errorf("%s: %d fired and %d skipped, of %d", s.Words(), len(days), missed, want)
			}
			ran, skipped = ran+len(days), skipped+missed
		}
		if t.Logf("%d fired, %d skipped", ran, skipped); ran == 0 || skipped == 0 {
			t.Error("the year must have both")
		}
		must(0, stores[0].Close())
		must(0, stores[1].Close())
	})
}

// A replica whose clock is behind can resume a schedule to a time that has fired.
func TestAnOccurrenceThatComesRoundAgainIsPassedOver(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		store := must(storage.Open(t.Context(), storage.Config{Dir: t.TempDir(), URL: url, Log: slog.New(slog.DiscardHandler)}))
		defer store.Close()
		s := record.Schedule{ID: "s", Channel: "slack:C1", Next: time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)}
		s.When = must(when.Parse("@daily", time.UTC, s.Next))
		l := &ledger{ran: map[record.ScheduleID][]time.Time{}, missed: map[record.ScheduleID][]record.Missed{}}
		for range 2 {
			must(0, store.Administer(t.Context(), s.Channel, func(tx *storage.Tx) error { return tx.SaveSchedule(s) }))
			must(0, l.clock(t, store).Tick(t.Context(), s.Next))
		}
		if next := must(store.Schedule(t.Context(), s.ID)).Next; len(l.ran[s.ID]) != 1 || !next.After(s.Next) {
			t.Errorf("it fired at %v, and is next due at %v", l.ran[s.ID], next)
		}
	})
}
