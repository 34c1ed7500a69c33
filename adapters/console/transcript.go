package console

import (
	"slices"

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
		return append(t.flush(at), own...)
	}
	return own
}

// flush returns the first n live cards, as far as they have come, to be printed.
func (t *transcript) flush(n int) []chat.Card {
	cards := make([]chat.Card, n)
	for i, c := range t.live[:n] {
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
