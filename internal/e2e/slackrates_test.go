package e2e

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

// rush is many turns at once, each of which needs one approval and then answers.
// So each takes two new messages: an edit would notify nobody.
type rush struct {
	turns int
	think time.Duration // for each reply of the model

	// The limit, and how many of the turns share it.
	every          time.Duration
	burst, sharers int

	ask      func(turn int, text string)
	messages func() []rushMessage // the bot's
}

type rushMessage struct {
	text    string
	approve func() // nil unless it asks for approval
}

const rushConfig = "tools: {write_file: {approval: always}}\n"

var (
	rushTurn   = regexp.MustCompile(`turn-\d+`)
	rushAnswer = regexp.MustCompile(`Finished (turn-\d+)\.`)
)

func (r *rush) reply(q modeltest.Request) modeltest.Reply {
	time.Sleep(r.think)
	turn := rushTurn.FindString(q.Messages[0].Text)
	if q.Messages[len(q.Messages)-1].Role == "tool" {
		return modeltest.Reply{Text: "Finished " + turn + "."}
	}
	return modeltest.Reply{Calls: []modeltest.Call{{Name: "write_file", Args: fmt.Sprintf(`{"path":%q,"content":"x"}`, turn)}}}
}

// least is how long the messages take if the first is ready after one reply of the model, and the limit is never idle.
func (r *rush) least() time.Duration {
	return r.think + time.Duration(2*r.sharers-r.burst)*r.every
}

// run approves each card as it appears, and returns the time from the first request to the last answer.
func (r *rush) run(t testing.TB) time.Duration {
	began := time.Now()
	for i := range r.turns {
		r.ask(i, fmt.Sprintf("!execute turn-%d", i))
	}
	approved := map[string]bool{}
	for range time.Tick(25 * time.Millisecond) {
		answered := map[string]bool{}
		for _, m := range r.messages() {
			if turn := rushTurn.FindString(m.text); m.approve != nil && !approved[turn] {
				approved[turn] = true
				m.approve()
			} else if rushAnswer.MatchString(m.text) {
				if answered[turn] {
					t.Fatalf("%s was answered twice", turn)
				}
				answered[turn] = true
			}
		}
		if len(approved) == r.turns && len(answered) == r.turns {
			break
		}
		if time.Since(began) > 2*r.least()+patience {
			t.Fatalf("of %d turns, %d asked for approval and %d answered", r.turns, len(approved), len(answered))
		}
	}
	return time.Since(began)
}

func slackRush(t testing.TB, channels, each int, think time.Duration) *rush {
	s, model := workspace(t, slacktest.Options{}), modeltest.New(t)
	r := &rush{turns: channels * each, think: think, every: time.Second, burst: slacktest.PostBurst, sharers: each}
	r.ask = func(turn int, text string) {
		s.Mention(s.people["carol"], s.Channel(fmt.Sprint("ops", turn%channels)), text)
	}
	r.messages = func() (all []rushMessage) {
		for _, m := range s.BotMessages() {
			shown := rushMessage{text: m.Text}
			if m.HasButton("Approve") {
				shown.approve = func() { s.Press(s.people["alice"], m, "Approve") }
			}
			all = append(all, shown)
		}
		return all
	}
	model.Script(r.reply)
	s.launch(t, model, rushConfig)
	return r
}

func TestSlackRushLosesNothing(t *testing.T) {
	t.Parallel()
	slackRush(t, 4, 3, 0).run(t)
}

// BenchmarkRateLimits reports how much longer a rush takes than the platform's limits force it to.
func BenchmarkRateLimits(b *testing.B) {
	for _, platform := range []struct {
		name string
		rush func(testing.TB, time.Duration) *rush
	}{
		{"slack", func(t testing.TB, think time.Duration) *rush { return slackRush(t, 20, 5, think) }},
		{"matrix", func(t testing.TB, think time.Duration) *rush { return matrixRush(t, 10, 5*time.Second, think) }},
	} {
		for _, think := range []time.Duration{0, 2 * time.Second} {
			b.Run(fmt.Sprintf("%s/model=%s", platform.name, think), func(b *testing.B) {
				var took, least time.Duration
				for b.Loop() {
					r := platform.rush(b, think)
					took, least = max(took, r.run(b)), r.least()
				}
				b.ReportMetric(took.Seconds(), "s")
				b.ReportMetric(least.Seconds(), "least-s")
				b.ReportMetric(float64(took)/float64(least), "ratio")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
