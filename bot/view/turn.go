package view

import (
	"context"
	"slices"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

func (s scene) task(ctx context.Context, card record.Card, draft Draft) (chat.Card, error) {
	t, err := s.Rows.Task(ctx, card.Task)
	if err != nil {
		return chat.Card{}, err
	}
	if t.Kind == record.Run {
		return s.run(ctx, t)
	}
	var calls []record.Call
	if t.Round > 1 && card.Kind == record.CardActivity {
		if calls, err = s.Rows.Calls(ctx, t.ID, 0); err != nil {
			return chat.Card{}, err
		}
	}

	transcript, err := s.Rows.Messages(ctx, s.conversation.ID, t.Scope(), t.Since)
	if err != nil {
		return chat.Card{}, err
	}
	words := map[int]string{draft.Round: draft.Text}
	if t.State != record.Running || draft.Round != t.Round {
		clear(words)
	}
	for _, m := range transcript {
		if m.Task == t.ID {
			words[m.Round] = m.Text
		}
	}
	if card.Kind == record.CardReply {
		return reply(t, card.Round, words[card.Round]), nil
	}
	return activity(t, calls, words, draft.Output), nil
}

// activity shows a turn's calls, with the model's words between them until it first has to wait.
func activity(t record.Task, calls []record.Call, words map[int]string, outputs map[record.CallID]string) (card chat.Card) {
	var rows []chat.Step
	flush := func() {
		if len(rows) > 0 {
			card.Blocks, rows = append(card.Blocks, chat.Steps{Rows: rows}), nil
		}
	}
	var stops []chat.Button
	var last artifact.Ref // of the tables
	held := t.State == record.Waiting || slices.ContainsFunc(calls, func(c record.Call) bool { return c.State == record.Waiting })
	for round := 1; round <= t.Round; round++ {
		if said := Markdown(words[round]); len(said) > 0 && (t.Apart == 0 || round < t.Apart) {
			flush()
			card.Blocks, card.Summary = append(card.Blocks, said...), summary(said)
		}
		for ; len(calls) > 0 && calls[0].Round == round; calls = calls[1:] {
			rows = append(rows, row(calls[0], glance(calls[0].Tool, calls[0].Args)))
			if call := calls[0]; call.State == record.Running && (call.Effect != record.EffectRead || outputs[call.ID] != "") {
				stops = append(stops, button("Stop "+oneLine(string(call.Tool), hintLength), chat.Neutral, "stop", record.Code(call.Tag())))
				if flush(); outputs[call.ID] != "" {
					card.Blocks = append(card.Blocks, chat.Code{Source: outputs[call.ID]})
				}
			}
			if ref := artifact.Ref(calls[0].Artifact); ref.Kind() == artifact.Table {
				last = ref
			}
		}
	}
	flush()
	if last != "" && !t.State.Open() {
		card.Buttons = append(card.Buttons, download(last))
	}

	switch {
	case t.State == record.Waiting && t.Queued != nil:
		card.Blocks = []chat.Block{chat.Paragraph{Text: plain("Queued. It starts when the work before it ends.")}}
	case t.State == record.Running && !held:
		working(&card)
		card.Buttons = append(card.Buttons, stops...)
	case t.Apart == 0:
		card.Blocks = append(card.Blocks, ending(t)...)
	}
	if len(card.Blocks) == 0 {
		card.Blocks = []chat.Block{chat.Note{Text: plain("The model had nothing to add.")}}
	}
	return card
}

func working(card *chat.Card) {
	card.Live, card.Buttons = true, []chat.Button{button("Stop", chat.Neutral, "stop", "")}
	if len(card.Blocks) == 0 {
		card.Blocks, card.Summary = []chat.Block{chat.Note{Text: plain("Working…")}}, "Working…"
	}
}

// reply shows the model's words in one round.
func reply(t record.Task, round int, words string) chat.Card {
	card := chat.Card{Blocks: Markdown(words)}
	if round == t.Round {
		card.Live, card.Blocks = t.State == record.Running, append(card.Blocks, ending(t)...)
	}
	return card
}

// ending says how a task ended, unless all went well.
func ending(t record.Task) []chat.Block {
	switch {
	case t.State == record.Stopped:
		text := join(plain("Stopped"), by(t.By), plain("."))
		if t.Reason != "" {
			text = join(text, plain(" "+t.Reason))
		}
		return []chat.Block{chat.Paragraph{Text: text}}
	case t.Reason == "":
		return nil
	case t.State == record.Done:
		return []chat.Block{chat.Note{Text: plain(t.Reason)}}
	}
	return []chat.Block{chat.Paragraph{Text: plain(t.Reason)}}
}
