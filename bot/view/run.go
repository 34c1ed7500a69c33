package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

// How much a run's card shows. Its Report has the rest.
const (
	outputLength = 2000 // of the last step's output
	tableRows    = 30
	stepsAhead   = 10
	stepsBehind  = 25 // of those that went well
	itemsShown   = 5  // of a step's, that did not
	dryCalls     = 20
)

// run shows how far a plan has come and, once it has ended, its report or what its last step gave.
func (s scene) run(ctx context.Context, t record.Task) (chat.Card, error) {
	p, err := s.records.Progress(ctx, t)
	if err != nil {
		return chat.Card{}, err
	}
	card := chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: styled(chat.Bold, runTitle(t.Run))}}}
	card.Blocks = append(card.Blocks, s.rows(p, 0, p.Plan.Main)...)
	if rollback := s.rows(p, p.Plan.Main, len(p.Steps)); p.RolledBack() {
		card.Blocks = append(append(card.Blocks, chat.Note{Text: plain("On failure")}), rollback...)
	}
	card.Summary = fmt.Sprintf("%s: %s, %s", runTitle(t.Run), t.State, tally(p))
	if t.State.Open() {
		if t.Run.Lock != "" && t.Round == 1 {
			card.Blocks = append(card.Blocks, chat.Note{Text: join(plain("Waiting for the lock "), styled(chat.Mono, t.Run.Lock))})
		}
		if t.State == record.Running || !t.Due.IsZero() {
			working(&card)
		}
		return card, nil
	}

	result, err := s.result(ctx, p)
	if t.State != record.Failed || p.RolledBack() || p.Last < 0 { // otherwise the row says it
		result = append(result, ending(t)...)
	}
	card.Blocks = append(append(card.Blocks, result...), chat.Paragraph{Text: verdict(p)})
	card.Buttons = runButtons(p)
	return card, err
}

func runTitle(run *record.Replay) string {
	return fmt.Sprintf("%s of %s v%d", mannerName(run.Manner), run.Name, run.Version)
}

func mannerName(m record.Manner) string {
	switch {
	case m.Dry:
		return "Dry run"
	case m.Rollback:
		return "Rollback"
	case m.Earlier != nil:
		return "Resumed run"
	}
	return "Run"
}

// rows shows some of the steps. A terminal has room for all of them.
func (s scene) rows(p *replay.Progress, from, to int) (blocks []chat.Block) {
	var rows []chat.Step
	hidden := 0
	for i := from; i < to; i++ {
		switch state := p.Steps[i].Telling().State; {
		case i > p.Last && (!p.Run.State.Open() || i > p.Last+stepsAhead || p.RolledBack() && i < p.Plan.Main):
		case i < min(p.Last, to)-stepsBehind && (state == record.Done || state == record.Skipped) && s.conversation.Channel.Platform() != record.Console:
			hidden++
		case len(p.Steps[i]) > 0 || i > p.Last:
			rows = append(rows, stepRows(p, i)...)
		}
	}
	if hidden > 0 {
		blocks = append(blocks, chat.Note{Text: plain(count(hidden, "earlier step") + " went well.")})
	}
	if len(rows) > 0 {
		blocks = append(blocks, chat.Steps{Rows: rows})
	}
	return blocks
}

// stepRows is a line on a step, and one on each of its first items that went wrong.
func stepRows(p *replay.Progress, index int) []chat.Step {
	step, items := p.Plan.Steps[index], p.Steps[index]
	call, name := items.Telling(), stepName(step)
	if len(items) == 0 {
		return []chat.Step{{Mark: chat.MarkPending, Text: name}}
	}
	looped := step.Item != "" && (call.Step == nil || call.Step.Items > 0)
	switch {
	case looped:
		name = dotted(name, plain(fmt.Sprintf("%d of %s", items.Count(record.Done), count(len(items), "item"))))
	case step.Item != "" && call.State == record.Done:
		name = dotted(name, plain("no items"))
	case call.Step != nil && call.Step.Try > 0:
		name = dotted(name, plain(fmt.Sprint("try ", call.Step.Try+1)))
	}
	if index == p.Last && p.Run.State.Open() && call.State != record.Waiting && call.State != record.Unknown { // it may be tried again
		if call.State == record.Ready && !call.Due.IsZero() && step.Kind == plan.Wait {
			name = dotted(name, plain("until "+call.Due.UTC().Format("2 Jan 15:04:05 UTC")))
		}
		return []chat.Step{{Mark: chat.MarkRunning, Text: name}}
	}
	if !looped {
		return []chat.Step{row(call, name)}
	}
	return append([]chat.Step{{Mark: row(call, nil).Mark, Text: name}}, itemRows(items)...)
}

func itemRows(items replay.Items) (rows []chat.Step) {
	for _, item := range items {
		if r := row(item, nil); item.Step != nil && item.State != record.Done && item.State != record.Skipped && len(rows) < itemsShown {
			rows = append(rows, chat.Step{Mark: r.Mark, Text: dotted(join(plain("↳ "), styled(chat.Mono, oneLine(item.Step.Name, hintLength))), r.Text)})
		}
	}
	return rows
}

