package console

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/reprise/reprise/bot/chat"
)

const (
	maxIndent = 8  // levels of a list that are told apart
	ruleWidth = 40 // columns of a dividing line
)

// Render prints a card as the console does. On a terminal it is fitted to the width
// and, unless NO_COLOR is set, coloured.
func Render(card chat.Card, out io.Writer) error {
	return write(out, pageOf(out).card(card))
}

func write(out io.Writer, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	if _, err := io.WriteString(out, strings.Join(lines, "\n")+"\n"); err != nil {
		return fmt.Errorf("print to the console: %w", err)
	}
	return nil
}

// card lays out a card, with an empty line between its blocks.
func (p page) card(card chat.Card) []string {
	var lines []string
	add := func(more []string) {
		if len(lines) > 0 && len(more) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, more...)
	}
	for _, block := range card.Blocks {
		add(p.block(block))
	}
	if !card.Live {
		add(p.buttons(card.Buttons))
	}
	return lines
}

func (p page) block(block chat.Block) []string {
	var lines []string
	switch b := block.(type) {
	case chat.Paragraph:
		lines = p.lines(p.prose(b.Text, plain))
	case chat.Heading:
		lines = p.lines(p.prose(b.Text, bold+magenta))
	case chat.Note:
		lines = p.lines(p.prose(b.Text, faint))
	case chat.Quote:
		bar := p.paint(faint, "│ ")
		lines = p.hang(bar, bar, p.prose(b.Text, italic))
	case chat.Code:
		lines = p.verbatim("  ", cyan, strings.TrimSuffix(b.Source, "\n"))
	case chat.List:
		for _, item := range b.Items {
			lines = append(lines, p.labelled(bullet(item), p.prose(item.Text, plain))...)
		}
	case chat.Steps:
		for _, row := range b.Rows {
			mark := p.paint(markStyle(row.Mark), oneLine(string(row.Mark)))
			lines = append(lines, p.labelled(mark+" ", p.prose(row.Text, plain))...)
		}
	case chat.Table:
		lines = p.table(b)
	case chat.Rule:
		lines = []string{p.paint(faint, strings.Repeat("─", min(cmp.Or(p.width, ruleWidth), ruleWidth)))}
	}
	return lines
}

// labelled sets text after a label, and its later lines under the first.
func (p page) labelled(label string, text prose) []string {
	return p.hang(label, strings.Repeat(" ", ansi.StringWidth(label)), text)
}

// hang sets text beside a margin that reads first on the first line and rest on the others.
func (p page) hang(first, rest string, text prose) []string {
	lines := p.narrower(ansi.StringWidth(first)).lines(text)
	for i, margin := 0, first; i < len(lines); i, margin = i+1, rest {
		lines[i] = margin + lines[i]
	}
	return lines
}

// verbatim leaves long lines to the terminal's own wrapping, so that they copy in one piece.
func (p page) verbatim(margin string, s style, source string) []string {
	source = chat.VisibleCode(source)
	if p.width > 0 {
		source = strings.ReplaceAll(source, "\t", tab)
	}
	var lines []string
	for line := range strings.SplitSeq(source, "\n") {
		line = margin + line
		if p.width > 0 && ansi.StringWidth(line) != utf8.RuneCountInString(line) {
			// A wide character can wrap a column early, and the prompt would lose count of its rows.
			line = ansi.Hardwrap(line, p.width, true)
		}
		for row := range strings.SplitSeq(line, "\n") {
			lines = append(lines, p.paint(s, row))
		}
	}
	return lines
}

func (p page) buttons(buttons []chat.Button) []string {
	var lines []string
	for _, b := range buttons {
		label := p.paint(toneStyle(b.Tone), oneLine(b.Label)+":")
		lines = append(lines, label+" "+p.paint(bold, oneLine(b.Invocation.String())))
	}
	return lines
}

func oneLine(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(chat.VisibleCode(s), "\n", `\n`), "\t", `\t`)
}

func bullet(item chat.Item) string {
	indent := strings.Repeat("  ", min(item.Depth, maxIndent))
	if item.Number == 0 {
		return indent + "• "
	}
	return indent + strconv.Itoa(item.Number) + ". "
}

func markStyle(mark chat.Mark) style {
	switch mark {
	case chat.MarkDone:
		return green
	case chat.MarkFailed:
		return red
	case chat.MarkWaiting, chat.MarkUnknown:
		return yellow
	case chat.MarkRunning:
		return cyan
	default:
		return faint
	}
}

func toneStyle(tone chat.Tone) style {
	switch tone {
	case chat.Primary:
		return green
	case chat.Danger:
		return red
	default:
		return plain
	}
}
