package when

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

const longDate = "Monday 2 January 2006"

func single(at, now time.Time) (Spec, error) {
	if at.Unix() <= now.Unix() {
		const layout = longDate + " at 15:04"
		return Spec{}, fmt.Errorf("%s has passed: in %s it is %s; give a later time", at.In(now.Location()).Format(layout), now.Location(), now.Format(layout))
	}
	return Spec{At: at.Unix()}, nil
}

// single is a schedule with one firing.
func (p *phrase) single(now time.Time) (Spec, error) {
	switch {
	case len(p.times) == 0 || p.times[0].hour == anyHour:
		return Spec{}, errNoTime
	case len(p.times) > 1 || len(p.weekdays) > 1 || len(p.ahead) > 1:
		return Spec{}, errors.New(`that names several times but does not say that they repeat; start with "every", or make a schedule for each`)
	case p.times[0].midnight || p.night && p.times[0].hour < 12:
		return Spec{}, errors.New("that night could be at the start of the day or at its end; give the date and time, like 2027-03-01 00:00")
	}
	sinceMidnight := time.Duration(p.times[0].hour)*time.Hour + time.Duration(p.times[0].minute)*time.Minute
	today := reading(now).Truncate(day)
	first := today // on which the time is still to come
	if !today.Add(sinceMidnight).After(reading(now)) {
		first = first.Add(day)
	}
	chosen, err := p.singleDay(today, first)
	if err != nil {
		return Spec{}, err
	}
	if p.weekdays != nil && int(chosen.Weekday()) != p.weekdays[0] {
		return Spec{}, fmt.Errorf("that day is %s, not a %s; correct one or the other", chosen.Format(longDate), time.Weekday(p.weekdays[0]))
	}
	r := chosen.Add(sinceMidnight)
	at, said := reach(r, now.Location()), r.Format("15:04 on "+longDate)
	switch {
	case !reading(at).Equal(r):
		return Spec{}, fmt.Errorf("the clocks in %s skip %s; choose a time from %s on", now.Location(), said, at.Format("15:04"))
	case repeated(at):
		return Spec{}, fmt.Errorf("the clocks in %s show %s twice; choose another time, or give it in UTC", now.Location(), said)
	}
	return single(at, now)
}

// singleDay is the reading at the start of the day that is named.
func (p *phrase) singleDay(today, first time.Time) (time.Time, error) {
	named := []bool{p.ahead != nil, p.date != nil, p.monthDays != nil}
	switch named = slices.DeleteFunc(named, func(is bool) bool { return !is }); {
	case len(named) > 1 || len(named) > 0 && p.next:
		return today, errMixed
	case p.ahead != nil:
		return today.AddDate(0, 0, p.ahead[0]), nil
	case p.date != nil:
		return p.date.from(today)
	case p.monthDays != nil:
		return today, errors.New(`that could be once or monthly; name the month, like "1 March at 9am", or add "of every month"`)
	case p.weekdays != nil:
		return p.comingWeekday(today, first)
	case p.this:
		return today, nil
	case p.once:
		return first, nil
	}
	return today, errors.New(`that could be once or daily; add "today", "tomorrow" or "every day"`)
}

func (p *phrase) comingWeekday(today, first time.Time) (time.Time, error) {
	if p.next {
		first = today.Add(day)
	}
	coming := first.AddDate(0, 0, (p.weekdays[0]-int(first.Weekday())+7)%7)
	_, thisWeek := today.ISOWeek()
	if _, week := coming.ISOWeek(); p.next && week == thisWeek {
		return coming, fmt.Errorf("next %s could be %s or %s; give the date",
			coming.Weekday(), coming.Format(time.DateOnly), coming.AddDate(0, 0, 7).Format(time.DateOnly))
	}
	return coming, nil
}

// from is the date, or without a year the first such date from today on.
func (d date) from(today time.Time) (time.Time, error) {
	if d.year != 0 {
		return d.in(d.year)
	}
	year := today.Year()
	if d.month < today.Month() || d.month == today.Month() && d.day < today.Day() {
		year++
	}
	return d.in(year)
}

func (d date) in(year int) (time.Time, error) {
	t := time.Date(year, d.month, d.day, 0, 0, 0, 0, time.UTC)
	if t.Month() != d.month || t.Day() != d.day {
		return t, errors.New("that date is not in the calendar; check the day and the month")
	}
	return t, nil
}
