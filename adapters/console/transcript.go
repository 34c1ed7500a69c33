package console

import (
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

// transcript fits cards, which change, to a scrollback, which cannot: it decides
// what is printed for good, and when.
type transcript struct {
	redraws bool // live cards are on show, so only a question has to hurry them
	live    []liveCard
	printed map[chat.CardID]*printed
}

type liveCard struct {
	id   chat.CardID
	card chat.Card
}

// put takes the latest state of a card and returns what to print now.
func (t *transcript) put(id chat.CardID, card chat.Card) []chat.Card {
	_, known := t.printed[id]
	if !known {
		t.printed[id] = &printed{}
	}
	at := slices.IndexFunc(t.live, func(c liveCard) bool { return c.id == id })
	if at < 0 {
		at = len(t.live)
		t.live = append(t.live, liveCard{id: id})
	}
	t.live[at].card = card

	var own []chat.Card
	asks := false
	if !card.Live {
		t.live = slices.Delete(t.live, at, at+1)
		fresh := t.printed[id].take(card)
		own, asks = []chat.Card{fresh}, len(fresh.Buttons) > 0 || !known && len(card.Notify) > 0
	}
	if asks || !known && !t.redraws {
		var earlier []chat.Card
		for _, c := range t.live[:at] {
			earlier = append(earlier, t.printed[c.id].take(settled(c.card)))
		}
		return append(earlier, own...)
	}
	return own
}

// settled is a live card without a last paragraph that is still streaming, and would be cut in mid-sentence.
func settled(card chat.Card) chat.Card {
	if n := len(card.Blocks); n > 0 {
		if last, ok := card.Blocks[n-1].(chat.Paragraph); ok && strings.TrimRight(last.Text.String(), ".!?:") == last.Text.String() {
			card.Blocks = card.Blocks[:n-1]
		}
	}
	return card
}

// flush returns the live cards, as far as they have come, to be printed.
func (t *transcript) flush() []chat.Card {
	cards := make([]chat.Card, len(t.live))
	for i, c := range t.live {
		cards[i] = t.printed[c.id].take(c.card)
	}
	return cards
}

// unprinted returns what the live cards hold beyond the scrollback.
func (t *transcript) unprinted() []chat.Card {
	cards := make([]chat.Card, len(t.live))
	for i, c := range t.live {
		cards[i], _ = t.printed[c.id].without(c.card)
	}
	return cards
}
