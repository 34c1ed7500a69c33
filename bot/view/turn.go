package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

// How much a turn's card shows. View full output has the rest.
const (
	callsShown  = 25
	nestedShown = 3 // of each subagent's
	diffsShown  = 3
	diffLines   = 20
	stopsShown  = 4 // buttons for single calls
)

func (s scene) task(ctx context.Context, card record.Card, draft Draft) (chat.Card, error) {
	t, err := s.Rows.Task(ctx, card.Task)
	switch {
	case err != nil:
		return chat.Card{}, err
	case t.Kind == record.Run:
		shown, err := s.run(ctx, t)
		if err != nil || t.Run.Firing == nil {
			return shown, err
		}
		return s.fired(ctx, t, card, shown)
	case t.Queued != nil:
		return queued(t), nil
	}
	transcript, err := s.Rows.Messages(ctx, s.conversation.ID, t.Scope(), t.Since)
	if err != nil {
		return chat.Card{}, err
	}
	words := map[int]string{draft.Round: draft.Text}
	if t.State != record.Running || draft.Round != t.Round {
		clear(words)
	}
	if t.Since < s.conversation.Removed {
		words[cmp.Or(card.Round, 1)] = record.MessagesRemoved
	}
	for _, m := range transcript {
		if m.Task == t.ID {
			words[m.Round] = m.Text
		}
	}
	if card.Kind == record.CardReply {
		return reply(t, card.Round, words[card.Round]), nil
	}
	a := activity{task: t, output: draft.Output, roomy: s.conversation.Channel.Platform() == record.Console}
	if err := a.load(ctx, s); err != nil {
		return chat.Card{}, err
	}
	return a.show(words), nil
}

// queued says what became of a request that was made during a turn.
func queued(t record.Task) chat.Card {
	text := plain("Queued. It starts when the work before it ends.")
	switch {
	case t.State == record.Done:
		text = plain("Steered: the turn has taken that in.")
	case !t.State.Open():
		text = join(plain("Cancelled"), by(t.By), plain(strings.TrimSpace(". "+t.Reason)))
	case t.Steers != "":
		text = plain("Steering: the turn takes that in at its next step.")
	}
	card := chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: text}}}
	if t.State.Open() {
		card.Buttons = []chat.Button{button("Cancel", chat.Neutral, "queue", record.Code("cancel "+t.Tag()))}
	}
	return card
}

// activity is a turn's card in the making.
type activity struct {
	task   record.Task
	calls  []record.Call
	nested map[record.CallID][]record.Call // each subagent's, by the call that started it
	output map[record.CallID]string
	roomy  bool // every row is shown

	card  chat.Card
	rows  []chat.Step
	diffs int
	stops []chat.Button
	table artifact.Ref // the last
}

func (a *activity) load(ctx context.Context, s scene) (err error) {
	if a.task.Round == 1 {
		return nil
	}
	all, err := s.Rows.TreeCalls(ctx, s.conversation.ID, a.task.ID)
	if err != nil {
		return err
	}
	var subagents []record.Task
	if slices.ContainsFunc(all, func(c record.Call) bool { return c.Task != a.task.ID }) {
		subagents, err = s.Rows.Subagents(ctx, s.conversation.ID, a.task.ID)
	}
	a.nested = map[record.CallID][]record.Call{}
	for _, call := range all {
		if i := slices.IndexFunc(subagents, func(t record.Task) bool { return t.ID == call.Task }); i >= 0 {
			a.nested[subagents[i].Parent] = append(a.nested[subagents[i].Parent], call)
		} else if call.Tool != record.TodoTool || call.State == record.Failed {
			a.calls = append(a.calls, call)
		}
	}
	return err
}

func (a *activity) add(blocks ...chat.Block) {
	if len(a.rows) > 0 {
		a.card.Blocks, a.rows = append(a.card.Blocks, chat.Steps{Rows: a.rows}), nil
	}
	a.card.Blocks = append(a.card.Blocks, blocks...)
}

