package bot_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/storage/record"
)

func (h *harness) lastRequest() string {
	requests := h.model.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestTheTwentyFirstQueuedRequestIsRefused(t *testing.T) {
	drop, _ := counted("drop", record.EffectDestructive, nil)
	h := start(t, drop)
	h.model.Queue(calls("drop"))
	h.say("!execute go")
	for i := range 21 {
		h.say(fmt.Sprint("!queue item ", i))
	}
	h.say("!queue clear")
	if screen := h.screen(); strings.Count(screen, "requests are queued already") != 1 || strings.Count(screen, "Cancelled") != 20 {
		t.Error(screen)
	}
}

func TestAQueuedRequestHasItsOwnAuthorsRights(t *testing.T) {
	change, changes := counted("change", record.EffectChange, nil)
	drop, _ := counted("drop", record.EffectDestructive, nil)
	h := start(t, change, drop)
	h.model.Queue(calls("drop"), done, calls("change"))
	h.say("!level auto")
	h.say("!execute go")
	h.sendAs(member, "!queue change it")
	h.say("!approve " + string(h.waiting(record.AskApproval).Code))
	if c := h.waiting(record.AskApproval); c.Requester != member || changes.Load() != 0 {
		t.Errorf("%d changes; %s is asking", changes.Load(), c.Requester)
	}
}

// Someone else's turn compacts the thread while a call waits for its approval.
func TestCompactionKeepsAWaitingCallAndItsRequest(t *testing.T) {
	t.Parallel()
	drop, _ := counted("drop", record.EffectDestructive, nil)
	h := newHarness(t, drop)
	h.named.Context = 1
	h.boot()
	h.model.Queue(done, calls("drop"))
	h.say("!execute hello")
	h.say("drop the old table")
	h.model.Script(func(modeltest.Request) modeltest.Reply { return done })
	h.sendAs(member, strings.Repeat("Why? ", 700))
	h.check(h.bot.Settled(h.ctx))
	if h.conversation().Compacted == 0 {
		t.Fatal("nothing was compacted")
	}
	h.say("!approve " + string(h.waiting(record.AskApproval).Code))
	if last := h.lastRequest(); !strings.Contains(last, "drop the old table") || !strings.Contains(last, "drop {}: done") {
		t.Error(last)
	}
}

func TestARequestThatOverflowsDoesNotSinkTheThread(t *testing.T) {
	h := start(t)
	h.model.Script(func(r modeltest.Request) modeltest.Reply {
		if len(r.Body) > 20_000 {
			return modeltest.Reply{Status: 400, Text: "The prompt is too long."}
		}
		return done
	})
	h.say("hello")
	h.say(strings.Repeat("word ", 6000))
	h.say("a short one")
	if last := h.lastRequest(); len(last) > 20_000 || !strings.Contains(last, "a short one") || strings.Count(h.screen(), done.Text) < 4 {
		t.Errorf("the last request had %d bytes, and the screen shows %s", len(last), h.screen())
	}
}

// instant is a model that takes no time. It reads once in each turn, and then answers.
type instant struct{}

func (instant) Complete(_ context.Context, r model.Request, _ func(string)) (model.Reply, error) {
	if len(r.Tools) > 0 && r.Messages[len(r.Messages)-1].Role == model.User {
		return model.Reply{Calls: []model.Call{{ID: "a", Name: "read", Args: "{}"}}}, nil
	}
	return model.Reply{Text: strings.Repeat("An answer. ", 30)}, nil
}

// BenchmarkOldThread compares turns 3 to 7 of a thread with turns 451 to 550, which take in several compactions.
func BenchmarkOldThread(b *testing.B) {
	var young, old []time.Duration
	for b.Loop() {
		reads := 0
		h := newHarness(b, append(turn.Tools(), define("read", record.EffectRead, func(context.Context, tool.Call) (tool.Outcome, error) {
			reads++
			return text(strings.Repeat(fmt.Sprintln("line", reads), 100))
		}))...)
		h.named.Model = instant{}
		h.boot()
		for n := 1; n <= 550; n++ {
			began := time.Now()
			h.say("What is the state of the export?")
			if took := time.Since(began); n > 450 {
				old = append(old, took)
			} else if n >= 3 && n <= 7 {
				young = append(young, took)
			}
		}
	}
	slices.Sort(young)
	slices.Sort(old)
	fifth, later := young[len(young)/2].Seconds(), old[len(old)/2].Seconds()
	b.ReportMetric(fifth*1000, "ms/5th")
	b.ReportMetric(later*1000, "ms/500th")
	b.ReportMetric(later/fifth, "ratio")
}
