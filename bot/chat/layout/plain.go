package layout

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

// CellSeparator stands between the cells of a row in plain text.
const CellSeparator = " | "

// Depth is how far an item of a list is indented.
func Depth(item chat.Item) int { return min(max(item.Depth, 0), 8) }

// Plain writes blocks as plain text.
func Plain(blocks []chat.Block) string {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = plainBlock(block)
	}
	return strings.Join(texts, "\n\n")
}

func plainBlock(block chat.Block) string {
	var lines []string
	switch b := block.(type) {
	case chat.Paragraph:
		return Spell(b.Text)
	case chat.Heading:
		return Spell(b.Text)
	case chat.Note:
		return Spell(b.Text)
	case chat.Quote:
		return "> " + Spell(b.Text)
	case chat.Code:
		return b.Source
	case chat.Steps:
		return Spell(JoinSteps(b.Rows))
	case chat.Rule:
		return "—"
	case chat.List:
		for _, item := range b.Items {
			lines = append(lines, Marker(item)+Spell(item.Text))
		}
	case chat.Table:
		lines = append(lines, Spell(joinCells(b.Head)))
		for _, row := range b.Rows {
			lines = append(lines, Spell(joinCells(row)))
		}
	}
	return strings.Join(lines, "\n")
}

// Spell is text with its links' targets.
func Spell(text chat.Text) string {
	var b strings.Builder
	for _, span := range text {
		b.WriteString(Link(span.Text, span.URL))
	}
	return b.String()
}

// Marker is what stands before an item of a list.
func Marker(item chat.Item) string {
	indent := strings.Repeat("  ", Depth(item))
	if item.Number > 0 {
		return indent + strconv.Itoa(item.Number) + ". "
	}
	return indent + "• "
}

func joinCells(row []chat.Text) chat.Text {
	var text chat.Text
	for i, cell := range row {
		if i > 0 {
			text = append(text, chat.Span{Text: CellSeparator})
		}
		text = append(text, cell...)
	}
	return text
}

// JoinSteps is steps as running text, one a line.
func JoinSteps(steps []chat.Step) chat.Text {
	var text chat.Text
	lineBreak := ""
	for _, step := range steps {
		text = append(append(text, chat.Span{Text: lineBreak + string(step.Mark) + " "}), step.Text...)
		lineBreak = "\n"
	}
	return text
}

// Link writes a link where there are no links.
func Link(label, target string) string {
	if label == "" || target == "" || label == target {
		return cmp.Or(label, target)
	}
	return label + " (" + target + ")"
}
