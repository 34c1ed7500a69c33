package when

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// Among these, clocks change at midnight, by half an hour, by two hours, and not at all.
var places = []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Antarctica/Troll", "Asia/Kathmandu"}

// watch finds firings by looking at the clock each minute. A time of day is due
// when the clock first gets to it or past it; an hourly one, whenever it shows.
func watch(from, to time.Time, hourly bool, fits func(time.Time) bool) (firings []time.Time) {
	shown := func(t time.Time) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	reached := shown(from)
	for t := from.Add(time.Minute); t.Before(to); t = t.Add(time.Minute) {
		due := hourly && fits(shown(t))
		for !hourly && reached.Before(shown(t)) {
			reached = reached.Add(time.Minute)
			due = due || fits(reached)
		}
		if due {
			firings = append(firings, t)
		}
	}
	return firings
}

func TestEachOccurrenceFiresOnceAroundClockChanges(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 2027))
	some := func(most, below int) (values []int) {
		for range random.IntN(most + 1) {
			values = append(values, random.IntN(below))
		}
		return values
	}
	allows := func(values []int, value int) bool { return values == nil || slices.Contains(values, value) }
	for range 400 {
		place := zone(t, places[random.IntN(len(places))])
		change := time.Date(2026+random.IntN(20), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, place)
		if _, end := change.ZoneBounds(); end.After(change) {
			change = end.Truncate(time.Minute)
		}
		minutes, hours, weekdays := some(3, 60), some(3, 4), some(1, 7)
		if hours != nil && random.IntN(3) == 0 {
			hours = append(hours, 23)
		}
		from, to := change.Add(-2*day), change.Add(2*day)
		s, err := Parse(fmt.Sprintf("%s %s * * %s", commas(minutes), commas(hours), commas(weekdays)), place, from)
		if err != nil {
			t.Fatal(err)
		}
		previous := from
		for _, want := range watch(from, to, hours == nil, func(r time.Time) bool {
			return allows(minutes, r.Minute()) && allows(hours, r.Hour()) && allows(weekdays, int(r.Weekday()))
		}) {
			restart := previous.Add(time.Duration(random.Int64N(int64(want.Sub(previous)))))
			if got, again := s.Next(previous), s.Next(restart); !got.Equal(want) || !again.Equal(want) {
				t.Fatalf("%s: after %v comes %v, and after %v comes %v; want %v", s.Words(), previous, got, restart, again, want)
			}
			previous = want
		}
		if extra := s.Next(previous); extra.Before(to) {
			t.Fatalf("%s also fires at %v", s.Words(), extra)
		}
	}
}

func TestAnIntervalDoesNotDrift(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 2027))
	for range 1000 {
		every := time.Duration(1+random.IntN(100_000)) * time.Second
		s, err := Parse("@every "+every.String(), zone(t, "Europe/Berlin"), now)
		asked := now.Add(time.Duration(random.Int64N(int64(400 * day))))
		got := s.Next(asked)
		if wait := got.Sub(asked); err != nil || wait <= 0 || wait > every || got.Sub(now.Truncate(time.Second))%every != 0 {
			t.Fatalf("every %v: after %v comes %v, %v", every, asked, got, err)
		}
	}
}

func TestNextAtTheCalendarsEdges(t *testing.T) {
	for _, c := range []struct {
		spec        Spec
		after, want string
	}{
		{Spec{Cron: "0 0 29 2 *", TZ: "UTC"}, "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{Spec{Cron: "0 0 l * *", TZ: "UTC"}, "2028-02-01T00:00:00Z", "2028-02-29T00:00:00Z"},
		{Spec{Cron: "0 * * * *", TZ: "Europe/Berlin"}, "2040-12-31T12:00:00Z", "2040-12-31T14:00:00+01:00"},
		{Spec{Cron: "0 9 * * *", TZ: "Pacific/Apia"}, "2011-12-29T09:00:00-10:00", "2011-12-31T00:00:00+14:00"}, // a day was skipped
		{Spec{}, "2027-01-01T00:00:00Z", "0001-01-01T00:00:00Z"},
		{Spec{Cron: "0 9 * * *", TZ: "Mars/Olympus"}, "2027-01-01T00:00:00Z", "0001-01-01T00:00:00Z"},
	} {
		after, err := time.Parse(time.RFC3339, c.after)
		if got := c.spec.Next(after).Format(time.RFC3339); err != nil || got != c.want {
			t.Errorf("%+v after %s: %s, %v; want %s", c.spec, c.after, got, err, c.want)
		}
	}
}
