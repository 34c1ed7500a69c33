package console

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

// printed is what the scrollback holds of one card.
type printed struct {
	parts tally
	open  []chat.Block // printed while the card was live, so they may yet grow
}

// tally counts blocks, step rows and buttons by content. Two equal rows are two calls.
type tally map[[sha256.Size]byte]int

// take returns the part of card that is not printed yet, and counts it as printed.
func (p *printed) take(card chat.Card) chat.Card {
	fresh, parts := p.without(card)
	for key, n := range p.parts {
		parts[key] = max(parts[key], n)
	}
	p.parts, p.open = parts, nil
	if card.Live {
		p.open = card.Blocks
	}
	return fresh
}

// without returns the part of card that is not printed yet, and a tally of all of it.
func (p *printed) without(card chat.Card) (chat.Card, tally) {
	parts := tally{}
	seen := func(part any) bool {
		key := sha256.Sum256(fmt.Appendf(nil, "%#v", part))
		parts[key]++
		return parts[key] <= p.parts[key]
	}
	fresh := chat.Card{Live: card.Live}
	for i, block := range card.Blocks {
		if steps, ok := block.(chat.Steps); ok {
			rows := slices.DeleteFunc(slices.Clone(steps.Rows), func(row chat.Step) bool { return seen(row) })
			fresh.Blocks = append(fresh.Blocks, chat.Steps{Rows: rows})
		} else if !seen(block) {
			if i < len(p.open) {
				block = growth(p.open[i], block)
			}
			fresh.Blocks = append(fresh.Blocks, block)
		}
	}
	if !card.Live {
		fresh.Buttons = slices.DeleteFunc(slices.Clone(card.Buttons), func(b chat.Button) bool { return seen(b) })
	}
	return fresh, parts
}

// growth returns what a streamed block has gained since it was printed,
// or all of it if it has changed in any other way.
func growth(before, now chat.Block) chat.Block {
	switch now := now.(type) {
	case chat.Paragraph:
		if old, ok := before.(chat.Paragraph); ok && strings.HasPrefix(now.Text.String(), old.Text.String()) {
			return chat.Paragraph{Text: skip(now.Text, len(old.Text.String()))}
		}
	case chat.Code:
		if old, ok := before.(chat.Code); ok && strings.HasPrefix(now.Source, old.Source) {
			// A line that was cut is printed again, since half a command misleads.
			now.Source = now.Source[strings.LastIndexByte(old.Source, '\n')+1:]
			return now
		}
	case chat.List:
		if old, ok := before.(chat.List); ok {
			return chat.List{Items: pastCommon(old.Items, now.Items)}
		}
	case chat.Table:
		if old, ok := before.(chat.Table); ok {
			return chat.Table{Head: now.Head, Rows: pastCommon(old.Rows, now.Rows)}
		}
	default:
	}
	return now
}

// skip drops the first n bytes of text.
func skip(text chat.Text, n int) chat.Text {
	for len(text) > 0 && n >= len(text[0].Text) {
		n, text = n-len(text[0].Text), text[1:]
	}
	if text = slices.Clone(text); len(text) > 0 {
		text[0].Text = strings.TrimLeft(text[0].Text[n:], " \n")
	}
	return text
}

// pastCommon drops the elements that now and before both begin with.
func pastCommon[E any](before, now []E) []E {
	for len(before) > 0 && len(now) > 0 && reflect.DeepEqual(before[0], now[0]) {
		before, now = before[1:], now[1:]
	}
	return now
}
