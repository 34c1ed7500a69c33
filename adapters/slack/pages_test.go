package slack

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/ttl"
)

// tracer stands once in each text of a block, and nowhere else.
const tracer = "§"

// cardMaker makes cards that are mostly small, and large in one way or another.
type cardMaker struct {
	*rand.Rand
	tracers int
	budget  int // bytes; once they are spent, everything is small
}

func pick[T any](g *cardMaker, from ...T) T { return from[g.IntN(len(from))] }

func some[T any](g *cardMaker, most int, one func() T) (all []T) {
	n := g.IntN(3)
	if g.budget > 0 && g.IntN(6) == 0 {
		n = g.IntN(most + 1)
	}
	for range n {
		g.budget -= 50
		all = append(all, one())
	}
	return all
}

func (g *cardMaker) string() string {
	s := pick(g, "", " ", "\n", "word ", "x", "é", "😀", "<!channel>", "<@U1>", "&", "&amp;", "<", "```", "\u202e", "\x00", "\xff")
	if g.budget > 0 && g.IntN(8) == 0 {
		s = strings.Repeat(s, pick(g, 76, 151, 3001, 12000)/max(len(s), 1))
	}
	g.budget -= len(s)
	return s
}

func (g *cardMaker) text() chat.Text {
	if g.IntN(10) == 0 {
		return nil
	}
	g.tracers++
	links := g.IntN(4) == 0
	return append(some(g, 30, func() chat.Span {
		span := chat.Span{Text: g.string(), Style: chat.Style(g.IntN(16))}
		if links {
			span.URL = "https://a.example/" + strings.Repeat("a", pick(g, 0, 900, 2900)) + pick(g, "", "", g.string())
			span.Text = pick(g, "", span.URL, span.Text)
			g.budget -= len(span.URL)
		} else if g.IntN(10) == 0 {
			span.User = g.user()
		}
		return span
	}), chat.Span{Text: tracer})
}

func (g *cardMaker) user() chat.UserID {
	return pick(g, chat.Slack.User("U0123456789"), chat.Slack.User("S0123456789"), chat.Slack.User("U1><!channel"), chat.Matrix.User("@a:b.example"))
}

func (g *cardMaker) block() chat.Block {
	switch g.IntN(9) {
	case 0:
		return chat.Paragraph{Text: g.text()}
	case 1:
		return chat.Heading{Text: g.text()}
	case 2:
		return chat.Note{Text: g.text()}
	case 3:
		return chat.Quote{Text: g.text()}
	case 4:
		return chat.Code{Language: g.string(), Source: g.text().String()}
	case 5:
		return chat.List{Items: some(g, 300, func() chat.Item { return chat.Item{Depth: g.IntN(12), Number: g.IntN(3), Text: g.text()} })}
	case 6:
		return chat.Steps{Rows: some(g, 300, func() chat.Step { return chat.Step{Mark: chat.MarkDone, Text: g.text()} })}
	case 7:
		head := make([]chat.Text, pick(g, 1, 2, 3, 21)) // it repeats on each page, so it holds no tracer
		for i := range head {
			head[i] = words(g.string())
		}
		return chat.Table{Head: head, Rows: some(g, 150, func() (row []chat.Text) {
			for range head {
				row = append(row, g.text())
			}
			return row
		})}
	}
	return chat.Rule{}
}

// The stand-in fails the test on any request that Slack would call malformed.
func TestAnyCardIsAcceptedWholeAndInert(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			g := &cardMaker{Rand: rand.New(rand.NewPCG(seed, 0)), budget: 40000}
			card := chat.Card{Summary: g.string(), Notify: some(g, 60, g.user), Buttons: some(g, 120, func() chat.Button {
				return chat.Button{Label: g.string(), Tone: chat.Tone(g.IntN(3)), Invocation: chat.Invocation{Command: "answer", Text: g.string()}}
			})}
			card.Blocks = append(some(g, 120, g.block), g.block())
			if seed%3 == 0 {
				for range partsOf(card) {
					r.Inject("chat.postMessage", slacktest.Fault{Code: "invalid_blocks"}, slacktest.Fault{})
				}
				r.adapter.refused = ttl.New[fingerprint, struct{}](0) // or a page that repeats would take the next one's fault
			}
			messages, tracers := r.put(r.top(), card), 0
			for i, m := range messages {
				tracers += strings.Count(m.Text, tracer)
				if len(m.Buttons) > 0 && i < len(messages)-1 || len(m.Unfurls) > 0 || strings.ContainsAny(m.Text, "\u202e\x00") {
					t.Errorf("message %d of %d: %.300q", i+1, len(messages), m)
				}
				for _, id := range m.Pings {
					if !strings.HasSuffix(id, "0123456789") {
						t.Fatalf("pinged %s", id)
					}
				}
			}
			if tracers != g.tracers {
				t.Errorf("%d of %d texts are shown", tracers, g.tracers)
			}
		})
	}
}
