package when

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/lazy"
)

var (
	delay = lazy.Regexp(`^(?:once )?(?:in (` + lengthPattern + `)|(?P<before>` + lengthPattern + `) from now)$`)

	errNoTime = errors.New(`the schedule has no time of day; add one, like "at 9am" or "at 06:30"`)
	errMixed  = errors.New(`those days do not go together; use one kind: weekdays ("every Monday"), days of the month ("the 1st of the month") or a date`)
)

func fromEnglish(text string, now time.Time) (Spec, error) {
	if m := delay().FindStringSubmatch(text); m != nil {
		length, err := parseLength(m[1] + m[delay().SubexpIndex("before")])
		return Spec{At: now.Add(length).Unix()}, err
	}
	if at, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err == nil {
		return single(at, now)
	}
	p, err := readPhrase(text)
	if err != nil {
		return Spec{}, err
	}
	if !p.repeats() {
		return p.single(now)
	}
	if p.once || p.next || p.this || p.ahead != nil || p.date != nil && p.date.year != 0 {
		return Spec{}, errors.New("the schedule both repeats and names a single day; keep one or the other")
	}
	days, err := p.cronDays()
	if err != nil {
		return Spec{}, err
	}
	if p.pace != "" {
		return p.paced(days, now)
	}
	times, err := p.cronTimes()
	if err != nil {
		return Spec{}, err
	}
	return fromCron(times+" "+days, now)
}

func (p *phrase) repeats() bool {
	return p.every || p.daily || p.weekly || p.monthly || p.yearly || p.pace != "" || len(p.monthDays) > 1
}

// cronDays is cron's last three fields.
func (p *phrase) cronDays() (string, error) {
	byWeek, byMonth, byYear := p.weekly || p.weekdays != nil, p.monthly || p.monthDays != nil, p.yearly || p.date != nil
	switch {
	case byWeek && byMonth || byYear && (byWeek || byMonth):
		return "", errMixed
	case p.weekdays != nil:
		return "* * " + commas(distinct(p.weekdays)), nil
	case p.monthDays != nil:
		return p.cronMonthDays()
	case p.date != nil:
		if _, err := p.date.in(2000); err != nil { // a leap year
			return "", err
		}
		return fmt.Sprintf("%d %d *", p.date.day, p.date.month), nil
	case byWeek || byMonth || byYear:
		return "", errors.New(`the schedule does not say which day; write it like "every Monday at 9am", "the 1st of the month at 9am" or "every 1 March at 9am"`)
	}
	return "* * *", nil
}

func (p *phrase) cronMonthDays() (string, error) {
	switch days := distinct(p.monthDays); {
	case p.every && !p.monthly: // "every 2nd day"
		return "", errors.New(`that could be a day of the month or a count of days; write it like "the 2nd of the month at 9am" or "every 2 days"`)
	case slices.Equal(days, []int{0}):
		return lastDay + " * *", nil
	case days[0] == 0:
		return "", errors.New("the last day of the month cannot go with other days; make a schedule for each")
	case days[0] < 0 || slices.Max(days) > 28:
		return "", errors.New(`not every month has that day; use the 1st to the 28th, "the last day of the month", or cron to skip shorter months`)
	default:
		return commas(days) + " * *", nil
	}
}

// cronTimes is cron's first two fields.
func (p *phrase) cronTimes() (string, error) {
	var hours, minutes, both []int
	for _, c := range p.times {
		hours, minutes, both = append(hours, c.hour), append(minutes, c.minute), append(both, c.hour*60+c.minute)
	}
	switch hours, minutes = distinct(hours), distinct(minutes); {
	case hours == nil || hours[0] == anyHour:
		return "", errNoTime
	case len(hours)*len(minutes) != len(distinct(both)):
		return "", errors.New("the times of one schedule must share their minutes, like 09:30 and 17:30; make a schedule for each")
	}
	return commas(minutes) + " " + commas(hours), nil
}

// paced is an interval, or cron where the words tie it to the clock or to some days.
func (p *phrase) paced(days string, now time.Time) (Spec, error) {
	s, err := interval(p.pace, now)
	if err != nil {
		return s, err
	}
	var past []int
	for _, c := range p.times {
		if c.hour == anyHour {
			past = append(past, c.minute)
		}
	}
	const minute, hour = 60, 3600
	switch {
	case len(past) < len(p.times) || p.morning || p.evening || p.night || past != nil && s.Every != hour:
		return s, errors.New(`an interval counts from now, so it takes no time of day; drop the time, or write it like "every day at 9am", "every hour at :15" or "*/15 9-17 * * *"`)
	case past != nil || p.onTheHour:
		if past == nil {
			past = []int{0}
		}
		return fromCron(commas(distinct(past))+" * "+days, now)
	case days == "* * *":
		return s, nil
	case s.Every%minute == 0 && hour%s.Every == 0:
		return fromCron(fmt.Sprintf("*/%d * %s", s.Every/minute, days), now)
	case s.Every%hour == 0 && 24*hour%s.Every == 0:
		return fromCron(fmt.Sprintf("0 */%d %s", s.Every/hour, days), now)
	}
	return s, errors.New("on chosen days, an interval must be minutes that divide an hour or hours that divide a day; change it, or drop the days")
}

func distinct(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }
