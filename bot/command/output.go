package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxInline is the length of the longest output that is a message and not a file.
const maxInline = 3000

// output gives every call of a turn, by default the latest, with its arguments and all that it returned.
func (r *Request) output(ctx context.Context, text string) (Effect, error) {
	id := r.Lease.Conversation().ID
	tag, ok := tagOf(text)
	if text == "" {
		tag = ""
	} else if !ok {
		return nil, r.misused(text)
	}
	t, err := r.Rows.TaskByTag(ctx, id, tag)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, mistake("No such turn of this thread has made a call.", nil)
	} else if err != nil {
		return nil, err
	}
	calls, err := r.Rows.TreeCalls(ctx, id, t.Root)
	if err != nil {
		return nil, err
	}
	var start strings.Builder
	file, err := r.send("calls.txt", func(w io.Writer) error {
		for _, call := range calls {
			text := strings.TrimSpace(fmt.Sprintf("%s %s\n%s after %s. %s", call.Tool, call.Args, call.State, call.Took.Round(100*time.Microsecond), call.Reason)) + "\n"
			if call.Output != "" {
				fields, err := r.Rows.Output(ctx, call.Output)
				if errors.Is(err, storage.ErrNotFound) {
					text += record.OutputRemoved
				} else if err != nil {
					return err
				}
				text += gate.Text(fields) + "\n"
			}
			if start.Len() <= maxInline {
				start.WriteString(text + "\n")
			}
			if _, err := io.WriteString(w, text+"\n"); err != nil {
				return err
			}
		}
		return nil
	})
	if start.Len() <= maxInline {
		return r.reply("The calls of that turn:", strings.TrimSpace(start.String())), err
	}
	return file, err
}

// showCards hides or shows the plan and to-do cards. What they stand for stays in the transcript.
func (r *Request) showCards(ctx context.Context, text string) (Effect, error) {
	words, known := strings.Fields(text), []string{"plan", "plans", "todo", "todos", "to-do", "card", "cards", "and", "off", "on", "hide"}
	for i, word := range words {
		if words[i] = choice[string](word); !slices.Contains(known, words[i]) {
			return nil, r.misused(word, known...)
		}
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) })
	}
	plans, todos, hide := has("plan", "plans"), has("todo", "todos", "to-do"), has("off", "hide")
	c := r.Lease.Conversation()
	if hide && has("on") {
		return nil, mistake("Switch one way at a time: `!show plan off`, and then `!show todo on`.", nil)
	}
	if len(words) > 0 && (plans || !todos) {
		c.HidePlans = hide
	}
	if len(words) > 0 && (todos || !plans) {
		c.HideTodos = hide
	}
	latest, err := r.Rows.TaskByTag(ctx, c.ID, "")
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return nil, err
	}
	return func(tx *storage.Tx) error {
		edited := tx.Edit()
		edited.HidePlans, edited.HideTodos = c.HidePlans, c.HideTodos
		open, err := tx.OpenCheckpoints(tx.Context(), c.ID)
		for _, offer := range open {
			if offer.Offer != nil {
				tx.Show(offer.Card())
			}
		}
		if latest.ID != "" {
			tx.Show(latest.TodoCard())
		}
		state := map[bool]string{true: "hidden", false: "shown"}
		r.open(tx)
		announce(tx, "Plan cards are "+state[c.HidePlans]+", and to-do cards are "+state[c.HideTodos]+".")
		return err
	}, nil
}
