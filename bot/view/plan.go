package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

const diffLength = 3000

func title(o *record.Offer) string { return fmt.Sprintf("%s v%d", o.Name, o.Version) }

// offer shows a plan for signing. Steps that change things are shown whole.
func (s scene) offer(ctx context.Context, c record.Checkpoint) (card chat.Card, err error) {
	offer := c.Offer
	if c.Firing != nil || c.State == record.Done && (c.By == "" || offer.Earlier != nil && c.Text == "") { // its run is all there is to see
		return card, nil
	}
	p, err := s.records.Plan(ctx, offer.Plan)
	if err != nil {
		return card, err
	}
	heading := "Plan " + title(offer)
	if offer.Earlier != nil {
		heading = mannerName(offer.Manner) + " of " + title(offer)
	}
	card.Blocks = []chat.Block{chat.Heading{Text: plain(heading)}, chat.Note{Text: outline(p, offer)}}
	card.Buttons = []chat.Button{button("View plan", chat.Neutral, "plans", c.Code)}
	if c.State == record.Cancelled {
		card.Blocks = append(card.Blocks, s.standing(c))
		return card, nil
	}
	if s.conversation.HidePlans { // what is not shown cannot be signed
		card.Buttons = append(card.Buttons, button("Show", chat.Neutral, "show", "plan on"))
		return card, nil
	}
	for _, text := range []string{c.Text, p.Description} {
		if text != "" {
			card.Blocks = append(card.Blocks, chat.Paragraph{Text: plain(text)})
		}
	}
	changes, err := s.changes(ctx, p, offer.Previous)
	card.Blocks = slices.Concat(card.Blocks, changes, terms(p, offer), []chat.Block{s.standing(c)})

	if c.State.Open() {
		card.Buttons = append(card.Buttons, button("Execute plan", chat.Primary, "approve", c.Code))
	}
	if c.State.Open() && offer.Earlier == nil {
		card.Buttons = append(card.Buttons, opening(button("Edit", chat.Neutral, "edit", c.Code)))
		if len(p.Inputs) > 0 {
			card.Buttons = append(card.Buttons, opening(button("Inputs", chat.Neutral, "inputs", c.Code)))
		}
	}
	card.Buttons = append(card.Buttons, button("Save", chat.Neutral, "save", c.Code))
	addReactions(card.Buttons, c)
	return card, err
}

func opening(b chat.Button) chat.Button {
	b.Opens = true
	return b
}

// outline sums a plan up in one line.
func outline(p *plan.Plan, offer *record.Offer) chat.Text {
	changes, model := "only reads", "replays without a model"
	if n := (record.Offer{Steps: offer.Steps[:p.Main]}).Changes(); n == 1 {
		changes = "1 changes things"
	} else if n > 1 {
		changes = fmt.Sprintf("%d change things", n)
	} else if offer.Changes() > 0 {
		changes = "changes things on failure"
	}
	if p.NeedsModel() {
		model = "needs a model"
	}
	return dotted(plain(count(p.Main, "step")), plain(changes), plain(model))
}

// changes shows how a plan differs from the version that it corrects.
func (s scene) changes(ctx context.Context, p *plan.Plan, previous record.Digest) ([]chat.Block, error) {
	if previous == "" {
		return nil, nil
	}
	stored, err := s.Rows.Plan(ctx, s.conversation.Channel, previous)
	if err != nil {
		return nil, err
	}
	older, err := s.records.Plan(ctx, previous)
	if err != nil {
		return nil, err
	}
	diff := p.Diff(older)
	if len(diff) > diffLength {
		text := join(plain(fmt.Sprintf("Much has changed since v%d: ", stored.Version)), styled(chat.Mono, "!diff "+p.Name))
		return []chat.Block{chat.Note{Text: text}}, nil
	}
	return []chat.Block{chat.Note{Text: plain(fmt.Sprintf("Changes since v%d", stored.Version))}, chat.Code{Language: "diff", Source: diff}}, nil
}

