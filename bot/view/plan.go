package view

import (
	"context"
	"errors"
	"fmt"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func title(o *record.Offer) string { return fmt.Sprintf("%s v%d", o.Name, o.Version) }

// offered loads the plan of c. If that has been tampered with, it returns a card that says so.
func (s scene) offered(ctx context.Context, c record.Checkpoint) (*plan.Plan, chat.Card, error) {
	p, err := replay.Offered(ctx, s.Rows, s.conversation.Channel, c)
	if errors.Is(err, storage.ErrAltered) {
		text := plain("Plan " + title(c.Offer) + " no longer matches its digest, so it cannot run. Tell an admin: the database has been changed.")
		return nil, chat.Card{Blocks: []chat.Block{chat.Paragraph{Text: text}}}, nil
	}
	return p, chat.Card{}, err
}

// offer shows a plan for signing. Steps that change things are shown whole.
func (s scene) offer(ctx context.Context, c record.Checkpoint) (chat.Card, error) {
	if c.State == record.Done && c.By == "" { // it needed no signature, so its run is all there is to see
		return chat.Card{}, nil
	}
	p, altered, err := s.offered(ctx, c)
	if p == nil {
		return altered, err
	}
	changes := "only reads"
	if n := c.Offer.Changes(); n == 1 {
		changes = "1 changes things"
	} else if n > 1 {
		changes = fmt.Sprintf("%d change things", n)
	}
	card := chat.Card{
		Blocks: []chat.Block{
			chat.Heading{Text: plain("Plan " + title(c.Offer))},
			chat.Note{Text: dotted(plain(count(len(p.Steps), "step")), plain(changes), plain("replays without a model"))},
		},
		Buttons: []chat.Button{button("View plan", chat.Neutral, "plans", c.Code)},
	}
	if c.State == record.Cancelled {
		card.Blocks = append(card.Blocks, s.standing(c))
		return card, nil
	}
	if p.Description != "" {
		card.Blocks = append(card.Blocks, chat.Paragraph{Text: plain(p.Description)})
	}
	if inputs := whole(c.Offer.Inputs, nil); len(inputs) > 0 {
		card.Blocks = append(append(card.Blocks, chat.Note{Text: plain("Inputs")}), inputs...)
	}
	card.Blocks = append(append(card.Blocks, steps(p, c.Offer)...), s.standing(c))
	if c.State.Open() {
		card.Buttons = append(card.Buttons, button("Execute plan", chat.Primary, "approve", c.Code))
		addReactions(card.Buttons, c)
	}
	return card, nil
}

func steps(p *plan.Plan, offer *record.Offer) (blocks []chat.Block) {
	var items []chat.Item
	for i, step := range p.Steps {
		review, args := offer.Steps[i], step.Args
		var remarks chat.Text
		if review.Binding != "" {
			if resolved, err := step.Resolve(offer.Inputs, nil); err == nil { // it did when it was reviewed
				args = resolved
			}
		} else if review.Effect != record.EffectRead {
			remarks = plain("uses earlier results")
		}
		if review.Asks {
			remarks = dotted(remarks, plain("will ask first"))
		}
		if review.Effect == record.EffectRead && review.Approval == "" {
			name := stepName(step)
			items = append(items, chat.Item{Number: i + 1, Text: dotted(join(name[:1], glance(step.Tool, args)), remarks)})
			continue
		}
		short, long := arguments(args, review.Scripts)
		items = append(items, chat.Item{Number: i + 1, Text: join(dotted(stepName(step), styled(chat.Bold, does(review.Effect)), remarks), short)})
		if len(long) > 0 {
			blocks, items = append(append(blocks, chat.List{Items: items}), long...), nil
		}
	}
	if len(items) > 0 {
		blocks = append(blocks, chat.List{Items: items})
	}
	return blocks
}

// planText shows the whole of a plan, as a file that can be run.
func (s scene) planText(ctx context.Context, id record.CheckpointID) (chat.Card, error) {
	c, err := s.Rows.Checkpoint(ctx, id)
	if err != nil {
		return chat.Card{}, err
	}
	p, altered, err := s.offered(ctx, c)
	if p == nil {
		return altered, err
	}
	return chat.Card{Blocks: []chat.Block{
		chat.Paragraph{Text: dotted(styled(chat.Bold, "Plan "+title(c.Offer)), styled(chat.Mono, c.Offer.Plan.Short()))},
		chat.Code{Language: "yaml", Source: p.YAML()},
	}}, nil
}
