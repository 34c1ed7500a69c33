package document

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxProblems is the most that one error lists.
const MaxProblems = 100

// Problem is one thing wrong in a document.
type Problem struct { //nolint:errname // it is an item of a list more often than an error
	Line  int    // 0 if not known
	Where string // the part of the document; may be empty
	Text  string // the cause and the fix
}

func (p Problem) Error() string {
	var place []string
	if p.Line > 0 {
		place = append(place, "line "+strconv.Itoa(p.Line))
	}
	if p.Where != "" {
		place = append(place, p.Where)
	}
	if len(place) == 0 {
		return p.Text
	}
	return strings.Join(place, ", ") + ": " + p.Text
}

// Problems gathers what is wrong, so that all of it can be mended in one go.
type Problems struct{ list []Problem }

// Add records a problem, unless the list is full.
func (p *Problems) Add(line int, where, format string, args ...any) {
	if !p.Full() {
		p.list = append(p.list, Problem{line, where, fmt.Sprintf(format, args...)})
	}
}

// Full reports that there is no point in looking for more.
func (p *Problems) Full() bool { return len(p.list) >= MaxProblems }

// Len counts the problems.
func (p *Problems) Len() int { return len(p.list) }

// Err lists the problems in the order of their lines; nil if there are none.
func (p *Problems) Err() error {
	switch len(p.list) {
	case 0:
		return nil
	case 1:
		return p.list[0]
	}
	slices.SortStableFunc(p.list, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	var lines strings.Builder
	for _, problem := range p.list {
		lines.WriteString("\n- " + problem.Error())
	}
	if p.Full() {
		return fmt.Errorf("the first %d problems:%s", len(p.list), &lines)
	}
	return fmt.Errorf("%d problems:%s", len(p.list), &lines)
}

// Clip shortens text that a message repeats.
func Clip(text string) string {
	if short := fmt.Sprintf("%.80s", text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// Quote clips and quotes text that a message repeats.
func Quote[S ~string](text S) string { return strconv.Quote(Clip(string(text))) }

// clipKey cuts a key where it stops looking like a name: when the space after
// a colon is missing, the value has become part of the key.
func clipKey(key string) string {
	end := strings.IndexAny(key, ":= \t\n")
	if end < 0 || end == len(key)-1 {
		return Clip(key)
	}
	return Clip(key[:end+1] + "…")
}

// Join lists names for a message, or the first of a great many.
func Join[S ~string](names []S) string {
	const most = 30
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, Clip(string(name)))
	}
	if len(names) > most {
		shown = append(shown, "…")
	}
	return cmp.Or(strings.Join(shown, ", "), "none")
}

func repeated(f Field) error {
	return Problem{Line: f.Line, Text: fmt.Sprintf("the key %s is given twice; keep one", Quote(clipKey(f.Key)))}
}

func tooDeep(line int) error {
	return Problem{Line: line, Text: fmt.Sprintf("values are nested more than %d deep", MaxDepth)}
}

func oversized(line int) error {
	return Problem{Line: line, Text: fmt.Sprintf("a number has more than %d digits, or more than %d in its exponent; if it is text, put it in quotes", MaxDigits, maxExponentLen)}
}
