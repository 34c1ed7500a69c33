package matrix

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	// maxContent leaves room, within an event's 65,536 bytes, for encryption's third and the envelope.
	maxContent = 40_000
	pageSize   = 12_000
	// minPage fits whatever it holds, however much escaping and markup that takes.
	minPage = 375
	// maxPages is how many messages an answer may take before it is sent as a file.
	maxPages    = 4
	maxNotified = 50

	markKey = "dev.reprise.card"
)

// part is one message of a card, ready to send.
type part struct {
	content event.MessageEventContent
	file    *chat.File // if set, it is sent in place of content
	mark    mark
	seeds   []string // the reactions to offer
}

// mark travels in the event, so that any process can read a reaction to it, or tell what it shows.
type mark struct {
	Post    string                     `json:"post,omitempty"` // the transaction that first sent it
	Digest  string                     `json:"digest"`
	Buttons map[string]chat.Invocation `json:"buttons,omitempty"` // by reaction
}

func markOf(e *event.Event) mark {
	var content map[string]json.RawMessage
	var m mark
	if json.Unmarshal(e.Content.VeryRaw, &content) == nil {
		_ = json.Unmarshal(content[markKey], &m) // without a mark it has no buttons
	}
	return m
}

func digestOf(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // all are plain data
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func textPart(blocks []chat.Block) part {
	blocks = withoutTables(blocks)
	content := event.MessageEventContent{
		MsgType: event.MsgNotice, Body: defuse(layout.Plain(blocks)), Format: event.FormatHTML, FormattedBody: markup(blocks), Mentions: &event.Mentions{},
	}
	return part{content: content, mark: mark{Digest: digestOf(content)}}
}

func filePart(file *chat.File) part {
	return part{file: file, mark: mark{Digest: digestOf(file)}}
}

func partsOf(card chat.Card, encrypted bool) []part {
	if card.File != nil {
		return []part{filePart(card.File)}
	}
	notify := slices.DeleteFunc(slices.Clone(card.Notify[:min(len(card.Notify), maxNotified)]), chat.UserID.IsGroup)
	foot, seeds := footer(card, notify, encrypted)
	parts := paginate(slices.Concat(card.Blocks, foot))
	switch {
	case card.Live: // every event counts against the rate, so progress keeps to one
		parts = parts[len(parts)-1:]
	case len(parts) > maxPages && len(card.Buttons) == 0: // what is to be approved is always shown whole
		whole := &chat.File{Name: "message.txt", Type: "text/plain; charset=utf-8", Data: []byte(layout.Plain(card.Blocks))}
		return []part{parts[0], filePart(whole)}
	}

	last := &parts[len(parts)-1]
	last.seeds, last.mark.Buttons = seeds, map[string]chat.Invocation{}
	for _, b := range card.Buttons {
		if b.Reaction != "" {
			last.mark.Buttons[sameReaction.Replace(b.Reaction)] = b.Invocation
		}
	}
	for _, user := range notify {
		last.content.MsgType = event.MsgText // clients mute a notice, even one with a mention
		last.content.Mentions.Add(id.UserID(user.Local()))
	}
	return parts
}

// footer says who is asked, and what to type or react with in place of each button.
func footer(card chat.Card, notify []chat.UserID, encrypted bool) (blocks []chat.Block, seeds []string) {
	var text chat.Text
	for i, user := range notify {
		if i == 0 {
			text = append(text, chat.Span{Text: "\n" + card.Call()})
		}
		text = append(text, chat.Span{Text: " "}, chat.Span{Text: user.Local(), User: user})
	}
	for _, b := range card.Buttons {
		label := b.Label
		if b.Reaction != "" && (!b.Strict || !encrypted) { // a reaction is never encrypted
			label, seeds = b.Reaction+" "+label, append(seeds, b.Reaction)
		}
		text = append(text, chat.Span{Text: "\n" + label + ": "}, chat.Span{Text: b.Invocation.String(), Style: chat.Mono})
	}
	if len(text) == 0 {
		return nil, nil
	}
	text[0].Text = text[0].Text[1:]
	return []chat.Block{chat.Paragraph{Text: text}}, seeds
}

// paginate tries smaller pages until all fit, since markup and escapes can be many times their text.
func paginate(blocks []chat.Block) (parts []part) {
	for size, fits := pageSize, false; !fits; size /= 2 {
		format := layout.Format{Size: size, Blocks: size / 20, TableRows: size, TableColumns: 50, Clean: visible}
		parts, fits = nil, true
		for _, page := range format.Pages(blocks) {
			p := textPart(page)
			encoded, _ := json.Marshal(p.content) // it is plain data
			parts, fits = append(parts, p), fits && (len(encoded) <= maxContent || size <= minPage)
		}
	}
	return parts
}
