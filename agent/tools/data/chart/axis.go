package chart

import (
	"math"
	"strconv"
	"time"
)

// axis maps values to pixels.
type axis struct {
	low, high float64
	from, to  float64
	ticks     []tick
}

type tick struct {
	value float64
	label string
}

func (a *axis) place(value float64) float64 {
	return a.from + (value-a.low)/(a.high-a.low)*(a.to-a.from)
}

// roundStep is 1, 2 or 5 times a power of ten, and at least rough.
func roundStep(rough float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(rough))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= rough*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

// numberAxis covers e with about parts round steps, none smaller than least.
func numberAxis(e extent, parts, least float64) *axis {
	if size := max(math.Abs(e.low), math.Abs(e.high)); e.high-e.low <= max(size*1e-13, 1/largest) { // one value
		if size < 1/largest {
			e.high++
		} else {
			e.low, e.high = e.low-size/10, e.high+size/10
		}
	}
	step := roundStep(max((e.high-e.low)/parts, least))
	first, last := math.Floor(e.low/step+1e-9), math.Ceil(e.high/step-1e-9)
	a := &axis{low: first * step, high: last * step}
	for i := first; i <= last; i++ {
		a.ticks = append(a.ticks, tick{i * step, spell(i*step, step)})
	}
	return a
}

// spell writes value down to the first digit of step.
func spell(value, step float64) string {
	place := int(math.Floor(math.Log10(step) + 1e-9))
	if value == 0 {
		return "0"
	}
	if size := math.Abs(value); size >= 1e13 || size < 1e-6 {
		return strconv.FormatFloat(value, 'g', max(int(math.Floor(math.Log10(size)+1e-9))-place+1, 1), 64)
	}
	text := strconv.FormatFloat(value, 'f', max(-place, 0), 64)
	if math.Abs(value) >= 10_000 { // so that a year has no comma
		for i := len(strconv.FormatFloat(math.Trunc(value), 'f', 0, 64)) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
			text = text[:i] + "," + text[i:]
		}
	}
	return text
}

// moments lists the spellings of a time that can mean only one.
var moments = []string{
	time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00",
	"2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04", "2006-01",
}

// parseTime gives seconds since 1970, and whether text names a zone.
func parseTime(text string) (seconds float64, zoned, ok bool) {
	for _, layout := range moments {
		if at, err := time.Parse(layout, text); err == nil {
			return float64(at.UnixMilli()) / 1000, layout[len(layout)-2:] == "07" || layout[len(layout)-2:] == "00", true
		}
	}
	return 0, false, false
}

// timeAxis covers e, in seconds, with ticks on round times in UTC.
func timeAxis(e extent) *axis {
	const minute, hour, day, parts = 60, 3600, 86400, 7
	if e.high-e.low < 2 {
		e.low, e.high = e.low-1, e.high+1
	}
	a, rough := &axis{low: e.low, high: e.high}, (e.high-e.low)/parts
	add := func(at time.Time, layout string) {
		if seconds := float64(at.Unix()); seconds >= a.low && seconds <= a.high {
			a.ticks = append(a.ticks, tick{seconds, at.UTC().Format(layout)})
		}
	}
	for _, step := range []float64{1, 5, 15, 30, minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day} {
		if step < rough {
			continue
		}
		layout := time.DateOnly
		if step < minute {
			layout = "Jan 2 15:04:05"
		} else if step < day {
			layout = "Jan 2 15:04"
		}
		for at := math.Ceil(a.low/step) * step; at <= a.high; at += step {
			add(time.Unix(int64(at), 0), layout)
		}
		return a
	}
	months, layout := int(math.Ceil(rough/(31*day))), "Jan 2006"
	if months > 6 {
		months, layout = 12*int(roundStep(max(float64(months)/12, 1))), "2006"
	}
	for at := time.Date(time.Unix(int64(a.low), 0).UTC().Year(), 1, 1, 0, 0, 0, 0, time.UTC); float64(at.Unix()) <= a.high; at = at.AddDate(0, months, 0) {
		add(at, layout)
	}
	return a
}
