package when

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/reprise/reprise/internal/lazy"
)

// maxText is the longest schedule, in bytes. Cron that lists every value fits.
const maxText = 500

const examples = `write it like "every weekday at 06:30", "tomorrow 9am", "every 10 minutes" or "30 6 * * 1-5"`

var (
	typography = strings.NewReplacer("–", "-", "—", "-", "‑", "-", "−", "-", "’", "'", "‘", "'", "“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)
	cronStart  = lazy.Regexp(`^@|^\*|^[\d*?,/-]+ [\d*?,/-]+( |$)`)
)

// Parse reads five fields of cron, a macro such as @daily or @every 10s, or
// plain English such as "every weekday at 06:30" and "tomorrow 9am". An hour with
// no am or pm is on the 24-hour clock. An interval counts from now.
//
// Times are in zone, or UTC if it is nil, unless the text starts with CRON_TZ= or
// ends with a zone's name. The result fires at least once after now. An error gives
// the cause and the next step, and may quote the text.
func Parse(text string, zone *time.Location, now time.Time) (Spec, error) {
	if len(text) > maxText {
		return Spec{}, fmt.Errorf("the schedule is over %d bytes long; %s", maxText, examples)
	}
	text, zone, err := cutZone(tidy(text), zone)
	if err != nil {
		return Spec{}, err
	}
	text, now = strings.ToLower(text), now.In(zone)
	var s Spec
	switch {
	case text == "":
		err = errors.New("the schedule does not say when; " + examples)
	case cronStart().MatchString(text) && !isoDate().MatchString(text):
		s, err = fromCron(text, now)
	default:
		s, err = fromEnglish(text, now)
	}
	if err != nil {
		return Spec{}, err
	}
	s.TZ = zone.String()
	return s, nil
}

// tidy drops what typing and pasting add: odd spaces and dashes, quotes, a full stop.
func tidy(text string) string {
	words := strings.FieldsFunc(typography.Replace(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	const quotes = " \"'`"
	return strings.TrimRight(strings.TrimLeft(strings.Join(words, " "), quotes), quotes+".!")
}
