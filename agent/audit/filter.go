package audit

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// maxValue is the longest value of a filter, in bytes.
const maxValue = 1024

// Filter selects entries. A zero field selects all.
type Filter struct {
	Since   time.Time        `json:"since,omitzero"`   // included
	Until   time.Time        `json:"until,omitzero"`   // not included
	Person  record.UserID    `json:"person,omitempty"` // who asked or who decided
	Channel record.ChannelID `json:"channel,omitempty"`
	Tool    record.ToolName  `json:"tool,omitempty"`
	Outcome record.State     `json:"outcome,omitempty"`
}

func (f Filter) matches(e record.Entry) bool {
	return (f.Since.IsZero() || !e.At.Before(f.Since)) &&
		(f.Until.IsZero() || e.At.Before(f.Until)) &&
		(f.Person == "" || f.Person == e.Actor || f.Person == e.By) &&
		(f.Channel == "" || f.Channel == e.Channel) &&
		(f.Tool == "" || f.Tool == e.Tool) &&
		(f.Outcome == "" || f.Outcome == e.To)
}

var (
	filterNames = []string{"since", "until", "person", "channel", "tool", "outcome"}
	outcomes    = []record.State{
		record.Done, record.Failed, record.Denied, record.Expired, record.Cancelled, record.Stopped,
		record.Skipped, record.Unknown, record.Ready, record.Running, record.Waiting,
	}
)

// ParseFilter reads a filter as people type it. A time with no zone is in UTC.
func ParseFilter(pairs map[string]string, now time.Time) (f Filter, err error) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if !slices.Contains(filterNames, strings.ToLower(name)) {
			return Filter{}, fmt.Errorf("there is no filter %.40q%s; use %s", name, suggest.Hint(name, filterNames), strings.Join(filterNames, ", "))
		}
		value := strings.TrimSpace(pairs[name])
		if err := f.set(strings.ToLower(name), value, now); err != nil {
			return Filter{}, fmt.Errorf("%s: %.60q %w", name, value, err)
		}
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return Filter{}, errors.New("since is not before until, so nothing can match; swap them")
	}
	return f, nil
}

func (f *Filter) set(name, value string, now time.Time) (err error) {
	switch {
	case value == "":
		return errors.New("is empty; give a value, or leave the filter out")
	case len(value) > maxValue || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
		return fmt.Errorf("is not one line of text of at most %d bytes", maxValue)
	}
	switch name {
	case "since":
		f.Since, _, err = parseTime(value, now)
	case "until":
		_, f.Until, err = parseTime(value, now)
	case "person":
		f.Person, err = parseID[record.UserID](value, personForms, "is not an account id such as U012ABC or @ops:example.org, or a login name")
	case "channel":
		f.Channel, err = parseID[record.ChannelID](value, channelForms, "is not a channel id such as C012ABC or !room:example.org, or a terminal's full workspace path")
	case "tool":
		f.Tool = record.ToolName(value)
	default:
		if f.Outcome = record.State(strings.ToLower(value)); !slices.Contains(outcomes, f.Outcome) {
			err = fmt.Errorf("is not an outcome%s; use one of %v", suggest.Hint(f.Outcome, outcomes), outcomes)
		}
	}
	return err
}

var (
	ago   = lazy.Regexp(`^(\d{1,4}) ?([dw])$`)
	units = map[string]time.Duration{"d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

// parseTime returns the start and end of a day, or else one instant twice.
func parseTime(text string, now time.Time) (start, end time.Time, err error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil && inRange(day) {
		return day, day.AddDate(0, 0, 1), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1)); err == nil && inRange(at) {
			return at.UTC(), at.UTC(), nil
		}
	}
	text = strings.ToLower(text)
	back, err := time.ParseDuration(text)
	if m := ago().FindStringSubmatch(text); m != nil {
		n, _ := strconv.Atoi(m[1]) // four digits fit
		back, err = time.Duration(n)*units[m[2]], nil
	}
	if err != nil || back < 0 {
		return start, end, errors.New("is not a time; write 30m, 24h, 7d, 2w, 2027-01-02 or 2027-01-02T15:04")
	}
	at := now.Add(-back).UTC()
	return at, at, nil
}

// inRange keeps out the zero time, which means no limit, and years that JSON cannot hold.
func inRange(t time.Time) bool { return t.Year() >= 1970 && t.Year() < 9999 }

// idForm is how one platform's ids are typed. The pattern's group is the platform's own id.
type idForm struct {
	platform record.Platform
	pattern  func() *regexp.Regexp
}

var (
	personForms = []idForm{
		{record.Slack, lazy.Regexp(`^(?:slack:)?@?([UWB][A-Z0-9]+)$`)},
		{record.Console, lazy.Regexp(`^console:(.+)$`)},
		{record.Matrix, lazy.Regexp(`^(?:matrix:)?(@[^:\s]+:\S+)$`)},
		{record.Console, lazy.Regexp(`^@?([^:@\s<>]+)$`)},
	}
	channelForms = []idForm{
		{record.Slack, lazy.Regexp(`^(?:slack:)?#?([CDG][A-Z0-9]+)$`)},
		{record.Matrix, lazy.Regexp(`^(?:matrix:)?(!\S+)$`)},
		{record.Console, lazy.Regexp(`^(?:console:)?(/.*)$`)},
	}
	mention = lazy.Regexp(`^<([^|>]*)(?:\|.*)?>$`)
	// bareMatrixUser is one without its @. A server's name has a dot or a port, or is localhost.
	bareMatrixUser = lazy.Regexp(`^(?:matrix:)?([^:@!\s]+:(?:\S*[.:]\S+|localhost))$`)
)

func parseID[ID ~string](text string, forms []idForm, help string) (ID, error) {
	text = mention().ReplaceAllString(text, "$1")
	for _, candidate := range []string{text, bareMatrixUser().ReplaceAllString(text, "@$1")} {
		for _, form := range forms {
			if m := form.pattern().FindStringSubmatch(candidate); m != nil {
				return ID(string(form.platform) + ":" + m[1]), nil
			}
		}
	}
	return "", errors.New(help)
}
