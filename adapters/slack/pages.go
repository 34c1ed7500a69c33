package slack

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// Sizes are bytes of a page's plain form. Slack counts characters, of which there are never more.
// A full page with its buttons and mentions stays under Slack's 50 blocks and 13,200 characters.
const (
	buttonsSize = 3000
	maxButtons  = 100
	maxNotified = 30 // in the plain form

	maxButtonLabel = 75
	maxButtonValue = 2000
	maxSummary     = 750 // escaped, it stays under the 4,000 that an edit allows
)

var format = layout.Format{Size: 9000, Blocks: 45, TableRows: 100, TableColumns: 20, OneTable: true, Clean: visible}

// page is the part of a card that one message shows.
type page struct {
	blocks  []chat.Block
	notify  []chat.UserID
	buttons []button
}

// button is a [chat.Button] within Slack's limits.
type button struct {
	label, value string
	tone         chat.Tone
	opens        bool
}

// paginate splits a card into at least one page. Only the last has buttons.
func paginate(card chat.Card) []page {
	blocks := slices.Clone(card.Blocks)
	if len(blocks) == 0 {
		blocks = append(blocks, chat.Paragraph{Text: chat.Text{{Text: card.Summary}}})
	}

	notify := slices.DeleteFunc(slices.Clone(card.Notify), func(id chat.UserID) bool { return !isSlackID(id) })
	var mentions chat.Text
	for _, id := range notify {
		mentions = append(mentions, chat.Span{User: id}, chat.Span{Text: " "})
	}
	if len(mentions) > 0 {
		blocks = append(blocks, chat.Paragraph{Text: append(chat.Text{{Text: card.Call() + " "}}, mentions...)})
	}

	var buttons []button
	room := buttonsSize
	for _, b := range card.Buttons {
		value, _ := json.Marshal(b.Invocation) // two strings cannot fail
		label := layout.Clip(cmp.Or(chat.VisibleCode(b.Label), "…"), maxButtonLabel)
		if size := len(label) + len(value); len(value) <= maxButtonValue && size <= room && len(buttons) < maxButtons {
			buttons, room = append(buttons, button{label, string(value), b.Tone, b.Opens}), room-size
		} else {
			blocks = append(blocks, chat.Paragraph{Text: chat.Text{{Text: b.Label + ": "}, {Text: b.Invocation.String(), Style: chat.Mono}}})
		}
	}
	var pages []page
	for _, shown := range format.Pages(blocks) {
		if len(shown) == 0 {
			shown = []chat.Block{chat.Paragraph{Text: chat.Text{{Text: "…"}}}}
		}
		pages = append(pages, page{blocks: shown})
	}
	last := &pages[len(pages)-1]
	last.buttons, last.notify = buttons, notify[:min(len(notify), maxNotified)]
	return pages
}
