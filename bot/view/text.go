package view

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

const (
	summaryLength = 150
	spanLength    = 200
)

// Span makes a Markdown code span that text cannot break out of.
func Span[S ~string](text S) string {
	return "`" + oneLine(strings.ReplaceAll(string(text), "`", "'"), spanLength) + "`"
}

func plain(text string) chat.Text { return styled(0, text) }

func styled(style chat.Style, text string) chat.Text {
	if text == "" {
		return nil
	}
	return chat.Text{{Text: text, Style: style}}
}

func person(user record.UserID) chat.Text { return chat.Text{{Text: user.Local(), User: user}} }

// by is " by" and the user, or nothing if there is none.
func by(user record.UserID) chat.Text {
	if user == "" {
		return nil
	}
	return join(plain(" by "), person(user))
}

func join(parts ...chat.Text) chat.Text { return slices.Concat(parts...) }

// dotted joins the parts that are not empty with dots.
func dotted(parts ...chat.Text) (text chat.Text) {
	for _, part := range parts {
		if len(text) > 0 && len(part) > 0 {
			text = append(text, chat.Span{Text: " · "})
		}
		text = append(text, part...)
	}
	return text
}

// oneLine is the start of text on one line, marked if there is more.
func oneLine(text string, length int) string {
	var line []rune
	for _, r := range strings.TrimSpace(text) {
		switch {
		case len(line) == length:
			return string(line) + "…"
		case !unicode.IsSpace(r):
			line = append(line, r)
		case line[len(line)-1] != ' ':
			line = append(line, ' ')
		}
	}
	return string(line)
}

// summary is the start of the first words among blocks.
func summary(blocks []chat.Block) string {
	for _, block := range blocks {
		switch block := block.(type) {
		case chat.Paragraph:
			return oneLine(block.Text.String(), summaryLength)
		case chat.Heading:
			return oneLine(block.Text.String(), summaryLength)
		case chat.List:
			return oneLine(block.Items[0].Text.String(), summaryLength)
		default:
		}
	}
	return "Reprise"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 1))
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return d.Round(time.Second).String()
}
