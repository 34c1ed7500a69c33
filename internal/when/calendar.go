package when

import (
	"time"

	"github.com/robfig/cron/v3"
)

const everyHour = 1<<24 - 1

// calendar is parsed cron. The library skips and doubles firings when the clocks
// change, so it is shown only readings: what a clock on the wall says, labelled UTC.
type calendar struct {
	*cron.SpecSchedule
	last bool // of the days that match, only a month's last counts
}

// match is the first reading after the given one that fits, or zero if none ever does.
func (c calendar) match(after time.Time) time.Time {
	for {
		next := c.Next(after)
		if next.IsZero() { // the library looks five years ahead, and leap days can be eight apart
			next = c.Next(after.AddDate(5, 0, 0))
		}
		if !c.last || next.IsZero() || next.AddDate(0, 0, 1).Day() == 1 {
			return next
		}
		after = next
	}
}

// next is the first firing after the given time, in its zone.
func (c calendar) next(after time.Time) time.Time {
	if c.Hour&everyHour == everyHour {
		return c.nextInRealTime(after)
	}
	for r := c.match(reading(after)); !r.IsZero(); r = c.match(r) {
		if at := reach(r, after.Location()); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// nextInRealTime fires whenever the clock shows a reading that fits, be that twice or never.
func (c calendar) nextInRealTime(after time.Time) time.Time {
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		r := c.match(reading(from).Add(-time.Second))
		if r.IsZero() {
			return r
		}
		at, end := from.Add(r.Sub(reading(from))), steadyUntil(from)
		if end.IsZero() || at.Before(end) {
			return at
		}
		from = end
	}
}

func reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// reach is the first moment at which the clocks of zone show r, or have jumped past it.
func reach(r time.Time, zone *time.Location) time.Time {
	for from := r.Add(-day).In(zone); ; { // no zone is a day from UTC
		at, end := from.Add(max(r.Sub(reading(from)), 0)), steadyUntil(from)
		if end.IsZero() || at.Before(end) {
			return at
		}
		from = end
	}
}

// steadyUntil is a later time before which the clocks do not change, or zero if they never do.
func steadyUntil(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) { // ZoneBounds ends a leap year a day early
		return t.Add(time.Hour)
	}
	return end
}

// repeated reports whether the clocks go back after t and show its reading again.
func repeated(t time.Time) bool {
	end := steadyUntil(t)
	return !end.IsZero() && !reading(end).After(reading(t))
}
