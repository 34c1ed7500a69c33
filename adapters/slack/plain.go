package slack

import (
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
)

const cellSeparator = " | "

// plain draws a page with only Slack's simplest blocks, for when it refuses the rich form.
func (p page) plain() []slack.Block {
	texts := make([]string, len(p.blocks))
	for i, block := range p.blocks {
		texts[i] = plainBlock(block)
	}
	var blocks []slack.Block
	for text := strings.Join(texts, "\n\n"); text != ""; {
		var head string
		head, text = cutString(text, maxTextObject)
		if run := (chat.Text{{Text: head}}); fitsPlainText(run, maxTextObject) {
			blocks = append(blocks, slack.NewSectionBlock(plainText(head), nil, nil))
		} else { // escaping could make it five times as long as a message may be
			blocks = append(blocks, slack.NewRichTextBlock("", section(run, 0)))
		}
	}
	// Plain text cannot notify. This markup holds checked ids and nothing else.
	var mentions []string
	for _, id := range p.notify {
		if isGroup(id) {
			mentions = append(mentions, "<!subteam^"+id.Local()+">")
		} else {
			mentions = append(mentions, "<@"+id.Local()+">")
		}
	}
	if len(mentions) > 0 {
		blocks = append(blocks, slack.NewContextBlock("", slack.NewTextBlockObject(slack.MarkdownType, strings.Join(mentions, " "), false, true)))
	}
	return append(blocks, p.actions()...)
}

func plainBlock(block chat.Block) string {
	var lines []string
	switch b := block.(type) {
	case chat.Paragraph:
		return spell(b.Text)
	case chat.Heading:
		return spell(b.Text)
	case chat.Note:
		return spell(b.Text)
	case chat.Quote:
		return "> " + spell(b.Text)
	case chat.Code:
		return b.Source
	case chat.Steps:
		return spell(joinSteps(b.Rows))
	case chat.Rule:
		return "—"
	case chat.List:
		for _, item := range b.Items {
			lines = append(lines, marker(item)+spell(item.Text))
		}
	case chat.Table:
		lines = append(lines, spell(joinCells(b.Head)))
		for _, row := range b.Rows {
			lines = append(lines, spell(joinCells(row)))
		}
	}
	return strings.Join(lines, "\n")
}

// spell is text with its links' targets.
func spell(text chat.Text) string {
	var b strings.Builder
	for _, span := range text {
		b.WriteString(linkText(span.Text, span.URL))
	}
	return b.String()
}

// marker is what stands before an item of a list.
func marker(item chat.Item) string {
	indent := strings.Repeat("  ", indentOf(item))
	if item.Number > 0 {
		return indent + strconv.Itoa(item.Number) + ". "
	}
	return indent + "• "
}

func joinCells(row []chat.Text) chat.Text {
	var text chat.Text
	for i, cell := range row {
		if i > 0 {
			text = append(text, chat.Span{Text: cellSeparator})
		}
		text = append(text, cell...)
	}
	return text
}

func joinSteps(steps []chat.Step) chat.Text {
	var text chat.Text
	lineBreak := ""
	for _, step := range steps {
		text = append(append(text, chat.Span{Text: lineBreak + string(step.Mark) + " "}), step.Text...)
		lineBreak = "\n"
	}
	return text
}
