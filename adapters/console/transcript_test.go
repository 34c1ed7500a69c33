package console

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/bot/chat"
)

func TestWhatEachPutPrints(t *testing.T) {
	type move struct {
		id   chat.CardID
		card chat.Card
		want string
	}
	read, ran := step(chat.MarkDone, "read_file"), step(chat.MarkDone, "shell")
	list := func(items ...string) chat.Block {
		var l chat.List
		for _, item := range items {
			l.Items = append(l.Items, chat.Item{Text: text(item)})
		}
		return l
	}
	for name, moves := range map[string][]move{
		"a live card waits until it is final": {
			{"turn", live(para("The di")), ""},
			{"turn", final(para("The disk is full.")), "The disk is full.\n\n"},
			{"turn", final(para("The disk is full.")), ""},
		},
		"an approval in the middle of a turn": {
			{"turn", live(para("I will restart it."), steps(read)), ""},
			{"ask", question(para("Run shell?")), "I will restart it.\n\n✓ read_file\n\nRun shell?\n\nApprove: !approve K7Q2MX\n\n"},
			{"ask", question(para("Run shell?")), ""},
			{"turn", live(para("I will restart it."), steps(read, step(chat.MarkRunning, "shell"))), ""},
			{"ask", final(para("Run shell?"), para("Approved.")), "Approved.\n\n"},
			{"turn", final(para("I will restart it."), steps(read, ran), para("Done.")), "✓ shell\n\nDone.\n\n"},
		},
		"equal rows are separate calls": {
			{"run", final(steps(read, read)), "✓ read_file\n✓ read_file\n\n"},
			{"run", final(steps(read, read, read)), "✓ read_file\n\n"},
		},
		"equal cards are separate answers": {
			{"one", final(para("Yes.")), "Yes.\n\n"},
			{"two", final(para("Yes.")), "Yes.\n\n"},
		},
		"a paragraph that is being written is not cut": {
			{"turn", live(steps(read), para("The di")), ""},
			{"other", final(para("Noted.")), "✓ read_file\n\nNoted.\n\n"},
			{"turn", final(steps(read), para("The disk is full.")), "The disk is full.\n\n"},
		},
		"one that was cut after a sentence goes on": {
			{"turn", live(para("I looked.")), ""},
			{"other", final(para("Noted.")), "I looked.\n\nNoted.\n\n"},
			{"turn", final(para("I looked. It is full.")), "It is full.\n\n"},
		},
		"lists, code and tables that were cut go on": {
			{"turn", live(list("a"), chat.Code{Source: "ls\nrm"}, chat.Table{Head: row("n"), Rows: [][]chat.Text{row("1")}}), ""},
			{"other", live(), "• a\n\n  ls\n  rm\n\nn\n─\n1\n\n"},
			{
				"turn", final(list("a", "b"), chat.Code{Source: "ls\nrm x"}, chat.Table{Head: row("n"), Rows: [][]chat.Text{row("1"), row("2")}}),
				"• b\n\n  rm x\n\nn\n─\n2\n\n",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			a := New(Config{Out: &out})
			for i, m := range moves {
				out.Reset()
				put(t, a, m.id, m.card)
				if diff := cmp.Diff(m.want, out.String()); diff != "" {
					t.Errorf("Put %d (-want +got):\n%s", i+1, diff)
				}
			}
		})
	}
}

func TestCardOfAnEarlierProcessIsPrintedWhole(t *testing.T) {
	var out strings.Builder
	d := chat.Delivery{Card: "ask", Revision: 3, Messages: []chat.MessageID{"ask"}}
	ids, err := New(Config{Out: &out}).Put(t.Context(), d, final(para("Run shell?"), para("Approved.")))
	if err != nil || !cmp.Equal(ids, d.Messages) || out.String() != "Run shell?\n\nApproved.\n\n" {
		t.Errorf("Put = %v, %v and printed %q", ids, err, &out)
	}
}

func TestClosedOutputIsNotRetried(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	_, err := New(Config{Out: w}).Put(t.Context(), chat.Delivery{Card: "a"}, final(para("Hello.")))
	if _, ok := errors.AsType[*chat.RefusedError](err); !ok {
		t.Errorf("Put = %v, want a refusal", err)
	}
}

func TestOnlyTheLocalUserExists(t *testing.T) {
	a := New(Config{User: alice})
	for id, want := range map[chat.UserID]chat.Person{alice: {Name: "alice", Active: true, Insider: true}, chat.Console.User("bob"): {}} {
		if got, err := a.Person(t.Context(), id); got != want || err != nil {
			t.Errorf("Person(%s) = %+v, %v", id, got, err)
		}
	}
}
