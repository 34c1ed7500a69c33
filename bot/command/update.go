package command

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/when"
	"github.com/reprise/reprise/storage/record"
)

// updateSchedule offers a schedule for a new signature, as the author's. With newer, its plan
// is the one named or else, unless it is the time or an option that changes, the channel's latest.
func (r *Request) updateSchedule(ctx context.Context, s record.Schedule, newer bool, text string) (Effect, error) {
	at, err := r.Rows.Checkpoint(ctx, s.Offer)
	if err != nil {
		return nil, err
	}
	draft := record.Schedule{ID: s.ID, Offer: s.Offer, Terms: s.Terms}
	if s.Trigger != nil {
		draft.Trigger = new(*s.Trigger)
	}
	if at.Offer == nil {
		if err := brief(draft.Trigger, text); err != nil {
			return nil, mistake("Nothing has changed:", err)
		}
		return r.propose(ctx, draft, nil, "")
	}
	name, p, err := r.readUpdate(ctx, &draft, text)
	if err != nil {
		return nil, mistake("Nothing has changed:", err)
	}
	o, err := r.reorder(ctx, s.Channel, at)
	if err == nil && (name != "" || newer && len(p.words)+len(p.options) == 0) {
		o.Found, err = r.find(ctx, cmp.Or(name, at.Offer.Name))
	}
	if err != nil {
		return nil, err
	}
	if s.Trigger != nil {
		for name, path := range s.Trigger.Mapping {
			o.inputs[name] = pathMark + path
		}
	}
	if o.Plan != nil {
		o.keepInputsOf(o.Plan)
	}
	if err := o.read(p.inputs, nil); err != nil {
		return nil, err
	}
	if s.Trigger != nil {
		draft.Trigger.Mapping = mapping(o.inputs)
	}
	return r.propose(ctx, draft, &o, at.Offer.Plan)
}

// readUpdate gives a draft the time and options in text, and returns the plan that it names, if any, and the rest.
func (r *Request) readUpdate(ctx context.Context, draft *record.Schedule, text string) (name string, p parts, err error) {
	words, err := fields(text)
	if err != nil {
		return "", p, err
	}
	known := scheduleOptions
	if draft.Trigger != nil {
		known = triggerOptions
	}
	if p, err = sortParts(words, known...); err != nil {
		return "", p, err
	}
	if len(p.words) > 0 && (draft.Trigger != nil || r.startsWithPlan(ctx, p.words)) {
		name, p.words = p.words[0], p.words[1:]
	}
	if draft.Trigger == nil {
		draft.Terms, err = r.amend(draft.Terms, p, draft.When.Zone())
		return name, p, err
	}
	_, stray := Inputs(p.words)
	return name, p, cmp.Or(stray, p.tune(draft.Trigger))
}

// startsWithPlan tells "PLAN [WHEN]" from "WHEN". A lone word that could be either, such as "hourly", is the plan.
func (r *Request) startsWithPlan(ctx context.Context, words []string) bool {
	isTime := func(words []string) bool {
		_, err := when.Parse(strings.Join(words, " "), nil, time.Now())
		return err == nil
	}
	if _, err := r.find(ctx, words[0]); err == nil {
		return len(words) == 1 || !isTime(words)
	}
	return !isTime(words) && (len(words) == 1 || isTime(words[1:])) // a misspelt one
}
