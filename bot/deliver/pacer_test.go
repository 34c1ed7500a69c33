package deliver

import (
	"slices"
	"testing"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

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

func TestProgressLeavesMoreWhenMoreAreAtWork(t *testing.T) {
	for busy, want := range map[int][2]int{1: {5, 5}, 2: {5, 1}, 4: {3, 1}, 10: {1, 0}} {
		for i, ahead := range []bool{false, true} {
			p, now := newPacer(chat.Limits{Edit: chat.Rate{Every: time.Second, Burst: 10}, Shared: true}), time.Now()
			p.attend(nil, channel)()
			for range busy {
				p.attend(nil, channel)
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

func TestNewProgressWaitsLongerInACrowd(t *testing.T) {
	for busy, want := range map[int]time.Duration{1: 0, 2: 2 * time.Second, 100: crowd * time.Second} {
		p, now := newPacer(limits), time.Now()
		for range busy {
			p.attend(nil, channel)
		}
		if got := p.take(send{channel: channel, since: now}, now); got != want {
			t.Errorf("with %d at work it waits %s, want %s", busy, got, want)
		}
	}
}

func TestAnswersTakeTurnsOnceRefused(t *testing.T) {
	p, now := newPacer(limits), time.Now()
	refuse := func(s send, met chat.Limit) {
		p.take(s, now)
		p.settle(s, &chat.RateLimitedError{After: time.Second, Met: met}, now)
	}
	elsewhere := send{channel: "slack:C2", urgent: true}
	refuse(send{channel: channel, urgent: true}, chat.PostLimit)
	refuse(elsewhere, chat.OtherLimit)
	if wait := p.take(elsewhere, now); wait != 0 {
		t.Errorf("another channel waits %s", wait)
	}

	var waits []time.Duration
	outboxes := []*Outbox{{}, {}, {}}
	for _, at := range []time.Time{now, now.Add(time.Second)} {
		for i, o := range slices.Backward(outboxes) { // the latest asks first
			waits = append(waits, p.take(send{from: o, channel: channel, urgent: true, since: now.Add(time.Duration(i))}, at)/time.Second)
		}
	}
	if want := []time.Duration{1, 1, 1, 2, 1, 0}; !slices.Equal(waits, want) {
		t.Errorf("waits = %d s, want %d", waits, want)
	}
}
