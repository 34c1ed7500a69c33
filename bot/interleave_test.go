package bot_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/storage/record"
)

// The seed fixes what people do and what the model replies, but not how the two fall together.
// The stand-in itself fails the test for a history that a provider would refuse.
func TestAnyInterleavingKeepsHistoriesValidAndEachMessageOnce(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := newCrowd(t, seed)
			for range 40 {
				c.act()
			}
			c.finish()
			c.checkMessages()
			c.checkChanges()
		})
	}
}

var marker = regexp.MustCompile(`<\d+>`)

// crowd is two people who do random things in one conversation.
type crowd struct {
	*harness
	random  *rand.Rand
	gate    chan struct{} // lets a stalled reply or call go on
	sent    int
	markers []string // one for each request
	queued  []string // those of !queue
	changes atomic.Int32
}

func newCrowd(t *testing.T, seed uint64) *crowd {
	c := &crowd{random: rand.New(rand.NewPCG(seed, 0)), gate: make(chan struct{})}
	c.harness = newHarness(t, append(turn.Tools(),
		define("read", record.EffectRead, func(context.Context, tool.Call) (tool.Outcome, error) { return text(strings.Repeat("data ", 150)) }),
		define("change", record.EffectChange, func(ctx context.Context, _ tool.Call) (tool.Outcome, error) {
			c.changes.Add(1)
			select {
			case <-c.gate:
				return text("changed")
			case <-ctx.Done():
				return tool.Outcome{}, ctx.Err()
			}
		}))...)
	c.named.Context = 1 // so that it is compacted often
	replies := []modeltest.Reply{
		done, done, done, {Text: "Let me think.", Hold: c.gate}, {Calls: calls("read").Calls, Hold: c.gate},
		calls("read", "read"), calls("change"), calls("read", "change", "read"),
		{Calls: slices.Repeat([]modeltest.Call{{Name: "delegate", Args: `{"instruction":"Help."}`}}, 2)},
	}
	var mu sync.Mutex
	whim := rand.New(rand.NewPCG(seed, 1))
	c.model.Script(func(r modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		if r.NoCalls || len(r.Tools) == 0 {
			return done
		}
		return replies[whim.IntN(len(replies))]
	})
	c.boot()
	c.write(admin, "!execute")
	return c
}

func (c *crowd) write(who record.UserID, text string) {
	c.sent++
	c.sendAs(who, text)
}

func (c *crowd) ask(who record.UserID, command string) {
	mark := fmt.Sprintf("<%d>", len(c.markers))
	if c.markers = append(c.markers, mark); command == "!queue " {
		c.queued = append(c.queued, mark)
	}
	c.write(who, command+"do "+mark)
}

func (c *crowd) act() {
	who, yes := []record.UserID{admin, admin, member}[c.random.IntN(3)], c.random.IntN(4) > 0
	switch n := c.random.IntN(20); {
	case n < 9:
		c.ask(who, []string{"", "", "", "", "!steer ", "!steer ", "!queue ", "!queue ", "!stop "}[n])
	case n == 9:
		c.write(who, "!stop")
	case n == 10:
		c.halt()
		c.boot()
	case n == 11:
		open := c.openTasks()
		if i := slices.IndexFunc(open, func(t record.Task) bool { return t.Queued != nil }); i >= 0 {
			c.write(who, "!queue cancel "+open[i].Tag())
		}
	case n < 16:
		c.press(yes)
	default:
		select {
		case c.gate <- struct{}{}:
		default:
		}
	}
	if c.random.IntN(3) > 0 { // otherwise the next act races with this one
		c.until(func() bool { return c.conversation().Routed >= c.sent })
	}
	if changing := slices.DeleteFunc(c.openTasks(), func(t record.Task) bool { return !task.InProgress(t) || t.ReadOnly }); len(changing) > 1 {
		c.Fatalf("%d turns could change things at once", len(changing))
	}
}

func (c *crowd) openTasks() []record.Task {
	open, err := c.bot.Store.OpenTasks(c.ctx, c.conversation().ID)
	c.check(err)
	return open
}

// press answers the oldest card that holds a turn up, twice over, and reports whether there was one.
func (c *crowd) press(yes bool) bool {
	open, err := c.bot.Store.OpenCheckpoints(c.ctx, c.conversation().ID)
	c.check(err)
	i := slices.IndexFunc(open, func(card record.Checkpoint) bool { return card.Call != "" })
	if i < 0 {
		return false
	}
	command := "!deny "
	if yes {
		command = map[record.CheckpointKind]string{record.AskApproval: "!approve ", record.AskUnknown: "!continue "}[open[i].Kind]
	}
	c.write(admin, command+string(open[i].Code))
	c.write(admin, command+string(open[i].Code))
	return true
}

func (c *crowd) finish() {
	close(c.gate)
	for again := true; again; again = c.press(true) {
		c.check(c.bot.Settled(c.ctx))
	}
	if open := c.openTasks(); len(open) > 0 {
		c.Fatalf("these never end: %+v", open)
	}
}

// checkMessages wants each request to be in the transcript once, cancelled, or refused in so many words.
func (c *crowd) checkMessages() {
	id, shown := c.conversation().ID, map[string]bool{}
	for _, r := range c.model.Requests() {
		var here []string
		for _, m := range r.Messages {
			here = append(here, marker.FindAllString(m.Text, -1)...)
		}
		for i, mark := range here {
			if shown[mark] = shown[mark] || len(r.Tools) > 0; slices.Contains(here[:i], mark) {
				c.Errorf("%s is twice in %s", mark, r.Body)
			}
		}
	}

	messages, err := c.bot.Store.Messages(c.ctx, id, "", 0)
	c.check(err)
	var handled []string
	for i, m := range messages {
		if m.Author == "" {
			continue
		}
		mark := marker.FindString(m.Text)
		ended := slices.ContainsFunc(messages[i:], func(later record.Message) bool { return strings.HasPrefix(later.Text, "That turn ") })
		if handled = append(handled, mark); !shown[mark] && !ended {
			c.Errorf("%s never reached the model", mark)
		}
	}
	inOrder := slices.DeleteFunc(slices.Clone(handled), func(mark string) bool { return !slices.Contains(c.queued, mark) })
	if !slices.IsSortedFunc(inOrder, func(a, b string) int { return slices.Index(c.queued, a) - slices.Index(c.queued, b) }) {
		c.Errorf("the queue ran as %v", inOrder)
	}

	tasks, err := c.bot.Store.Tasks(c.ctx, id)
	c.check(err)
	for _, t := range tasks {
		if t.Queued != nil && t.State == record.Stopped {
			handled = append(handled, marker.FindString(t.Queued.Text))
		}
	}
	refused := c.showing("Only whoever asked") + c.showing("queued already")
	slices.Sort(handled)
	if len(handled)+refused != len(c.markers) || len(slices.Compact(slices.Clone(handled))) != len(handled) {
		c.Errorf("of %d requests, %d were refused and these handled: %v", len(c.markers), refused, handled)
	}
}

// checkChanges wants no change to have run twice, or unapproved.
func (c *crowd) checkChanges() {
	tasks, err := c.bot.Store.Tasks(c.ctx, c.conversation().ID)
	c.check(err)
	var started int32
	for _, t := range tasks {
		made, err := c.bot.Store.Calls(c.ctx, t.ID, 0)
		c.check(err)
		for _, call := range made {
			if call.Tool == "change" && call.Attempts == 1 && call.Consent != nil {
				started++
			}
		}
	}
	if ran := c.changes.Load(); ran > started {
		c.Errorf("%d changes ran, of %d that were approved and started", ran, started)
	}
}
