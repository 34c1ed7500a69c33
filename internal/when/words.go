package when

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// maxListed is how many times of day are spelled out one by one.
	maxListed = 8
	// unrestricted is the bit with which robfig/cron marks a field that was *.
	unrestricted = 1 << 63
	everyDay     = "every day"
)

// Words says the schedule in English, with its zone: "every weekday at 06:30 (Europe/Berlin)".
// It is made from what will fire, not from what was typed.
func (s Spec) Words() string {
	words := "never"
	switch {
	case s.Cron != "":
		if c, err := parseCron(s.Cron); err == nil {
			words = c.words()
		}
	case s.Every > 0:
		words = "every " + lengthWords(s.Every)
	case s.Once():
		at, layout := time.Unix(s.At, 0).In(s.Zone()), "15:04"
		if at.Second() != 0 {
			layout = time.TimeOnly
		}
		words = "once, on " + at.Format(longDate+" at "+layout)
	}
	return fmt.Sprintf("%s (%s)", words, s.Zone())
}

func lengthWords(seconds int64) string {
	var parts []string
	for _, name := range []string{"day", "hour", "minute", "second"} {
		unit := int64(units[name[0]] / time.Second)
		switch n := seconds / unit; {
		case n == 1 && name == "day": // "every day" would promise a time of day
			continue
		case n == 1:
			parts = append(parts, "1 "+name)
		case n > 1:
			parts = append(parts, fmt.Sprintf("%d %ss", n, name))
		}
		seconds %= unit
	}
	if len(parts) == 1 && parts[0] != "1 hour" { // "every hour" is on the hour
		return strings.TrimPrefix(parts[0], "1 ")
	}
	return list(parts)
}

func (c calendar) words() string {
	hours, minutes, days := members(c.Hour), members(c.Minute), c.dayWords()
	at := func(hour, minute int) string { return fmt.Sprintf("%02d:%02d", hour, minute) }
	if len(hours)*len(minutes) <= maxListed {
		var times []string
		for _, hour := range hours {
			times = append(times, spell(minutes, func(minute int) string { return at(hour, minute) })...)
		}
		return days + " at " + list(times)
	}
	words := minuteWords(minutes)
	switch first, last := hours[0], hours[len(hours)-1]; {
	case len(hours) == 24:
	case last-first == len(hours)-1:
		words += " from " + at(first, minutes[0]) + " to " + at(last, minutes[len(minutes)-1])
	default:
		words = strings.Replace(words, "every hour at", "at", 1) + " in the hours " + ranges(hours, strconv.Itoa)
	}
	if days != everyDay {
		words += ", " + days
	}
	return words
}

func minuteWords(minutes []int) string {
	step := 60 / len(minutes)
	even := len(minutes) > 1 && 60%len(minutes) == 0
	for i, minute := range minutes {
		even = even && minute == i*step
	}
	if even {
		return "every " + lengthWords(int64(step)*60)
	}
	return "every hour at " + ranges(minutes, func(minute int) string { return fmt.Sprintf(":%02d", minute) })
}

func (c calendar) dayWords() string {
	monthDays, weekdays := members(c.Dom), members(c.Dow)
	months, during := "every month", ""
	if named := members(c.Month); len(named) < 12 {
		months = ranges(named, func(m int) string { return time.Month(m).String() })
		during = " in " + months
	}
	byMonth, byWeek := "on the "+ranges(monthDays, nth)+" of "+months, weekdayWordsOf(weekdays)+during
	switch {
	case c.last:
		return "on the last day of " + months
	case c.Dom&unrestricted != 0:
		return byWeek
	case len(monthDays) == 31:
		return everyDay + during
	case c.Dow&unrestricted != 0:
		return byMonth
	case len(weekdays) == 7:
		return byWeek
	}
	return byMonth + " and also " + byWeek // cron fires when either fits
}

func weekdayWordsOf(days []int) string {
	switch {
	case len(days) == 7:
		return everyDay
	case slices.Equal(days, []int{1, 2, 3, 4, 5}):
		return "every weekday"
	case days[0] == 0:
		days = append(days[1:], 7)
	}
	return "every " + ranges(days, func(d int) string { return time.Weekday(d % 7).String() })
}

func nth(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10 != 1 {
		return strconv.Itoa(n) + []string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + "th"
}

func members(field uint64) (values []int) {
	for value := range 60 {
		if field&(1<<value) != 0 {
			values = append(values, value)
		}
	}
	return values
}

// ranges lists rising values, with four or more in a row as "1 to 4".
func ranges(values []int, name func(int) string) string {
	var parts []string
	for len(values) > 0 {
		n := 1
		for n < len(values) && values[n] == values[0]+n {
			n++
		}
		if n >= 4 {
			parts = append(parts, name(values[0])+" to "+name(values[n-1]))
		} else {
			parts = append(parts, spell(values[:n], name)...)
		}
		values = values[n:]
	}
	return list(parts)
}

func spell(values []int, name func(int) string) (names []string) {
	for _, value := range values {
		names = append(names, name(value))
	}
	return names
}

func list(parts []string) string {
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}
