package console

import (
	"context"
	"flag"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/reprise/reprise/bot/chat"
)

// patience only bounds a test that has already failed.
const patience = 20 * time.Second

var (
	alice  = chat.Console.User("alice")
	thread = chat.Thread{Channel: chat.Console.Channel("folder"), Root: "root"}
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may override it
		panic(err)
	}
	// Bubble Tea abandons its reader if input arrives just as it quits.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("charm.land/bubbletea/v2.(*Program).readLoop"),
		goleak.IgnoreTopFunction("charm.land/bubbletea/v2.(*Program).shutdownInput.func1"))
}

// bot is the other side of the adapter: its inbox and its session.
type bot struct {
	events chan chat.Event
	settle func(context.Context) error // nil settles at once

	mu     sync.Mutex
	mode   chat.Mode
	refuse error
}

func newBot() *bot { return &bot{events: make(chan chat.Event, 100), mode: "chat"} }

func (b *bot) Commit(_ context.Context, batch chat.Batch) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.refuse; err != nil {
		b.refuse = nil
		return err
	}
	for _, e := range batch.Events {
		if e.Invocation != nil && e.Invocation.Command == "mode" {
			b.mode = chat.Mode(e.Invocation.Text)
		} else if e.Text == "!plan" {
			b.mode = "plan"
		}
		b.events <- e
	}
	return nil
}

func (*bot) Cursor(context.Context) (string, error)                    { return "", nil }
func (*bot) Threads(context.Context, time.Time) ([]chat.Thread, error) { return nil, nil }

func (b *bot) Settled(ctx context.Context) error {
	if b.settle == nil {
		return nil
	}
	return b.settle(ctx)
}

func (b *bot) Mode(context.Context) (chat.Mode, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.mode, nil
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func put(t *testing.T, a *Adapter, id chat.CardID, card chat.Card) {
	t.Helper()
	if ids, err := a.Put(t.Context(), chat.Delivery{Card: id, Thread: thread}, card); err != nil || len(ids) != 1 {
		t.Fatalf("Put = %v, %v", ids, err)
	}
}

func text(s string) chat.Text                 { return chat.Text{{Text: s}} }
func para(s string) chat.Block                { return chat.Paragraph{Text: text(s)} }
func step(mark chat.Mark, s string) chat.Step { return chat.Step{Mark: mark, Text: text(s)} }
func steps(rows ...chat.Step) chat.Block      { return chat.Steps{Rows: rows} }
func final(blocks ...chat.Block) chat.Card    { return chat.Card{Blocks: blocks} }

func live(blocks ...chat.Block) chat.Card {
	stop := chat.Button{Label: "Stop", Invocation: chat.Invocation{Command: "stop"}}
	return chat.Card{Blocks: blocks, Live: true, Buttons: []chat.Button{stop}}
}

func question(blocks ...chat.Block) chat.Card {
	approve := chat.Button{Label: "Approve", Tone: chat.Primary, Invocation: chat.Invocation{Command: "approve", Text: "K7Q2MX"}}
	return chat.Card{Blocks: blocks, Buttons: []chat.Button{approve}}
}

func row(cells ...string) []chat.Text {
	texts := make([]chat.Text, len(cells))
	for i, cell := range cells {
		texts[i] = text(cell)
	}
	return texts
}

func (*bot) Welcomes(context.Context, chat.ChannelID, chat.UserID) (bool, error) { return true, nil }

func (*bot) Form(context.Context, chat.Event) (*chat.Form, error) { return nil, nil }

func (*bot) Status(context.Context, chat.UserID) (chat.Card, error) { return chat.Card{}, nil }
