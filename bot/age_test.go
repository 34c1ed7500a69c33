package bot_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

// terse answers in this process, so that only Reprise and its database are timed.
type terse struct{}

func (terse) Complete(context.Context, model.Request, func(string)) (model.Reply, error) {
	return model.Reply{Text: "The export finished at six."}, nil
}

// BenchmarkOldDatabase compares a bot that has had 100,000 turns, each in a new thread, with a new one.
// It times their turns alternately, so that both meet the same load.
func BenchmarkOldDatabase(b *testing.B) {
	const turns, channels, atOnce, samples = 100_000, 100, 500, 200
	boot := func() *harness {
		h := newHarness(b, turn.Tools()...)
		h.ctx, h.named.Model = context.Background(), terse{}
		h.boot()
		return h
	}
	var conversations int
	converse := func(h *harness, n int) time.Duration {
		began := time.Now()
		for range n {
			conversations++
			key := fmt.Sprint(conversations)
			h.check(h.inbox.Commit(h.ctx, chat.Batch{Events: []chat.Event{{
				Key: key, Channel: record.ChannelID(fmt.Sprint(channel, conversations%channels)), Message: chat.MessageID(key),
				Mentioned: true, Author: admin, Text: "What is the state of the export?",
			}}}))
		}
		h.check(h.bot.Settled(h.ctx))
		took := time.Since(began)
		if answers := h.showing("finished at six"); answers != n {
			b.Fatalf("%d answers to %d questions", answers, n)
		}
		clear(h.cards)
		return took
	}
	heap := func() float64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.GC() // pools take two
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc) / (1 << 20)
	}

	old := boot()
	var early float64
	for done := atOnce; done <= turns; done += atOnce {
		converse(old, atOnce)
		_, err := old.bot.Audit.Seal(old.ctx)
		if old.check(err); done == 2*atOnce {
			early = heap()
		}
	}
	b.ReportMetric(early, "heap-MiB/1000th")
	b.ReportMetric(heap(), "heap-MiB/100000th")

	young := boot()
	var before, after []time.Duration
	for range samples {
		before, after = append(before, converse(young, 1)), append(after, converse(old, 1))
	}
	slices.Sort(before)
	slices.Sort(after)
	b.ReportMetric(before[samples/2].Seconds()*1000, "ms/new")
	b.ReportMetric(after[samples/2].Seconds()*1000, "ms/old")
	b.ReportMetric(0, "ns/op")
}
