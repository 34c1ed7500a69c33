package console

import (
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/bot/chat"
)

func TestPipeInput(t *testing.T) {
	longest := strings.Repeat("x", maxMessage)
	const tooLong = "Line 2 was not sent: it is over 256 KiB. Save it as a file in this folder and name the file instead.\n\n"
	for name, c := range map[string]struct {
		in, out string
		sent    []string
	}{
		"empty":             {},
		"saved on Windows":  {in: "\ufeff!plan\r\n\r\n \t\r\nwhy?\r\n", sent: []string{"!plan", "why?"}},
		"no last newline":   {in: "a\nb", sent: []string{"a", "b"}},
		"at the limit":      {in: "\ufeff" + longest + "\r\nb\n", sent: []string{longest, "b"}},
		"one byte over":     {in: "a\n" + longest + "x\nb\n", sent: []string{"a", "b"}, out: tooLong},
		"far over":          {in: "a\n" + strings.Repeat(longest, 5) + "\nb\n", sent: []string{"a", "b"}, out: tooLong},
		"over to the end":   {in: "a\n" + longest + longest, sent: []string{"a"}, out: tooLong},
		"in another coding": {in: "caf\xe9\nb\n", sent: []string{"b"}, out: "Line 1 was not sent: it is not UTF-8 text. Convert it, for example with iconv.\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			b := newBot()
			if err := New(Config{In: strings.NewReader(c.in), Out: &out, Session: b}).Listen(t.Context(), b); err != nil {
				t.Fatal(err)
			}
			close(b.events)
			var sent []string
			for e := range b.events {
				sent = append(sent, e.Text)
			}
			if !cmp.Equal(c.sent, sent) || out.String() != c.out {
				t.Errorf("sent %.20q and printed %q, want %.20q and %q", sent, &out, c.sent, c.out)
			}
		})
	}
}

func TestPipeSettlesAfterEachLine(t *testing.T) {
	b := newBot()
	var committed []int
	b.settle = func(context.Context) error {
		committed = append(committed, len(b.events))
		return nil
	}
	if err := New(Config{In: strings.NewReader("a\nb\n"), Session: b}).Listen(t.Context(), b); err != nil {
		t.Fatal(err)
	}
	if want := []int{0, 1, 2}; !cmp.Equal(want, committed) {
		t.Errorf("settled after %v events, want %v", committed, want)
	}
}

func TestPipeHeldOpen(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b, done := newBot(), make(chan error, 1)
	go func() { done <- New(Config{In: r, User: alice, Thread: thread, Session: b}).Listen(ctx, b) }()

	var last chat.Event
	for range 2 {
		if _, err := io.WriteString(w, "y\n"); err != nil {
			t.Fatal(err)
		}
		got := receive(t, b.events)
		want := chat.Event{
			Key: got.Key, Message: got.Message, Channel: thread.Channel, Thread: thread.Root,
			Direct: true, Mentioned: true, Author: alice, Text: "y",
		}
		if !reflect.DeepEqual(got, want) || got.Key == last.Key || got.Message == last.Message {
			t.Errorf("got %+v after %+v", got, last)
		}
		last = got
	}
	cancel()
	if err := receive(t, done); !errors.Is(err, context.Canceled) {
		t.Errorf("Listen = %v", err)
	}
}

func TestPipeStopsAtALineItCannotStore(t *testing.T) {
	b, full := newBot(), errors.New("disk full")
	b.refuse = full
	err := New(Config{In: strings.NewReader("a\nb\n"), Session: b}).Listen(t.Context(), b)
	if !errors.Is(err, full) || !strings.Contains(err.Error(), "line 1") || len(b.events) != 0 {
		t.Errorf("Listen = %v after %d events", err, len(b.events))
	}
}
