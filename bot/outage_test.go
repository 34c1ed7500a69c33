package bot_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/modeltest"
)

func TestTurnOutlastsAnOutageOfItsModelAndARestart(t *testing.T) {
	h := start(t)
	var up atomic.Bool
	h.model.Script(func(modeltest.Request) modeltest.Reply {
		if up.Load() {
			return modeltest.Reply{Text: "Back again."}
		}
		return modeltest.Reply{Status: http.StatusServiceUnavailable, Text: "overloaded " + canary}
	})
	h.send("hello")
	h.until(func() bool { return h.showing("The model is down") > 0 })
	h.halt()
	asked := len(h.model.Requests())
	h.boot()
	h.check(h.model.WaitRequests(h.ctx, asked+4))
	up.Store(true)
	h.check(h.bot.Settled(h.ctx))
	if h.showing("Back again.") != 1 || h.showing("The model is down") != 1 || h.showing("overloaded") != 1 || strings.Contains(h.screen(), canary) {
		t.Error(h.screen())
	}
}

func TestTurnGivesUpOnAnOutageThatLasts(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	h.patience = time.Nanosecond
	h.boot()
	h.model.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: http.StatusBadGateway} })
	h.say("hello")
	if h.showing("The model is down") != 1 || h.showing("Try again") != 1 {
		t.Error(h.screen())
	}
}

func TestStoppedReplyCountsAsUsage(t *testing.T) {
	h := start(t)
	h.model.Queue(modeltest.Reply{Text: "Well,", Hold: make(chan struct{})})
	h.send(strings.Repeat("word ", 600))
	h.check(h.model.WaitRequests(h.ctx, 1))
	h.say("!stop")
	if spent, err := h.bot.Store.Spent(h.ctx, time.Now().AddDate(0, 0, -1), "", admin); err != nil || spent.Input < 1000 {
		t.Errorf("spent %+v, %v; want the request's 1,000 tokens or more", spent, err)
	}
}
