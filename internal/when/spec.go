// Package when reads a schedule, from cron or plain English, and says when it fires.
package when

import "time"

// Spec is a schedule. It is comparable, and its JSON is fit to store. Make one
// with [Parse]; one that Parse could not have made, such as the zero Spec, never fires.
type Spec struct {
	// Cron is five fields, for a schedule that follows the calendar.
	Cron string `json:"cron,omitempty"`
	// Every is the seconds between firings, for one that follows elapsed time.
	Every int64 `json:"every,omitempty"`
	// At is a Unix time: what Every counts from, or else the only firing.
	At int64 `json:"at,omitempty"`
	// TZ names the time zone.
	TZ string `json:"zone"`
}

// Once reports whether the schedule has a single firing.
func (s Spec) Once() bool { return s.Cron == "" && s.Every == 0 && s.At != 0 }

// Zone is the schedule's time zone.
func (s Spec) Zone() *time.Location {
	if zone, err := load(s.TZ); err == nil {
		return zone
	}
	return time.UTC
}

// Next is the first firing strictly after the given time, in the schedule's
// zone, or the zero time if there is none.
//
// A time of day that the clocks skip fires at the end of the gap, and one that
// they repeat fires the first time. A schedule for every hour follows real time.
func (s Spec) Next(after time.Time) time.Time {
	zone, err := load(s.TZ)
	switch {
	case err != nil:
	case s.Cron != "":
		if c, err := parseCron(s.Cron); err == nil {
			return c.next(after.In(zone))
		}
	case s.Every > 0:
		passed := max(after.Unix()-s.At, 0) / s.Every
		return time.Unix(s.At+(passed+1)*s.Every, 0).In(zone)
	case s.Once() && after.Unix() < s.At:
		return time.Unix(s.At, 0).In(zone)
	}
	return time.Time{}
}