// show lays out the calls, with the model's words between them until it first has to wait for a person.
func (a *activity) show(words map[int]string) chat.Card {
	t, calls := a.task, a.calls
	if t.Aside {
		a.add(chat.Paragraph{Text: styled(chat.Bold, t.Model)})
	}
	if hidden := len(calls) - callsShown; hidden > 0 && !a.roomy {
		wrong := slices.DeleteFunc(slices.Clone(calls[:hidden]), func(c record.Call) bool { return c.State == record.Done || c.State.Open() })
		a.add(chat.Note{Text: plain(fmt.Sprintf("%s, of which %d did not succeed.", count(hidden, "earlier call"), len(wrong)))})
		calls = calls[hidden:]
	}
	for round := 1; round <= t.Round; round++ {
		if said := Markdown(words[round]); len(said) > 0 && (t.Apart == 0 || round < t.Apart) {
			a.add(said...)
			a.card.Summary = summary(said)
		}
		for ; len(calls) > 0 && calls[0].Round == round; calls = calls[1:] {
			a.call(calls[0], nil)
		}
	}
	a.add()

	switch {
	case t.State.Open() && !a.held():
		working(&a.card)
		a.card.Buttons = append(a.card.Buttons, a.stops[:min(len(a.stops), stopsShown)]...)
	case t.Apart == 0:
		a.add(ending(t)...)
	}
	if !t.State.Open() {
		a.card.Buttons = a.buttons()
	}
	if len(a.card.Blocks) == 0 {
		a.add(chat.Note{Text: plain("The model had nothing to add.")})
	}
	return a.card
}

// held reports whether the turn waits for a person.
func (a *activity) held() bool {
	asks := func(c record.Call) bool { return c.State == record.Waiting && c.Tool != plan.Delegate }
	for _, calls := range a.nested {
		if slices.ContainsFunc(calls, asks) {
			return true
		}
	}
	return slices.ContainsFunc(a.calls, asks) ||
		a.task.State == record.Waiting && !slices.ContainsFunc(a.calls, func(c record.Call) bool { return c.State == record.Waiting })
}

func (a *activity) call(call record.Call, indent chat.Text) {
	if call.Tool == plan.Delegate && call.State == record.Waiting {
		call.State = record.Running
	} else if call.State == record.Running && (call.Effect != record.EffectRead || a.output[call.ID] != "") {
		a.stops = append(a.stops, button("Stop "+oneLine(string(call.Tool), hintLength), chat.Neutral, "stop", record.Code(call.Tag())))
	}
	step := row(call, join(indent, glance(call.Tool, call.Args)))
	if call.State == record.Done && !slices.Contains([]record.ToolName{"plan_submit", "offer_change", "ask_user", "request_secret"}, call.Tool) {
		step.Text = dotted(step.Text, plain(oneLine(call.Gist, hintLength)))
	}
	nested := a.nested[call.ID]
	if hidden := len(nested) - nestedShown; hidden > 0 && !a.roomy {
		step.Text, nested = dotted(step.Text, plain(count(hidden, "earlier call"))), nested[hidden:]
	}
	a.rows = append(a.rows, step)
	if ref := artifact.Ref(call.Artifact); ref.Kind() == artifact.Table {
		a.table = ref
	}
	if output := a.output[call.ID]; output != "" && call.State == record.Running {
		a.add(chat.Code{Source: output})
	}
	if call.Diff != "" && (a.diffs < diffsShown || a.roomy) {
		a.diffs++
		lines := strings.Split(strings.TrimRight(call.Diff, "\n"), "\n")
		if len(lines) > diffLines {
			lines = append(lines[:diffLines], "…")
		}
		a.add(chat.Code{Language: "diff", Source: strings.Join(lines, "\n")})
	}
	for _, inner := range nested {
		a.call(inner, plain("↳ "))
	}
}

func (a *activity) buttons() (buttons []chat.Button) {
	if a.task.Aside && a.task.State == record.Done {
		buttons = append(buttons, button("Pick "+oneLine(a.task.Model, hintLength), chat.Primary, "compare", record.Code("pick "+a.task.Tag())))
	}
	if len(a.calls) > 0 {
		buttons = append(buttons, button("View full output", chat.Neutral, "output", record.Code(a.task.Tag())))
	}
	if a.table != "" {
		buttons = append(buttons, download(a.table))
	}
	return buttons
}

// todo shows the latest list that a turn wrote.
func (s scene) todo(ctx context.Context, card record.Card) (chat.Card, error) {
	calls, err := s.Rows.Calls(ctx, card.Task, 0)
	var rows []chat.Step
	for _, call := range calls {
		if call.Tool != record.TodoTool || call.State != record.Done {
			continue
		}
		rows = nil
		for _, item := range gjson.GetBytes(call.Args, "items").Array() {
			mark := map[string]chat.Mark{"pending": chat.MarkPending, "in_progress": chat.MarkRunning}[item.Get("status").Str]
			rows = append(rows, chat.Step{Mark: cmp.Or(mark, chat.MarkDone), Text: plain(oneLine(item.Get("text").Str, reasonLength))})
		}
	}
	switch hidden := s.conversation.HideTodos || len(rows) == 0; {
	case hidden && len(card.Messages) == 0:
		return chat.Card{}, err
	case hidden:
		return chat.Card{Blocks: []chat.Block{chat.Note{Text: plain("The to-do list is hidden or empty.")}}}, err
	}
	return chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: styled(chat.Bold, "To do")}, chat.Steps{Rows: rows}}}, err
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
