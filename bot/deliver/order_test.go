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

func TestProgressLeavesBudgetForAnswers(t *testing.T) {
	p, now := newPacer(limits), time.Now()
	sent := 0
	for p.take(send{channel: channel, edit: true}, now) == 0 {
		sent++
	}
	if sent != 2 {
		t.Errorf("progress took %d of 4 edits, want 2", sent)
	}
	if p.take(send{channel: channel}, now) == 0 {
		t.Error("progress was posted though it could not be edited later")
	}
	for range 10 {
		if wait := p.take(send{channel: channel, edit: true, urgent: true}, now); wait != 0 {
			t.Fatalf("an answer waits %s though the platform has not objected", wait)
		}
	}
}

func TestAnswersKeepToTheRateOnceRefused(t *testing.T) {
	p, now, answer := newPacer(limits), time.Now(), send{channel: channel, urgent: true}
	p.refused(channel, &chat.RateLimitedError{After: 2 * time.Second, Met: chat.PostLimit}, now)
	p.refused("slack:C2", &chat.RateLimitedError{After: time.Minute, Met: chat.OtherLimit}, now)
	if wait := p.take(send{channel: "slack:C2", urgent: true}, now); wait != 0 {
		t.Errorf("another channel waits %s", wait)
	}
	var waits []time.Duration
	for _, after := range []time.Duration{0, 2, 2, 3} {
		waits = append(waits, p.take(answer, now.Add(after*time.Second)))
	}
	if want := []time.Duration{2 * time.Second, 0, time.Second, 0}; !slices.Equal(waits, want) {
		t.Errorf("waits = %v, want %v", waits, want)
	}
}

func TestProgressLeavesAMessageForEachConversationAtWork(t *testing.T) {
	for busy, want := range map[int][2]int{1: {5, 5}, 8: {2, 2}, 10: {1, 0}} {
		for i, ahead := range []bool{false, true} {
			p, now := newPacer(chat.Limits{Edit: chat.Rate{Every: time.Second, Burst: 10}, Shared: true}), time.Now()
			p.attend(channel)()
			for range busy {
				p.attend(channel)
			}
			sent := 0
			for p.take(send{channel: channel, ahead: ahead}, now) == 0 {
				sent++
			}
			if sent != want[i] {
				t.Errorf("with %d at work, and ahead %t, progress took %d of 10, want %d", busy, ahead, sent, want[i])
			}
		}
	}
}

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
