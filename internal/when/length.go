package when

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/lazy"
)

const (
	day       = 24 * time.Hour
	maxLength = 3660 * day

	amountPattern = `(\d+(?:\.\d+)?|an? |half(?: an?)? |one |two |three |four |five |six |seven |eight |nine |ten |twelve |fifteen |twenty |thirty )`
	unitPattern   = `(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)`
	termPattern   = amountPattern + ` ?` + unitPattern
	// lengthPattern matches "90m", "1h30m" and "an hour and 30 minutes".
	lengthPattern = `(?:` + termPattern + `(?: and | )?)*` + termPattern + `\b`
)

var (
	term        = lazy.Regexp(termPattern)
	wholeLength = lazy.Regexp(`^` + lengthPattern + `$`)
	units       = map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}
	amounts     = map[string]float64{
		"half": 0.5, "a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7,
		"eight": 8, "nine": 9, "ten": 10, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30,
	}
)

// parseLength reads a length of time. A day is 24 hours.
func parseLength(text string) (time.Duration, error) {
	var total float64
	for _, m := range term().FindAllStringSubmatch(text, -1) {
		amount, err := strconv.ParseFloat(m[1], 64)
		if err != nil {
			amount = amounts[strings.Fields(m[1])[0]]
		}
		total += amount * float64(units[m[2][0]])
	}
	length := time.Duration(min(total, float64(maxLength+day))).Round(time.Millisecond)
	if !wholeLength().MatchString(text) || length < time.Second || length > maxLength || length%time.Second != 0 {
		return 0, fmt.Errorf(`%q is not a whole number of seconds from 1 second to 10 years; write it like "10s", "20 minutes" or "1h30m"`, text)
	}
	return length, nil
}

// interval is anchored at now, so its firings do not depend on when they are asked for.
func interval(text string, now time.Time) (Spec, error) {
	length, err := parseLength(text)
	return Spec{Every: int64(length / time.Second), At: now.Unix()}, err
}
