package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// order is a request to offer a plan.
type order struct {
	library.Found
	inputs   map[string]string
	dry      bool
	mayStart bool   // at once, if it needs no signature
	corrects string // the name of the plan whose card it replaces
}

// read takes inputs and flags from words, and inputs from a form.
func (o *order) read(words []string, form map[string][]string) (err error) {
	var pairs []string
	for _, word := range words {
		switch option := optionOf(word); {
		case cmp.Or(option, choice[string](word)) == "dry-run" && !strings.Contains(word, "="):
			o.dry = true
		case option == "dry-run":
			return mistake("Nothing has run: `--dry-run` takes no value.", nil)
		case option != "":
			return mistake("Nothing has run. An input is written `name=value`, with no dashes.", noOption(option, "dry-run"))
		default:
			pairs = append(pairs, word)
		}
	}
	given, err := Inputs(pairs)
	if err != nil {
		return mistake("Nothing has run:", err)
	}
	for name, values := range form {
		given[name] = strings.Join(values, "")
	}
	o.inputs = maps.Collect(maps.All(o.inputs))
	maps.Copy(o.inputs, given)
	return nil
}

// keepInputsOf drops the inputs that a newer version no longer has.
func (o *order) keepInputsOf(p *plan.Plan) {
	maps.DeleteFunc(o.inputs, func(name, _ string) bool {
		return !slices.ContainsFunc(p.Inputs, func(in plan.Input) bool { return in.Name == name })
	})
}

func (r *Request) form() map[string][]string {
	if r.Event.Invocation == nil {
		return nil
	}
	return r.Event.Invocation.Values
}

func (r *Request) run(ctx context.Context, text string) (Effect, error) {
	var o order
	words, err := fields(text)
	switch {
	case err != nil || len(r.Files) == 0 && (len(words) == 0 || optionOf(words[0]) != ""):
		return nil, mistake("Name a plan or attach one, and then give any inputs: `!run restart service=\"nightly export\" --dry-run`.", err)
	case len(r.Files) > 0:
		o.Found, err = r.attached()
		words = slices.DeleteFunc(words, func(word string) bool { return bare(word) == bare(r.Files[0].Name) })
	default:
		o, err = r.named(ctx, words[0], nil)
		words = words[1:]
	}
	o.mayStart = true
	if err = cmp.Or(err, o.read(words, r.form())); err != nil {
		return nil, err
	}
	return r.offer(o)
}

// Run offers a plan that was handed in whole or by name.
func (r *Request) Run(ctx context.Context, source []byte, name string, inputs map[string]string, dry bool) (_ Effect, err error) {
	o := order{Found: library.Found{Source: source}, inputs: inputs, dry: dry, mayStart: true}
	if name != "" {
		if o.Found, err = r.find(ctx, name); err != nil {
			return r.answered(nil, err)
		}
	}
	return r.answered(r.offer(o))
}

// OfferAttached offers the plan that is all a message holds.
func (r *Request) OfferAttached() Effect {
	file, _ := r.attached()                              // HasPlan has read it
	effect, _ := r.answered(r.offer(order{Found: file})) // its only errors are mistakes
	return effect
}

// offer shows a plan for signing. It is parsed afresh, so that the card pins the tools and scripts as they are now.
func (r *Request) offer(o order) (Effect, error) {
	p, err := r.parse(o.Found)
	if err != nil {
		return nil, err
	}
	if o.corrects != "" {
		o.keepInputsOf(p)
	}
	proposal, err := r.Gate.Review(r.Standing, p, o.inputs, record.Manner{Dry: o.dry})
	if err != nil && p.Lacks(o.inputs) {
		return r.askForInputs(p, o, err), nil
	} else if err != nil {
		return nil, mistake("The plan cannot run:", err)
	}
	proposal.Authors, proposal.Corrects = o.Authors, o.corrects
	return func(tx *storage.Tx) error {
		r.open(tx)
		c, err := proposal.Offer(tx, r.Event.Author)
		if err != nil || !o.dry && (!o.mayStart || c.Offer.Changes() > 0 || c.TwoPerson) {
			return err
		}
		return r.begin(tx, r.Standing, c, p, "")
	}, nil
}

// askForInputs keeps the plan, so that a form or a command can name it.
func (r *Request) askForInputs(p *plan.Plan, o order, cause error) Effect {
	return func(tx *storage.Tx) error {
		stored, err := tx.AddPlan(p.Name, p.Normal(), append(o.Authors, r.Event.Author)[0])
		words := []string{fmt.Sprintf("%s@v%d", stored.Name, stored.Version)}
		for _, name := range slices.Sorted(maps.Keys(o.inputs)) {
			if quoted, ok := quote(o.inputs[name]); ok {
				words = append(words, name+"="+quoted)
			}
		}
		if o.dry {
			words = append(words, "--dry-run")
		}
		notice := record.Notice{Markdown: "The plan needs inputs, so nothing has run:", Detail: cause.Error()}
		if view.HasForms(r.Event.Channel) {
			notice.Actions = []record.Action{{Label: "Enter inputs", Command: "run", Text: strings.Join(words, " "), Opens: true}}
		} else {
			notice.Markdown = "The plan needs inputs, so nothing has run. Add them to " + view.Span("!run "+words[0]) + ":"
		}
		r.show(tx, notice)
		return err
	}
}