// terms is all that a signature covers.
func terms(p *plan.Plan, offer *record.Offer) (blocks []chat.Block) {
	var unattended []string
	for i, step := range p.Steps {
		if step.Unattended && step.Computed && offer.Steps[i].Effect != record.EffectRead {
			unattended = append(unattended, string(step.ID))
		}
	}
	if unattended != nil {
		warning := join(styled(chat.Bold, "⚠ Unattended: "+strings.Join(unattended, ", ")+"."),
			plain(" Signing lets these change things with values that nobody has seen, and they will not ask."))
		blocks = append(blocks, chat.Paragraph{Text: warning})
	}
	if inputs := whole(offer.Inputs, nil); len(inputs) > 0 {
		blocks = append(append(blocks, chat.Note{Text: plain("Inputs")}), inputs...)
	}
	if offer.Lock != "" {
		blocks = append(blocks, chat.Note{Text: join(plain("One run at a time for "), styled(chat.Mono, offer.Lock))})
	}
	blocks = slices.Concat(blocks, files(p, offer), steps(p, offer, 0, p.Main))
	if p.Main < len(p.Steps) {
		blocks = append(append(blocks, chat.Note{Text: plain("On failure")}), steps(p, offer, p.Main, len(p.Steps))...)
	}
	return blocks
}

// files shows the plan's files with their digests, and a folder with the number of its files.
func files(p *plan.Plan, offer *record.Offer) []chat.Block {
	if len(p.Files) == 0 {
		return nil
	}
	text := plain("Pinned files:")
	for _, name := range p.Files {
		digest, isFile := offer.Files[name]
		state, n := cmp.Or(digest.Short(), "missing"), 0
		if !isFile {
			for path := range offer.Files {
				if name == "." || strings.HasPrefix(path, name+"/") {
					n++
				}
			}
			state = count(n, "file")
		}
		text = join(text, plain("\n"), styled(chat.Mono, name), plain(" "+state))
	}
	return []chat.Block{chat.Note{Text: text}}
}

func steps(p *plan.Plan, offer *record.Offer, from, to int) (blocks []chat.Block) {
	values := plan.NewValues(offer.Inputs, nil)
	var items []chat.Item
	for i := from; i < to; i++ {
		step, review := p.Steps[i], offer.Steps[i]
		args, list := step.Args, ""
		if step.Item != "" {
			list = listOf(step, values)
		} else if resolved, err := step.Resolve(values); err == nil {
			args = resolved
		}
		text, remarks := stepName(step), remarksOn(step, review, list)
		var long []chat.Block
		switch {
		case step.Kind == plan.Check:
			text = dotted(join(text, plain(" "), styled(chat.Mono, step.Check.Source)), remarks)
		case step.Kind == plan.Wait:
			text = dotted(join(text, plain(" "+gjson.GetBytes(args, "duration").String())), remarks)
		case review.Effect == record.EffectRead && review.Approval == "" && !handlesSecret(step.Tool, args):
			text = dotted(join(text[:1], glance(step.Tool, args)), remarks)
		default:
			effect := does(review.Effect)
			if step.Kind == plan.Agent {
				effect = "a model works, and asks as usual"
			}
			var short chat.Text
			short, long = arguments(args, review.Scripts)
			text = join(dotted(text, styled(chat.Bold, effect), remarks), short)
		}
		if items = append(items, chat.Item{Number: i - from + 1, Text: text}); len(long) > 0 {
			blocks, items = append(append(blocks, chat.List{Items: items}), long...), nil
		}
	}
	if len(items) > 0 {
		blocks = append(blocks, chat.List{Items: items})
	}
	return blocks
}

// handlesSecret reports whether a call asks for a secret or sends one, which a signer should see though it only reads.
func handlesSecret(name record.ToolName, args []byte) bool {
	return name == "request_secret" || tool.Placeholder.Match(args)
}

// listOf is every item of a step if they are known, since a signature covers each. Otherwise it is where they will come from.
func listOf(step plan.Step, values *plan.Values) string {
	items, err := step.Items(values)
	if err != nil {
		return step.ForEach()
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.JSON()
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// remarksOn says when and how a step runs.
func remarksOn(step plan.Step, review record.Review, list string) (text chat.Text) {
	say := func(holds bool, words, code string) {
		if holds {
			text = dotted(text, join(plain(words), styled(chat.Mono, code)))
		}
	}
	changes := review.Effect != record.EffectRead
	if step.If != nil {
		say(true, "if ", step.If.Source)
	}
	say(list != "", "for each "+step.Item+" of ", list)
	say(step.Concurrency > 0, fmt.Sprintf("%d at a time", step.Concurrency), "")
	if step.Until != nil {
		say(true, "until ", step.Until.Source)
	}
	say(step.Retry > 0, fmt.Sprintf("up to %d tries", step.Retry+1), "")
	say(step.Timeout > 0, "at most "+plan.Spell(step.Timeout), "")
	say(step.Continue, "goes on after a failure", "")
	say(step.Computed && changes, "uses earlier results", "")
	say(review.Asks, "will ask first", "")
	if step.Unattended && step.Computed && changes {
		text = dotted(text, styled(chat.Bold, "⚠ unattended"))
	}
	return text
}
