package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// modelNamed takes a model's name in the config, or its provider's.
func (r *Request) modelNamed(word string) (string, error) {
	names := slices.Sorted(maps.Keys(r.Turns.Models))
	word = bare(word)
	for _, name := range names {
		if strings.EqualFold(name, word) || strings.EqualFold(r.Turns.Models[name].Name, word) {
			return name, nil
		}
	}
	if len(names) == 0 {
		return "", mistake(turn.NoModel, nil)
	}
	return "", mistake("There is no model "+view.Span(word)+"."+didYouMean(word, names...)+" The config has: "+view.Span(strings.Join(names, ", "))+".", nil)
}

func (r *Request) model(_ context.Context, text string) (Effect, error) {
	if text == "" && len(r.Turns.Models) > 0 {
		rows := [][]string{{"Name", "Model", "Falls back to"}}
		for _, name := range slices.Sorted(maps.Keys(r.Turns.Models)) {
			rows = append(rows, []string{name, r.Turns.Models[name].Name, r.Turns.Models[name].Fallback})
		}
		return r.present(record.Notice{Markdown: "This conversation uses " + view.Span(cmp.Or(r.Lease.Conversation().Model, turn.Default)) + ".", Table: rows}), nil
	}
	name, err := r.modelNamed(text)
	return r.set(func(c *record.Conversation) { c.Model = name }, "Model "+view.Span(name)+"."), err
}

// set changes a setting of the conversation, and says so.
func (r *Request) set(change func(*record.Conversation), markdown string) Effect {
	return Then(func(tx *storage.Tx) error {
		change(tx.Edit())
		return tx.Audit(record.Entry{Kind: record.EntrySetting, By: r.Event.Author, Reason: markdown})
	}, r.confirm(markdown))
}

func (r *Request) compare(ctx context.Context, text string) (Effect, error) {
	first, rest := cutWord(text)
	second, question := cutWord(rest)
	if tag, ok := tagOf(second); ok && choice[string](first) == "pick" {
		return r.pickAnswer(ctx, tag)
	}
	if question == "" {
		return nil, mistake("Name two models that `!model` lists, then ask: `!compare default fast why is the export late?`", nil)
	}
	a, unknownA := r.modelNamed(first)
	b, unknownB := r.modelNamed(second)
	return func(tx *storage.Tx) (err error) {
		r.open(tx)
		for _, name := range []string{a, b} {
			aside, message := r.draft(tx, record.ModeChat, question)
			r.readOnly(&aside)
			aside.Aside, aside.Model, aside.Pair = true, name, r.Event.Key
			err = cmp.Or(err, tx.AddTask(&aside))
			err = cmp.Or(err, tx.Say(aside.Scope(), message))
		}
		return err
	}, cmp.Or(unknownA, unknownB)
}

// pickAnswer copies an aside's question, calls and answer into the conversation.
func (r *Request) pickAnswer(ctx context.Context, tag string) (Effect, error) {
	id := r.Lease.Conversation().ID
	aside, err := r.Rows.TaskByTag(ctx, id, tag)
	if errors.Is(err, storage.ErrNotFound) || err == nil && (!aside.Aside || aside.State != record.Done) {
		return nil, mistake("That is not one of two finished answers in this thread.", nil)
	} else if err != nil {
		return nil, err
	}
	if aside.Since < r.Lease.Conversation().Removed {
		return nil, mistake("That answer was removed under the retention policy. Ask again.", nil)
	}
	messages, err := r.Rows.Messages(ctx, id, aside.Scope(), aside.Since)
	return func(tx *storage.Tx) error {
		open, err := tx.OpenTasks(tx.Context(), id)
		if err != nil || slices.ContainsFunc(open, task.InProgress) {
			return cmp.Or(err, r.reply("A turn is under way. Pick when it has ended.", "")(tx))
		}
		if first, err := tx.Remember("picked "+string(id)+" "+aside.Pair, "yes"); !first {
			return cmp.Or(err, r.reply("One of those answers has been picked already.", "")(tx))
		}
		for _, m := range messages {
			err = cmp.Or(err, tx.Say("", m))
		}
		announce(tx, "The answer of "+view.Span(aside.Model)+" has joined the conversation.")
		return err
	}, err
}

func (r *Request) usage(ctx context.Context, _ string) (Effect, error) {
	now, budgets := time.Now(), r.Turns.Budgets
	rows := [][]string{{"Who", "When", "Tokens in", "Tokens out", "Cost", "Budget"}}
	for _, line := range []struct {
		who, when string
		since     time.Time
		channel   record.ChannelID
		person    record.UserID
		budget    turn.Budget
	}{
		{"You", "today", now, "", r.Event.Author, budgets.Person},
		{"You", "30 days", now.AddDate(0, 0, -29), "", r.Event.Author, turn.Budget{}},
		{"This channel", "today", now, r.Event.Channel, "", budgets.Channel},
		{"This channel", "30 days", now.AddDate(0, 0, -29), r.Event.Channel, "", turn.Budget{}},
	} {
		u, err := r.Rows.Spent(ctx, line.since, line.channel, line.person)
		if err != nil {
			return nil, err
		}
		var caps []string
		if line.budget.Tokens > 0 {
			caps = append(caps, fmt.Sprint(line.budget.Tokens, " tokens"))
		}
		if line.budget.Cost > 0 {
			caps = append(caps, fmt.Sprintf("cost %.2f", line.budget.Cost))
		}
		rows = append(rows, []string{line.who, line.when, strconv.FormatInt(u.Input, 10), strconv.FormatInt(u.Output, 10), fmt.Sprintf("%.2f", u.Cost), strings.Join(caps, ", ")})
	}
	return r.present(record.Notice{Markdown: "Days are in UTC, and costs follow the config's prices.", Table: rows}), nil
}
