package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/internal/suggest"
)

// parts is what follows a plan's name, sorted.
type parts struct {
	words, inputs []string
	options       map[string]string
}

// optionStart leaves out what prose holds, such as "df -h" and "-5".
var optionStart = lazy.Regexp(`^-+\pL{2}`)

// optionOf is the name of the option that a word starts with, whatever a keyboard made of its dashes; "" if none.
func optionOf(word string) string {
	name, _, _ := strings.Cut(word, "=")
	if name = ascii(name); !optionStart().MatchString(name) {
		return ""
	}
	return choice[string](strings.TrimLeft(name, "-"))
}

func noOption(name string, known ...string) error {
	return fmt.Errorf("There is no option --%.40s%s. This takes --%s.", name, suggest.Hint(name, known), strings.Join(known, ", --"))
}

// sortParts takes the known options as --name=value or --name value.
func sortParts(words []string, known ...string) (p parts, err error) {
	p.options = map[string]string{}
	for i := 0; i < len(words); i++ {
		name, value, paired := strings.Cut(words[i], "=")
		switch option := optionOf(words[i]); {
		case option != "" && !slices.Contains(known, option):
			return p, noOption(option, known...)
		case option != "" && p.options[option] != "":
			return p, fmt.Errorf("--%s is given twice. Keep one.", option)
		case option != "":
			if !paired && i+1 < len(words) {
				i++
				value = words[i]
			}
			if p.options[option] = value; value == "" {
				return p, fmt.Errorf("--%s has no value. Write --%[1]s=VALUE, with no spaces around =.", option)
			}
		case paired && name != "CRON_TZ" && name != "TZ":
			p.inputs = append(p.inputs, words[i])
		default:
			p.words = append(p.words, words[i])
		}
	}
	return p, nil
}

// sortProse takes the known options, and near misses of them, out of a text. The rest is its one word, as it was typed.
func sortProse(text string, known ...string) (parts, error) {
	var prose strings.Builder
	var options []string
	for text != "" {
		word, rest := cutWord(text)
		if _, near := suggest.Nearest(optionOf(word), known); !near {
			prose.WriteString(text[:len(text)-len(rest)])
			text = rest
			continue
		}
		field, rest, err := cutField(text)
		if options = append(options, field); err == nil && !strings.Contains(field, "=") {
			field, rest, err = cutField(rest)
			options = append(options, field)
		}
		if text = rest; err != nil {
			return parts{}, err
		}
	}
	p, err := sortParts(options, known...)
	if text := strings.TrimSpace(prose.String()); text != "" {
		p.words = []string{text}
	}
	return p, err
}

func (p parts) duration(option string, otherwise time.Duration) (time.Duration, error) {
	text, given := p.options[option]
	if !given {
		return otherwise, nil
	}
	d, err := plan.ParseWait(choice[string](text))
	if err != nil || d < time.Second {
		return 0, fmt.Errorf("Give --%s a length of time of a second or more, such as 30m.", option)
	}
	return d, nil
}

// oneOf reads an option that takes one of some words.
func oneOf[S ~string](p parts, option string, otherwise S, known ...S) (S, error) {
	word := cmp.Or(S(strings.ReplaceAll(choice[string](p.options[option]), "-", "_")), otherwise)
	if !slices.Contains(known, word) {
		return "", fmt.Errorf("--%s cannot be %.40q%s. It is one of %q.", option, word, suggest.Hint(word, known), known)
	}
	return word, nil
}
