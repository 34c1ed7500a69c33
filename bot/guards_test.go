package bot_test

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/storage/record"
)

// offer has a person ask for a plan of the given steps.
func (h *harness) offer(author record.UserID, steps string) {
	h.Helper()
	key := rand.Text()
	event := chat.Event{Key: key, Channel: h.channel, Message: chat.MessageID(key), Direct: true, Author: author}
	h.check(h.inbox.Submit(h.ctx, event, inbox.Plan{Source: []byte("{name: guarded, steps: [" + steps + "]}")}))
	h.check(h.bot.Settled(h.ctx))
}

func TestArgumentsOutsideTheSchemaNeverReachATool(t *testing.T) {
	var runs atomic.Int32
	status, _ := tool.New(tool.Spec{
		Name: "status", Effect: record.EffectRead, Schema: []byte(`{"type":"object","properties":{"env":{"enum":["staging"]}}}`),
	}, func(context.Context, tool.Call) (tool.Outcome, error) {
		runs.Add(1)
		return text("ok")
	})
	h := start(t, status)
	h.model.Queue(modeltest.Reply{Calls: []modeltest.Call{{Name: "status", Args: `{"env":"prod"}`}}}, modeltest.Reply{Text: "No."})
	h.say("look")
	if result := h.results()[0]; runs.Load() != 0 || !strings.Contains(result, "staging") {
		t.Errorf("it ran %d times, and the model was told %q", runs.Load(), result)
	}
}

func TestAPlanWhoseToolHasChangedDoesNotBegin(t *testing.T) {
	drain, drained := counted("drain", record.EffectChange, nil)
	restart, _ := counted("restart", record.EffectChange, nil)
	h := start(t, drain, restart)
	h.offer(admin, "{id: a, tool: drain}, {id: b, tool: restart}")
	h.mu.Lock()
	h.tools[1], _ = counted("restart", record.EffectDestructive, nil)
	h.mu.Unlock()
	h.say("!approve " + string(h.waiting(record.AskSignature).Code))
	if drained.Load() != 0 || h.showing("has changed since it was shown") == 0 {
		t.Errorf("its first step ran %d times:\n%s", drained.Load(), h.screen())
	}
}

func TestAPressCountsOnlyOnItsOwnCard(t *testing.T) {
	restart, runs := counted("restart", record.EffectChange, nil)
	h := start(t, restart)
	h.model.Queue(calls("restart"), done)
	h.say("!execute go")
	asked := h.waiting(record.AskApproval)
	for want, message := range []chat.MessageID{"a lookalike", chat.MessageID(asked.Card().ID)} {
		press := chat.Event{
			Key: "press:" + rand.Text(), Channel: h.channel, Message: message, Direct: true, Author: admin,
			Invocation: &chat.Invocation{Command: "approve", Text: string(asked.Code)},
		}
		h.check(h.inbox.Commit(h.ctx, chat.Batch{Events: []chat.Event{press}}))
		if h.check(h.bot.Settled(h.ctx)); int(runs.Load()) != want {
			t.Fatalf("%d runs after a press on %s", runs.Load(), message)
		}
	}
}

func TestASignatureLapsesWithItsSignersRole(t *testing.T) {
	t.Parallel()
	restart, runs := counted("restart", record.EffectChange, nil)
	h := newHarness(t, restart)
	h.tools = append(h.tools, define("leave", record.EffectRead, func(context.Context, tool.Call) (tool.Outcome, error) {
		h.deactivated.Store(admin, true)
		return text("ok")
	}))
	h.boot()
	h.offer(member, "{id: a, tool: leave}, {id: b, tool: restart}")
	h.say("!approve " + string(h.waiting(record.AskSignature).Code))
	if asked := h.waiting(record.AskApproval); runs.Load() != 0 || !strings.Contains(asked.Text, "no longer an approver") {
		t.Errorf("it ran %d times, and the card says %q", runs.Load(), asked.Text)
	}
}

func TestPlansRunsAndAuditEntriesShowOnlyInTheirChannel(t *testing.T) {
	look, _ := counted("look", record.EffectRead, nil)
	h := start(t, look)
	h.offer(admin, "{id: a, tool: look}")
	h.say("!save")
	for _, in := range []record.ChannelID{channel, "slack:C2"} {
		for command, telltale := range map[string]string{"!plans": "guarded", "!runs": "guarded", "!run guarded": "v1", "!audit tool=look": "done"} {
			clear(h.cards)
			h.channel = in
			if h.say(command); (h.showing(telltale) > 0) != (in == channel) {
				t.Errorf("%s in %s shows:\n%s", command, in, h.screen())
			}
		}
	}
}
