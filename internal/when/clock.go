package when

import (
	"errors"
	"fmt"

	"github.com/reprise/reprise/internal/lazy"
)

const (
	// sureTime cannot be taken for a day of the month, as a bare hour could.
	sureTime = `(?:\d\d?(?:[:.]\d\d){0,2} ?[ap]m|\d\d?(?:[:.]\d\d){1,2}|(?:12 )?(?:noon|midday|midnight))\b`
	anyTime  = `(?:` + sureTime + `|:?\d\d?\b)`
)

var (
	timeList = lazy.Regexp(`\bat ` + anyTime + `(?:(?: and)+ (?:at )?` + anyTime + `)*|\b` + sureTime + `(?:(?: and)+ (?:at )?` + sureTime + `)*`)
	oneTime  = lazy.Regexp(`(?:12 )?(noon|midday|midnight)|:(\d\d?)|(\d\d?)(?:[:.](\d\d))?(?:[:.](\d\d))? ?([ap]m)?`)
)

// anyHour is the hour of a time such as ":15".
const anyHour = -1

// clock is a time of day.
type clock struct {
	hour, minute int
	loose        bool // it could be meant as am or as pm
	twelve       bool // it was written with am or pm
	midnight     bool // it was written as that word
}

func (p *phrase) readTimes() error {
	list := p.take(timeList())
	if list == nil {
		return nil
	}
	for _, m := range oneTime().FindAllStringSubmatch(list[0], -1) {
		c, err := parseClock(m)
		if err != nil {
			return err
		}
		p.times = append(p.times, c)
	}
	return nil
}

// parseClock reads a match of oneTime.
func parseClock(m []string) (clock, error) {
	word, past, hour, minute, second, half := m[1], m[2], m[3], m[4], m[5], m[6]
	c := clock{hour: number(hour), minute: number(minute + past), twelve: half != ""}
	switch {
	case word == "midnight":
		c.midnight = true
	case word != "":
		c.hour = 12
	case c.hour > 23 || c.minute > 59 || c.twelve && (c.hour == 0 || c.hour > 12):
		return c, fmt.Errorf("there is no time %q; write it like 06:30, 18:30 or 6:30pm", m[0])
	case number(second) != 0:
		return c, fmt.Errorf("%q has seconds; give the time to the minute", m[0])
	case past != "":
		c.hour = anyHour
	case half == "am":
		c.hour %= 12
	case half == "pm":
		c.hour = c.hour%12 + 12
	default:
		c.loose = c.hour <= 12 && hour[0] != '0'
	}
	return c, nil
}

// settleTimes applies words such as "evening" to the hours that could go either way.
func (p *phrase) settleTimes() error {
	var loose, twelve bool
	for i := range p.times {
		c := &p.times[i]
		switch {
		case !c.loose:
		case c.hour == 12 && (p.night || p.morning):
			return errors.New("12 could be noon or midnight here; say which")
		case c.hour < 12 && (p.evening || p.night && c.hour >= 6):
			c.hour += 12
		default:
			loose = true
		}
		if p.morning && c.hour >= 12 || p.evening && c.hour < 12 {
			return errors.New("the time is not in the part of the day that is named; give just the time, like 06:30 or 6:30pm")
		}
		twelve = twelve || c.twelve
	}
	if loose && twelve {
		return errors.New("only some of the times say am or pm; add it to each")
	}
	return nil
}
