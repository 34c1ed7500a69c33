//go:build goolm

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/matrixtest"
)

func matrixRush(t testing.TB, turns int, every, think time.Duration) *rush {
	m := newRig(t, matrixtest.Shared(t), false)
	r := &rush{turns: turns, think: think, every: every, burst: 10, sharers: turns}
	r.ask = func(_ int, text string) { m.ask(m.carol, text) }
	r.messages = func() (all []rushMessage) {
		for _, message := range m.room.Messages(m.user) {
			shown := rushMessage{text: message.Body}
			if strings.Contains(message.Body, "Approve: !approve") {
				shown.approve = func() { m.room.React(m.alice, message.ID, "✅") }
			}
			all = append(all, shown)
		}
		return all
	}
	m.config = rushConfig
	m.model.Script(r.reply)
	m.proxy.Limit(1/every.Seconds(), r.burst)
	m.up(fmt.Sprint("MATRIX_EVENTS_PER_SECOND=", 1/every.Seconds()))
	return r
}

func TestMatrixRushLosesNothing(t *testing.T) {
	t.Parallel()
	matrixRush(t, 8, 400*time.Millisecond, 0).run(t)
}