func tally(p *replay.Progress) string {
	var done, skipped int
	for _, items := range p.Steps[:p.Plan.Main] {
		switch items.Telling().State {
		case record.Done:
			done++
		case record.Skipped:
			skipped++
		default:
		}
	}
	text := fmt.Sprintf("%d of %s", done, count(p.Plan.Main, "step"))
	if skipped > 0 {
		text += fmt.Sprintf(", %d skipped", skipped)
	}
	return text
}

func verdict(p *replay.Progress) chat.Text {
	t := p.Run
	outcome := string(chat.MarkDone) + " " + tally(p)
	switch {
	case t.State == record.Done && t.Run.Rollback:
		outcome = string(chat.MarkDone) + " Rolled back"
	case t.State == record.Done:
	case t.State == record.Unknown:
		outcome = string(chat.MarkUnknown) + " Outcome unknown · " + tally(p)
	default:
		outcome = fmt.Sprintf("%s Run %s after %s", chat.MarkFailed, t.State, tally(p))
	}
	signer := plain("only reads")
	if t.Run.Dry {
		signer = plain("nothing changed")
	} else if p.Signature.By != "" {
		signer = join(plain("approved"), by(p.Signature.By))
	}
	return dotted(plain(outcome), signer, styled(chat.Mono, p.Signature.Offer.Plan.Short()))
}

func runButtons(p *replay.Progress) (buttons []chat.Button) {
	run := p.Run.Run
	if p.Resumable() == nil {
		buttons = append(buttons, button("Resume", chat.Neutral, "resume", run.Code))
	}
	if p.Reversible() == nil {
		buttons = append(buttons, button("Roll back", chat.Danger, "rollback", run.Code))
	}
	if p.Run.State == record.Failed || run.Firing != nil && p.Run.State != record.Done {
		buttons = append(buttons, button("Diagnose", chat.Neutral, "diagnose", run.Code))
	}
	for _, items := range slices.Backward(p.Steps) {
		if ref := artifact.Ref(items.Telling().Artifact); len(items) == 1 && ref.Kind() == artifact.Table {
			buttons = append(buttons, download(ref))
			break
		}
	}
	if p.Run.State == record.Done && run.Firing == nil && !run.Rollback {
		buttons = append(buttons, opening(button("Schedule", chat.Neutral, "schedule", run.Code)))
	}
	return append(buttons, button("Report", chat.Neutral, "report", run.Code))
}

func (s scene) result(ctx context.Context, p *replay.Progress) (blocks []chat.Block, err error) {
	if blocks, err = s.tableNotes(ctx, p); err != nil {
		return nil, err
	}
	if p.Run.Run.Dry {
		blocks = append(blocks, wouldRun(p)...)
	}
	if report := p.Run.Run.Report; report != nil {
		for _, piece := range s.report(report, tableRows) {
			if piece.block != nil { // an image has a message of its own
				blocks = append(blocks, piece.block)
			}
		}
		return blocks, nil
	}
	// What a person wants to see is the failure, or else the last thing that was found.
	for i := min(p.Last, p.Plan.Main-1); i >= 0; i-- {
		call := p.Steps[i].Telling()
		found := call.Output != "" && len(p.Steps[i]) == 1 && artifact.Ref(call.Artifact).Kind() != artifact.Image
		if found || call.State != record.Done && call.State != record.Skipped {
			output, err := s.output(ctx, call, outputLength, tableRows)
			return append(blocks, output...), err
		}
	}
	return blocks, nil
}

// wouldRun shows the changes that a dry run left out, with their real arguments.
func wouldRun(p *replay.Progress) (blocks []chat.Block) {
	n := 0
	for i, items := range p.Steps {
		for _, call := range items {
			if call.State != record.Skipped || call.Tool == "" {
				continue
			}
			if n++; n <= dryCalls {
				blocks = append(append(blocks, chat.Paragraph{Text: join(plain("Would run "), stepName(p.Plan.Steps[i]))}), whole(call.Args, nil)...)
			}
		}
	}
	if n > dryCalls {
		blocks = append(blocks, chat.Note{Text: plain(fmt.Sprintf("The Report has the other %d.", n-dryCalls))})
	}
	return blocks
}

// output shows what a call gave, or the whole of a reason that its row cuts short.
func (s scene) output(ctx context.Context, call record.Call, length, rows int) ([]chat.Block, error) {
	if ref := artifact.Ref(call.Artifact); ref.Kind() == artifact.Table {
		return s.table(ref, rows), nil
	}
	var text string
	if call.Output != "" {
		var err error
		if text, err = s.Rows.Excerpt(ctx, call.Output); err != nil {
			return nil, err
		}
	} else if len(call.Reason) > reasonLength {
		text = call.Reason
	}
	if text = strings.TrimRight(strings.TrimSuffix(text, "[exit_code: 0]"), "\n"); text == "" { // the row's mark says that
		return nil, nil
	}
	if len(text) <= length {
		return []chat.Block{chat.Code{Source: text}}, nil
	}
	return []chat.Block{
		chat.Code{Source: strings.ToValidUTF8(text[:length], "") + "\n…"},
		chat.Note{Text: plain("This is only the start of the output of " + cmp.Or(call.Label, string(call.Tool)) + ".")},
	}, nil
}

func stepName(step plan.Step) chat.Text {
	what := string(step.Kind)
	if step.Kind == plan.Tool {
		what = string(step.Tool)
	}
	return join(plain(oneLine(cmp.Or(step.Title, string(step.ID)), summaryLength)+" "), styled(chat.Mono, what))
}
