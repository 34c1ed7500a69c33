package command

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage/record"
)

const defaultGrace = time.Hour

// parts is what follows a plan's name, sorted.
type parts struct {
	words, inputs []string
	prose         []string // both, in their order
	flags         map[string]string
}

// optionStart leaves out what prose holds, such as "df -h" and "-5".
var optionStart = regexp.MustCompile(`^[-–—]+\pL{2}`)

// sortParts takes flags as --name=value, with whatever dashes a keyboard made of those.
func sortParts(words []string, known ...string) (p parts, err error) {
	p.flags = map[string]string{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, value, paired := strings.Cut(strings.TrimLeft(word, "-–—"), "=")
		switch flag := strings.ToLower(name); {
		case optionStart.MatchString(word):
			if !slices.Contains(known, flag) {
				return p, fmt.Errorf("There is no option --%.40s%s.", name, suggest.Hint(flag, known))
			}
			if !paired && i+1 < len(words) {
				i++
				value = words[i]
			}
			p.flags[flag] = value
		case paired && name != "CRON_TZ" && name != "TZ":
			p.inputs, p.prose = append(p.inputs, word), append(p.prose, word)
		default:
			p.words, p.prose = append(p.words, word), append(p.prose, word)
		}
	}
	return p, nil
}

func (p parts) duration(flag string, otherwise time.Duration) (time.Duration, error) {
	text, given := p.flags[flag]
	if !given {
		return otherwise, nil
	}
	d, err := plan.ParseWait(strings.TrimRight(text, wrapping))
	if err != nil || d < time.Second {
		return 0, fmt.Errorf("Give --%s a length of time of a second or more, such as 30m.", flag)
	}
	return d, nil
}

func (p parts) terms(zone *time.Location, named map[string]record.ChannelID) (t record.Terms, err error) {
	if t.When, err = when.Parse(strings.Join(p.words, " "), zone, time.Now()); err != nil {
		return t, err
	}
	t.Report = choice[record.ReportMode](strings.ReplaceAll(cmp.Or(p.flags["report"], "always"), "-", "_"))
	if !slices.Contains(record.ReportModes(), t.Report) {
		return t, errors.New("Give --report as always, on_change or on_failure.")
	}
	overlap := choice[string](cmp.Or(p.flags["overlap"], "skip"))
	if t.Queue = overlap == "queue"; !t.Queue && overlap != "skip" {
		return t, errors.New("Give --overlap as skip or queue.")
	}
	to := strings.TrimRight(p.flags["to"], ".,")
	if t.To, err = config.ParseChannel(cmp.Or(string(named[to]), to)); err != nil {
		return t, fmt.Errorf("What follows --to %w.", err)
	}
	t.Grace, err = p.duration("grace", defaultGrace)
	return t, err
}
