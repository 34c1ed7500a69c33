package when

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/reprise/reprise/internal/lazy"
)

// lastDay is the day-of-month field that means each month's last.
const lastDay = "l"

var macros = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// cronFields names each field, and counts the values that it can have.
var cronFields = []struct {
	name, allowed string
	size          int
}{
	{"minute", "0-59", 60}, {"hour", "0-23", 24}, {"day of the month", "1-31, or L for the last", 31},
	{"month", "1-12 or JAN-DEC", 12}, {"day of the week", "0-7 or SUN-SAT", 7},
}

// cronRange is one entry of a field's list: from, to and step.
var cronRange = lazy.Regexp(`^(?:[*?]|(\d+|[a-z]{3,})(?:-(\d+|[a-z]{3,}))?)(?:/(\d+))?$`)

func fromCron(text string, now time.Time) (Spec, error) {
	if length, ok := strings.CutPrefix(text, "@every"); ok {
		return interval(strings.TrimSpace(length), now)
	}
	if strings.HasPrefix(text, "@") && macros[text] == "" {
		return Spec{}, fmt.Errorf("%q is not a schedule; use @hourly, @daily, @weekly, @monthly, @yearly or @every 10m", text)
	}
	text = cmp.Or(macros[text], text)
	c, err := parseCron(text)
	if err != nil {
		return Spec{}, err
	}
	if c.match(now.UTC()).IsZero() {
		return Spec{}, errors.New("that date never comes; choose a day that the month has")
	}
	return Spec{Cron: text}, nil
}

// parseCron keeps from robfig/cron what it would misread, and rewrites what it would refuse.
func parseCron(text string) (calendar, error) {
	fields := strings.Fields(text)
	if len(fields) != len(cronFields) {
		return calendar{}, fmt.Errorf(`cron has 5 fields (minute, hour, day, month, weekday), and this has %d; write it like "30 6 * * 1-5" or "@every 10s"`, len(fields))
	}
	c := calendar{last: fields[2] == lastDay}
	if c.last {
		if fields[2] = "28-31"; fields[4] != "*" && fields[4] != "?" {
			return calendar{}, errors.New("L, the last day of the month, cannot go with a day of the week; make the fifth field *")
		}
	}
	for i, field := range fields {
		var err error
		if fields[i], err = mendField(i, field); err != nil {
			return calendar{}, err
		}
	}
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return calendar{}, fmt.Errorf("%w; cron takes minutes 0-59, hours 0-23, days 1-31, months 1-12 and weekdays 0-7, with ranges from low to high", err)
	}
	c.SpecSchedule = schedule.(*cron.SpecSchedule)
	c.Location = time.UTC
	return c, nil
}

func mendField(i int, field string) (string, error) {
	f, entries := cronFields[i], strings.Split(field, ",")
	for n, entry := range entries {
		m := cronRange().FindStringSubmatch(entry)
		if m == nil {
			return "", fmt.Errorf("%q is not a cron %s; use %s, with *, lists, ranges and steps", field, f.name, f.allowed)
		}
		step := number(cmp.Or(m[3], "1"))
		if step < 1 || step > f.size {
			return "", fmt.Errorf(`the step in %q must be 1 to %d, because it starts again with each round of the %s; for an even pace, write it like "every 90 minutes"`, entry, f.size, f.name)
		}
		if i == len(cronFields)-1 && m[1] != "" {
			to := cmp.Or(m[2], m[1])
			if m[2] == "" && m[3] != "" {
				to = "6"
			}
			from, until := cronWeekday(m[1]), cronWeekday(to)
			if from < 0 || until < 0 {
				return "", fmt.Errorf("%q is not a cron %s; use %s", entry, f.name, f.allowed)
			}
			entries[n] = commas(weekdayRange(from, until, step))
		}
	}
	return strings.Join(entries, ","), nil
}

// cronWeekday is 0 to 7, or -1.
func cronWeekday(text string) int {
	if n, err := strconv.Atoi(text); err == nil && n <= 7 {
		return n
	}
	return weekday(text)
}

// weekdayRange may wrap around the weekend. Sunday comes out as 0.
func weekdayRange(from, to, step int) (days []int) {
	if to < from {
		to += 7
	}
	for day := from; day <= to; day += step {
		days = append(days, day%7)
	}
	return days
}

// number reads digits. Too many of them give the largest int, and none give 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// commas is a cron field that lists values, or allows all if there are none.
func commas(values []int) string {
	return cmp.Or(strings.Join(spell(values, strconv.Itoa), ","), "*")
}
