package webhook

import (
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// Sizes are bytes.
const (
	maxName   = 100
	maxValue  = 1000
	maxLink   = 2000
	maxEnding = 100
	// maxValues is more than the lines that a text can hold.
	maxValues = chat.MaxAlertText / len("a: b")
)

// text collects whole lines up to [chat.MaxAlertText].
type text struct {
	lines strings.Builder
	full  bool
}

// oneLine keeps a sender's words from posing as another field, or hiding anything.
func oneLine(s string, size int) string {
	return layout.Clip(chat.VisibleProse(strings.Join(strings.Fields(s), " ")), size)
}

func isLink(s string) bool {
	return (strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")) && !strings.Contains(s, " ")
}

// field adds a value unless it is blank, and reports whether there is still room.
func (t *text) field(name, value string) bool {
	if t.full {
		return false
	}
	switch whole := oneLine(value, maxLink+1); {
	case whole == "":
		return true
	case !isLink(whole):
		value = layout.Clip(whole, maxValue)
	case len(value) > maxLink || strings.HasSuffix(whole, "…"): // part of a link leads somewhere else
		value = "(a link too long to show)"
	default:
		value = whole
	}
	line := oneLine(name, maxName) + ": " + value + "\n"
	if t.full = t.lines.Len()+len(line) > chat.MaxAlertText-maxEnding; !t.full {
		t.lines.WriteString(line)
	}
	return !t.full
}

func (t *text) fields(fields map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		t.field(name, fields[name])
	}
}

func (t *text) link(name, target string) {
	if isLink(target) {
		t.field(name, target)
	}
}

func (t *text) gap() { t.lines.WriteByte('\n') }

// end returns the text with a last line, which says at least that something was left out, if it was.
func (t *text) end(last string) string {
	if last == "" && t.full {
		last = "… and more."
	}
	return strings.TrimSpace(strings.TrimSpace(t.lines.String()) + "\n\n" + last)
}
