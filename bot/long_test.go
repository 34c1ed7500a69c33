package bot_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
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
	if h.showing("requests are queued already") != 1 || h.showing("Cancelled") != 20 {
		t.Error(h.screen())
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
	if last := h.lastRequest(); len(last) > 20_000 || !strings.Contains(last, "a short one") || h.showing(done.Text) != 2 {
		t.Errorf("the last request had %d bytes, and the screen shows %s", len(last), h.screen())
	}
}

// instant is a provider that takes no time. It has each turn read once, and then answers.
func instant(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	delta := `{"content":"` + strings.Repeat("An answer. ", 30) + `"},"finish_reason":"stop"`
	if bytes.HasPrefix(body[bytes.LastIndex(body, []byte(`"role":`)):], []byte(`"role":"user"`)) && bytes.Contains(body, []byte(`"tools":`)) {
		delta = `{"tool_calls":[{"index":0,"id":"a","type":"function","function":{"name":"read","arguments":"{}"}}]},"finish_reason":"tool_calls"`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"index\":0,\"delta\":%s}]}\n\ndata: [DONE]\n\n", delta)
}

// BenchmarkOldThread takes the median of turns 451 to 550 of a thread, which span several compactions.
// After each it times the 5th turn of a new thread, so that both meet the same load.
func BenchmarkOldThread(b *testing.B) {
	provider := httptest.NewServer(http.HandlerFunc(instant))
	defer provider.Close()
	client, err := model.New(model.Config{BaseURL: provider.URL, Name: modeltest.Name})
	if err != nil {
		b.Fatal(err)
	}
	var young, old []time.Duration
	for b.Loop() {
		reads := 0
		h := newHarness(b, append(turn.Tools(), define("read", record.EffectRead, func(context.Context, tool.Call) (tool.Outcome, error) {
			reads++
			return text(strings.Repeat(fmt.Sprintln("line", reads), 100))
		}))...)
		h.named.Model = client
		h.boot()
		lastOf := func(turns int, in record.ChannelID) (took time.Duration) {
			h.channel = in
			for range turns {
				began := time.Now()
				h.say("What is the state of the export?")
				took = time.Since(began)
			}
			return took
		}
		lastOf(450, channel)
		for i := range 100 {
			old, young = append(old, lastOf(1, channel)), append(young, lastOf(5, record.ChannelID(fmt.Sprint(channel, i))))
		}
		if reads != 1050 {
			b.Fatalf("%d reads in 1050 turns", reads)
		}
	}
	slices.Sort(young)
	slices.Sort(old)
	fifth, later := young[len(young)/2].Seconds(), old[len(old)/2].Seconds()
	b.ReportMetric(fifth*1000, "ms/5th")
	b.ReportMetric(later*1000, "ms/500th")
	b.ReportMetric(later/fifth, "ratio")
}
