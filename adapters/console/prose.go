package console

import (
	"iter"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reprise/reprise/bot/chat"
)

// tab stands for a tab wherever columns must be counted.
const tab = "    "

// prose is text that is safe to print, with its styles kept apart so that it can be cut anywhere.
type prose struct {
	text string
	runs []run
}

// run styles the text from the end of the run before it.
type run struct {
	end   int
	style style
}

func (p page) prose(text chat.Text, base style) prose {
	var (
		b    strings.Builder
		runs []run
	)
	add := func(s string, st style) {
		b.WriteString(strings.ReplaceAll(s, "\t", tab))
		runs = append(runs, run{b.Len(), st})
	}
	linkStart := 0
	for i, span := range text {
		if i == 0 || span.URL != text[i-1].URL {
			linkStart = b.Len()
		}
		if span.Style&chat.Strike != 0 && !p.colour {
			span.Text = "~~" + span.Text + "~~" // unmarked, it would say the opposite
		}
		add(span.Visible(), base+styleOf(span))
		if span.URL == "" || i+1 < len(text) && text[i+1].URL == span.URL {
			continue
		}
		if label := b.String()[linkStart:]; label != span.URL && "mailto:"+label != span.URL {
			add(" ("+chat.VisibleCode(span.URL)+")", faint)
		}
	}
	return prose{b.String(), runs}
}

func styleOf(span chat.Span) style {
	var s style
	if span.Style&chat.Bold != 0 || span.User != "" {
		s += bold
	}
	if span.Style&chat.Italic != 0 {
		s += italic
	}
	if span.Style&chat.Strike != 0 {
		s += struck
	}
	if span.Style&chat.Mono != 0 {
		s += cyan
	}
	if span.URL != "" {
		s += underline
	}
	return s
}

// lines wraps text to the page. Each line closes its own styles. There is at least one.
func (p page) lines(text prose) []string {
	var lines []string
	runs := text.runs
	for start, end := range wrap(text.text, p.width) {
		var b strings.Builder
		for start < end {
			for runs[0].end <= start {
				runs = runs[1:]
			}
			stop := min(end, runs[0].end)
			b.WriteString(p.paint(runs[0].style, text.text[start:stop]))
			start = stop
		}
		lines = append(lines, b.String())
	}
	return lines
}

// wrap yields the byte range of each line of s. Unlike [ansi.Wrap] it never breaks at
// a hyphen, which would split flags and the names of pods and plans.
func wrap(s string, width int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		offset := 0
		for line := range strings.SplitSeq(s, "\n") {
			for rest := line; ; {
				start, n := offset+len(line)-len(rest), fit(rest, width)
				if !yield(start, start+len(strings.TrimRight(rest[:n], " "))) {
					return
				}
				if rest = strings.TrimLeft(rest[n:], " "); rest == "" {
					break
				}
			}
			offset += len(line) + 1
		}
	}
}

// fit is how many bytes of line go on one row: whole words if it can, and never nothing.
func fit(line string, width int) int {
	if width == 0 {
		return len(line)
	}
	used, wordEnd := 0, 0
	for i := 0; i < len(line); {
		cluster, cells := ansi.FirstGraphemeCluster(line[i:], ansi.GraphemeWidth)
		if cluster == " " && i > 0 && line[i-1] != ' ' {
			wordEnd = i
		}
		if used += cells; used > width && i > 0 {
			if wordEnd > 0 {
				return wordEnd
			}
			return i
		}
		i += len(cluster)
	}
	return len(line)
}
