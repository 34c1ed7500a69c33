package deliver

import (
	"slices"
	"testing"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

const channel = "slack:C1"

var limits = chat.Limits{Post: chat.Rate{Every: time.Second, Burst: 3}, Edit: chat.Rate{Every: time.Second, Burst: 4}, Quiet: time.Second}

func TestOrder(t *testing.T) {
	posted := []record.MessageID{"m"}
	for name, c := range map[string]struct {
		cards []record.Card
		after time.Duration
		want  []record.CardID
	}{
		"new progress waits":      {[]record.Card{{ID: "a"}}, 0, nil},
		"but not for ever":        {[]record.Card{{ID: "a"}}, time.Minute, []record.CardID{"a"}},
		"an answer goes first":    {[]record.Card{{ID: "a", Messages: posted}, {ID: "b", Urgent: true}}, 0, []record.CardID{"b", "a"}},
		"new cards stay in order": {[]record.Card{{ID: "a"}, {ID: "b", Urgent: true}}, 0, []record.CardID{"a", "b"}},
		"a root precedes all":     {[]record.Card{{ID: "a", Urgent: true}, {ID: "b", Kind: record.CardRoot, Urgent: true, Opens: true}}, 0, []record.CardID{"b", "a"}},
	} {
		o := (&Courier{pacer: newPacer(limits)}).NewOutbox(false)
		o.Add(c.cards)
		var got []record.CardID
		for now := o.parcels[0].card.Created.Add(c.after); ; {
			p, _ := o.next(channel, now)
			if p == nil {
				break
			}
			got, p.stale = append(got, p.card.ID), false
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: sent %v, want %v", name, got, c.want)
		}
	}
}
