package slack

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slack-go/slack"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	maxHeader     = 150
	maxTextObject = 3000
	maxRowButtons = 25

	// A button's action_id starts with one of these.
	invokeAction = "invoke-"
	openAction   = "open-"
)

// rich draws a page. Slack reads no markup in any text of these blocks.
func (p page) rich() []slack.Block {
	blocks := make([]slack.Block, 0, len(p.blocks)+1)
	for _, block := range p.blocks {
		blocks = append(blocks, richBlock(block))
	}
	return append(blocks, p.actions()...)
}

func richBlock(block chat.Block) slack.Block {
	var content []slack.RichTextElement
	switch b := block.(type) {
	case chat.Paragraph:
		content = append(content, section(b.Text, 0))
	case chat.Heading:
		if text := b.Text.String(); fitsPlainText(b.Text, maxHeader) && !strings.Contains(text, "\n") {
			return slack.NewHeaderBlock(plainText(text))
		}
		content = append(content, section(b.Text, chat.Bold))
	case chat.Note:
		if fitsPlainText(b.Text, maxTextObject) {
			return slack.NewContextBlock("", plainText(b.Text.String()))
		}
		content = append(content, section(b.Text, chat.Italic))
	case chat.Quote:
		content = append(content, &slack.RichTextQuote{Type: slack.RTEQuote, Elements: section(b.Text, 0).Elements})
	case chat.Code:
		content = append(content, &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: section(chat.Text{{Text: b.Source}}, 0).Elements})
	case chat.List:
		content = lists(b.Items)
	case chat.Steps:
		content = append(content, section(layout.JoinSteps(b.Rows), 0))
	case chat.Table:
		return table(b)
	case chat.Rule:
		return slack.NewDividerBlock()
	}
	return slack.NewRichTextBlock("", content...)
}

// fitsPlainText reports whether a plain_text object would show text faithfully.
// It holds no links or mentions, and Slack does not promise what it makes of entities and angle brackets.
func fitsPlainText(text chat.Text, limit int) bool {
	s := text.String()
	return len(s) <= limit && strings.TrimSpace(s) != "" && !strings.Contains(s, "<") && unescaper.Replace(s) == s &&
		!slices.ContainsFunc(text, func(span chat.Span) bool { return span.URL != "" || span.User != "" })
}

func plainText(text string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: text, Emoji: new(false)}
}

// unbracket is for labels, which can only be plain_text, where "<" might open a mention.
// A lookalike keeps the number of characters.
func unbracket(label string) string { return strings.ReplaceAll(label, "<", "＜") }

// section draws text with a style added. Slack refuses empty text, so that becomes a space.
func section(text chat.Text, add chat.Style) *slack.RichTextSection {
	if len(text) == 0 {
		text = chat.Text{{Text: " "}}
	}
	elements := make([]slack.RichTextSectionElement, len(text))
	for i, span := range text {
		style := textStyle(span.Style | add)
		switch {
		case isGroup(span.User):
			elements[i] = slack.NewRichTextSectionUserGroupElement(span.User.Local())
		case span.User != "":
			elements[i] = slack.NewRichTextSectionUserElement(span.User.Local(), nil)
		case span.URL != "":
			label := span.Text
			if label == span.URL {
				label = "" // Slack then shows the target, which a page's size counts once
			}
			elements[i] = slack.NewRichTextSectionLinkElement(span.URL, label, style)
		default:
			elements[i] = slack.NewRichTextSectionTextElement(span.Text, style)
		}
	}
	return slack.NewRichTextSection(elements...)
}

func isGroup(id chat.UserID) bool { return strings.HasPrefix(id.Local(), "S") }

func textStyle(s chat.Style) *slack.RichTextSectionTextStyle {
	if s == 0 {
		return nil
	}
	return &slack.RichTextSectionTextStyle{Bold: s&chat.Bold != 0, Italic: s&chat.Italic != 0, Strike: s&chat.Strike != 0, Code: s&chat.Mono != 0}
}

// lists starts a new Slack list wherever the depth changes or the numbering breaks.
func lists(items []chat.Item) []slack.RichTextElement {
	var all []slack.RichTextElement
	var list *slack.RichTextList
	var expected chat.Item
	for _, item := range items {
		if list == nil || item.Depth != expected.Depth || item.Number != expected.Number {
			list = slack.NewRichTextList(slack.RTEListBullet, layout.Depth(item))
			if item.Number > 0 {
				list.Style, list.Offset = slack.RTEListOrdered, item.Number-1
			}
			all = append(all, list)
		}
		list.Elements = append(list.Elements, section(item.Text, 0))
		if expected = item; item.Number > 0 {
			expected.Number++
		}
	}
	return all
}

func table(t chat.Table) slack.Block {
	block := slack.NewTableBlock("")
	addRow := func(row []chat.Text, add chat.Style) {
		cells := make([]slack.TableCell, len(row))
		for i, cell := range row {
			cells[i] = slack.NewTableRichTextCell(section(cell, add))
		}
		block.AddRow(cells...)
	}
	addRow(t.Head, chat.Bold)
	for _, row := range t.Rows {
		addRow(row, 0)
	}
	// Unless it wraps, Slack cuts a long cell short.
	block.ColumnSettings = slices.Repeat([]slack.ColumnSetting{{Align: slack.ColumnAlignmentLeft, IsWrapped: true}}, len(t.Head))
	return block
}

func (p page) actions() []slack.Block {
	var blocks []slack.Block
	for row := range slices.Chunk(p.buttons, maxRowButtons) {
		elements := make([]slack.BlockElement, len(row))
		for i, b := range row {
			action := invokeAction
			if b.opens {
				action = openAction
			}
			element := slack.NewButtonBlockElement(action+strconv.Itoa(i), b.value, plainText(unbracket(b.label)))
			switch b.tone {
			case chat.Primary:
				element.Style = slack.StylePrimary
			case chat.Danger:
				element.Style = slack.StyleDanger
			case chat.Neutral:
			}
			elements[i] = element
		}
		blocks = append(blocks, slack.NewActionBlock("", elements...))
	}
	return blocks
}