// reorder is the order that an earlier card stands for.
func (c *Commands) reorder(ctx context.Context, channel record.ChannelID, at record.Checkpoint) (o order, err error) {
	var inputs tool.Variables
	if err := json.Unmarshal(at.Offer.Inputs, &inputs); err != nil {
		return o, err
	}
	o.inputs = inputs
	o.Found, err = c.offered(ctx, channel, at)
	return o, err
}

// offerAgain offers an earlier plan with its earlier inputs, bar those in words.
func (r *Request) offerAgain(ctx context.Context, at record.Checkpoint, words []string) (Effect, error) {
	o, err := r.reorder(ctx, r.Event.Channel, at)
	if err = cmp.Or(err, o.read(words, r.form())); err != nil {
		return nil, err
	}
	return r.offer(o)
}

func (r *Request) inputs(ctx context.Context, text string) (Effect, error) {
	typed, rest := cutCode(text)
	at, err := r.offerAt(ctx, r.Event.Channel, typed)
	if err != nil {
		return nil, err
	}
	words, err := fields(rest)
	if err != nil || len(words)+len(r.form()) == 0 {
		return nil, mistake("Give the new values as in "+view.Span("!inputs "+typed+" name=value")+".", cmp.Or(err, fmt.Errorf("They are now: %s", at.Offer.Inputs)))
	}
	return r.offerAgain(ctx, at, words)
}

// edit takes a corrected plan from a form, a file or the message. With none, it hands the plan over to be edited.
func (r *Request) edit(ctx context.Context, text string) (Effect, error) {
	typed, source := cutCode(text)
	at, err := r.offerAt(ctx, r.Event.Channel, typed)
	if err != nil {
		return nil, err
	}
	o, err := r.reorder(ctx, r.Event.Channel, at)
	if err != nil {
		return nil, err
	}
	o.corrects, o.Authors = at.Offer.Name, append(o.Authors, at.Requester)
	switch source = cmp.Or(strings.Join(r.form()[planField], ""), source); {
	case len(r.Files) > 0:
		file, err := r.attached()
		if o.Source = file.Source; err != nil {
			return nil, err
		}
	case source == "":
		file, err := r.sendPlan(o.Found)
		return Then(r.reply("Edit this, and send it with "+view.Span("!edit "+typed)+", as a file or in a code block. Or just ask me for the change.", ""), file), err
	default:
		o.Source = []byte(source)
	}
	effect, err := r.offer(o)
	if m, ok := errors.AsType[*mistakeError](err); ok && r.form() != nil { // the form has closed, and the work must not be lost with it
		return Then(r.present(record.Notice(*m)), r.present(record.Notice{Markdown: "What you wrote:", Detail: source, Language: "yaml"})), nil
	}
	return effect, err
}

func (r *Request) begin(tx *storage.Tx, standing gate.Standing, c record.Checkpoint, p *plan.Plan, signer record.UserID) error {
	if err := task.Settle(tx, c, task.Decision{State: record.Done, By: signer}); err != nil {
		return err
	}
	return r.Gate.Start(tx, standing, c, p)
}

// sign starts the run of an offered plan, with the rights of whoever asked for it.
func (r *Request) sign(ctx context.Context, c record.Checkpoint) (Effect, error) {
	p, err := r.records(r.Event.Channel).Plan(ctx, c.Offer.Plan)
	if err != nil {
		return nil, err
	}
	standing, err := r.Gate.StandingFor(ctx, r.Lease.Conversation(), c.Requester, slices.Collect(maps.Keys(p.Tools)))
	if err != nil {
		return nil, err
	}
	if err := gate.CheckPins(ctx, r.Rows, standing, p); err != nil {
		return Then(r.settle(c, record.Cancelled, err.Error()), r.reply("Nothing has run. `!execute` offers the plan afresh.", err.Error())), nil
	}
	if n := len(c.Offer.Earlier); n > 0 {
		if earlier, err := r.Rows.Task(ctx, c.Offer.Earlier[n-1]); err != nil {
			return nil, err
		} else if earlier.Run.Sequel != "" {
			return r.settle(c, record.Cancelled, "Another run has carried on from that one."), nil
		}
	}
	return func(tx *storage.Tx) error { return r.begin(tx, standing, c, p, r.Event.Author) }, nil
}
