package view

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

const (
	outputLength = 2000 // how much of the last step's output a run's card shows
	stepsAhead   = 10   // how many steps still to come it lists
)

// run shows how far a plan has come and, once it has ended, what its last step gave.
func (s scene) run(ctx context.Context, t record.Task, calls []record.Call) (chat.Card, error) {
	signature, err := s.Rows.Checkpoint(ctx, t.Signature)
	if err != nil {
		return chat.Card{}, err
	}
	p, altered, err := s.offered(ctx, signature)
	if p == nil {
		return altered, err
	}
	var rows []chat.Step
	done := 0
	for i, call := range calls {
		rows = append(rows, row(call, stepName(p.Steps[i])))
		if call.State == record.Done {
			done++
		}
	}
	if ahead := p.Steps[len(calls):]; t.State == record.Running {
		for _, step := range ahead[:min(len(ahead), stepsAhead)] {
			rows = append(rows, chat.Step{Mark: chat.MarkPending, Text: stepName(step)})
		}
	}

	card := chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: styled(chat.Bold, "Run of "+title(signature.Offer))}}}
	if len(rows) > 0 {
		card.Blocks = append(card.Blocks, chat.Steps{Rows: rows})
	}
	progress := fmt.Sprintf("%d of %s", done, count(len(p.Steps), "step"))
	card.Summary = fmt.Sprintf("%s: %s, %s", title(signature.Offer), t.State, progress)
	if t.State == record.Running {
		working(&card)
	}
	if t.State.Open() {
		return card, nil
	}

	output, err := s.lastOutput(ctx, calls)
	if t.State == record.Stopped || len(calls) == done { // otherwise the row says it
		output = append(output, ending(t)...)
	}
	card.Blocks = append(append(card.Blocks, output...), chat.Paragraph{Text: verdict(t, signature, progress)})
	return card, err
}

func verdict(t record.Task, signature record.Checkpoint, progress string) chat.Text {
	outcome := string(chat.MarkDone) + " " + progress
	switch t.State {
	case record.Done:
	case record.Unknown:
		outcome = string(chat.MarkUnknown) + " Outcome unknown · " + progress
	default:
		outcome = fmt.Sprintf("%s Run %s after %s", chat.MarkFailed, t.State, progress)
	}
	signer := plain("only reads")
	if signature.By != "" {
		signer = join(plain("approved"), by(signature.By))
	}
	return dotted(plain(outcome), signer, styled(chat.Mono, signature.Offer.Plan.Short()))
}

func (s scene) lastOutput(ctx context.Context, calls []record.Call) ([]chat.Block, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	last := calls[len(calls)-1]
	var text string
	if last.Output != "" {
		var err error
		if text, err = s.Rows.Excerpt(ctx, last.Output); err != nil {
			return nil, err
		}
	} else if len(last.Reason) > reasonLength {
		text = last.Reason
	}
	if text = strings.TrimRight(text, "\n"); text == "" {
		return nil, nil
	}
	if len(text) <= outputLength {
		return []chat.Block{chat.Code{Source: text}}, nil
	}
	return []chat.Block{
		chat.Code{Source: strings.ToValidUTF8(text[:outputLength], "") + "\n…"},
		chat.Note{Text: plain("This is only the start of the output of step " + last.Label + ".")},
	}, nil
}

func stepName(step plan.Step) chat.Text {
	return join(plain(oneLine(cmp.Or(step.Title, string(step.ID)), summaryLength)+" "), styled(chat.Mono, string(step.Tool)))
}
