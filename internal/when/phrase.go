package when

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/internal/suggest"
)

const (
	weekdayPattern = `(?:(?:sun|mon|tues|wednes|thurs|fri|satur)days?|sun|mon|tues?|weds?|thu(?:rs?)?|fri|sat)`
	monthPattern   = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	ordinalPattern = `(\d\d?(?:st|nd|rd|th)|first|second|third|last)`
)

var (
	isoDate      = lazy.Regexp(`\b(\d{4})-(\d\d?)-(\d\d?)(?:t|\b)`)
	numericDate  = lazy.Regexp(`\b\d+(?:/\d+)+\b|\b\d+[.-]\d+[.-]\d+\b`)
	monthFirst   = lazy.Regexp(`\b` + monthPattern + `\.? (?:the )?(\d\d?|first)(?:st|nd|rd|th)?\b(?:(?: and)? (\d{4})\b)?`)
	dayFirst     = lazy.Regexp(`\b(\d\d?|first)(?:st|nd|rd|th)? (?:of )?` + monthPattern + `\b\.?(?:(?: and)? (\d{4})\b)?`)
	paceWords    = lazy.Regexp(`\b(?:every|each) (?:(` + lengthPattern + `)|(second|minute|hour)\b)`)
	ordinalWords = lazy.Regexp(`\b` + ordinalPattern + `\b(?: days?\b)?`)
	weekdayWords = lazy.Regexp(`\b(?:(?:from )?(` + weekdayPattern + `)(?: ?- ?| to | through | thru ))?(` + weekdayPattern + `)\b`)

	synonyms = strings.NewReplacer(",", " and ", "&", " and ", "a.m.", "am", "p.m.", "pm", "a.m", "am", "p.m", "pm", "o'clock", "",
		"@", " at ", "hourly", "every hour", "everyday", "every day", "week day", "weekday", "business day", "weekday",
		"working day", "weekday", "workday", "weekday", "day after tomorrow", "overmorrow", "once a ", "every ", "once an ", "every ")
	vocabulary = strings.Fields(`every daily weekly monthly yearly weekday weekend today tomorrow noon midnight seconds minutes hours month
		monday tuesday wednesday thursday friday saturday sunday`)
)

// phrase is what plain words say, before it is known whether they agree.
type phrase struct {
	rest string // what has not been read

	pace      string // the length after "every"
	onTheHour bool   // "every hour", with no number
	times     []clock
	weekdays  []int
	monthDays []int // with 0 for the last
	date      *date
	ahead     []int // days from today

	every, daily, weekly, monthly, yearly bool
	next, this, once                      bool
	morning, evening, night               bool
}

// date has no year if none was given.
type date struct {
	year  int
	month time.Month
	day   int
}

// take removes the first match from what is unread.
func (p *phrase) take(pattern *regexp.Regexp) []string {
	m := pattern.FindStringSubmatch(p.rest)
	if m != nil {
		at := pattern.FindStringIndex(p.rest)
		p.rest = p.rest[:at[0]] + " ; " + p.rest[at[1]:] // so that its neighbours do not join
	}
	return m
}

// readPhrase accounts for every word, so that none, such as "except", is passed over.
func readPhrase(text string) (*phrase, error) {
	p := &phrase{rest: strings.Join(strings.Fields(synonyms.Replace(text)), " ")}
	if m := p.take(isoDate()); m != nil {
		p.date = &date{max(number(m[1]), 1), time.Month(number(m[2])), number(m[3])}
	}
	if m := p.take(numericDate()); m != nil {
		return nil, fmt.Errorf("%q could have the day or the month first; write the date like 2027-03-01 or 1 March", m[0])
	}
	if m := p.take(paceWords()); m != nil {
		if p.pace = m[1]; p.pace == "" {
			p.pace, p.onTheHour = "1 "+m[len(m)-1], m[len(m)-1] == "hour"
		}
	}
	if err := p.readTimes(); err != nil {
		return nil, err
	}
	p.readDays()
	for word := range strings.FieldsSeq(p.rest) {
		if err := p.readWord(word); err != nil {
			return nil, err
		}
	}
	return p, p.settleTimes()
}

func (p *phrase) readDays() {
	if p.date == nil {
		if m := p.take(dayFirst()); m != nil {
			p.date = &date{number(m[3]), month(m[2]), ordinal(m[1])}
		} else if m := p.take(monthFirst()); m != nil {
			p.date = &date{number(m[3]), month(m[1]), ordinal(m[2])}
		}
	}
	for m := p.take(ordinalWords()); m != nil; m = p.take(ordinalWords()) {
		p.monthDays = append(p.monthDays, ordinal(m[1]))
	}
	for m := p.take(weekdayWords()); m != nil; m = p.take(weekdayWords()) {
		from, to := weekday(cmp.Or(m[1], m[2])), weekday(m[2])
		p.weekdays = append(p.weekdays, weekdayRange(from, to, 1)...)
		p.every = p.every || m[1] != "" || strings.HasSuffix(m[2], "days")
	}
}

func (p *phrase) readWord(word string) error {
	flags := map[string]*bool{
		"every": &p.every, "each": &p.every, "day": &p.daily, "daily": &p.daily, "week": &p.weekly, "weekly": &p.weekly,
		"month": &p.monthly, "monthly": &p.monthly, "year": &p.yearly, "yearly": &p.yearly, "annually": &p.yearly,
		"next": &p.next, "this": &p.this, "once": &p.once,
		"morning": &p.morning, "afternoon": &p.evening, "evening": &p.evening, "night": &p.night,
	}
	if flag := flags[word]; flag != nil {
		*flag = true
		return nil
	}
	switch word {
	case ";", "at", "on", "of", "the", "and", "in":
	case "weekday", "weekdays":
		p.every, p.weekdays = true, append(p.weekdays, 1, 2, 3, 4, 5)
	case "weekend", "weekends":
		p.every, p.weekdays = true, append(p.weekdays, 6, 0)
	case "nightly":
		p.every, p.night = true, true
	case "today":
		p.ahead = append(p.ahead, 0)
	case "tonight":
		p.ahead, p.night = append(p.ahead, 0), true
	case "tomorrow":
		p.ahead = append(p.ahead, 1)
	case "overmorrow":
		p.ahead = append(p.ahead, 2)
	case "other", "biweekly", "fortnightly", "fortnight", "months", "years":
		return errors.New(`a schedule cannot count weeks, months or years; name the days, like "the 1st and 15th at 9am", or give a length, like "every 14 days"`)
	default:
		return fmt.Errorf("%q is not understood here%s; %s", word, suggest.Hint(word, slices.DeleteFunc(slices.Clone(vocabulary), func(w string) bool { return w == word })), examples)
	}
	return nil
}

// weekday is 0 for Sunday to 6 for Saturday, or -1.
func weekday(name string) int {
	for d := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(d.String()), strings.TrimSuffix(name, "s")) {
			return int(d)
		}
	}
	return -1
}

// month reads a match of monthPattern.
func month(name string) time.Month {
	t, _ := time.Parse("Jan", name[:3])
	return t.Month()
}

// ordinal is 0 for "last", and -1 for "0th".
func ordinal(word string) int {
	if n := number(strings.TrimRight(word, "stndrh")); n > 0 {
		return n
	}
	return slices.Index([]string{"last", "first", "second", "third"}, word)
}
