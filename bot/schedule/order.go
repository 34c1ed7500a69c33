package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// order is a schedule with its signature, as they stand now.
type order struct {
	record.Schedule
	signature record.Checkpoint
	standing  gate.Standing
	plan      *plan.Plan // nil for an investigation
	obstacle  string     // why it cannot run until someone acts
	outage    string     // why it cannot run just now
	barred    bool       // the obstacle is that it may not hear its webhook
}

// Obstacle says in words why a schedule cannot run as it was signed; "" if it can.
func (r *Runner) Obstacle(ctx context.Context, s record.Schedule) (string, error) {
	o, err := r.weigh(ctx, s)
	return cmp.Or(o.obstacle, o.outage), err
}

func (r *Runner) weigh(ctx context.Context, s record.Schedule) (o order, err error) {
	if o.Schedule = s; s.Signature == "" {
		o.obstacle = "It needs a new signature."
		return o, nil
	}
	if o.signature, err = r.Rows.Checkpoint(ctx, s.Signature); err != nil {
		return o, err
	}
	if o.standing, err = r.Standing(ctx, s.Channel, s.Owner); err != nil {
		return o, err
	}
	signer, err := r.Roles.Role(ctx, s.Channel, o.signature.By)
	if err != nil {
		return o, err
	}
	reports, err := r.Roles.MayReport(ctx, s.Owner, s.To)
	switch {
	case err != nil:
	case o.standing.Role < record.Member:
		o.obstacle = "Its owner is no longer a member here."
	case !r.Hears(o.standing, s.Terms):
		o.obstacle, o.barred = "Its webhook is no longer open to its owner in this channel.", true
	case !reports:
		o.obstacle = "Its owner is no longer a member where it reports."
	case signer < record.Approver:
		o.obstacle = "The person who signed it is no longer an approver."
	case o.signature.Offer != nil:
		err = r.weighPlan(ctx, &o)
	}
	return o, err
}

func (r *Runner) weighPlan(ctx context.Context, o *order) (err error) {
	records := replay.Records{Rows: r.Rows, Channel: o.Channel}
	if o.plan, err = records.Plan(ctx, o.signature.Offer.Plan); errors.Is(err, storage.ErrAltered) {
		o.obstacle = "The stored plan no longer matches its digest. Tell an admin."
		return nil
	} else if err != nil {
		return err
	}
	if len(o.standing.Problems) > 0 { // a server may be starting, as when a restart catches up
		if o.standing, err = r.Standing(ctx, o.Channel, o.Owner, slices.Collect(maps.Keys(o.plan.Tools))...); err != nil {
			return err
		}
	}
	if why := gate.CheckPins(ctx, r.Rows, o.standing, o.plan); why != nil {
		missing := slices.ContainsFunc(slices.Collect(maps.Keys(o.plan.Tools)), func(t record.ToolName) bool { return o.standing.Tools.Find(t) == nil })
		if missing && len(o.standing.Problems) > 0 { // its server may be back for the next
			o.outage = why.Error()
		} else {
			o.obstacle = why.Error()
		}
		return nil
	}
	if why := r.reviewAgain(*o); why != nil {
		o.obstacle = why.Error()
		return nil
	}
	o.obstacle, err = r.Gate.MissingSecret(ctx, o.standing, o.Owner, o.Channel, o.plan)
	return err
}

// reviewAgain fails if a step could no longer run, whatever an alert were to give it.
func (r *Runner) reviewAgain(o order) (err error) {
	if o.Trigger != nil {
		if o.plan, err = o.plan.Opened(slices.Sorted(maps.Keys(o.Trigger.Mapping))); err != nil {
			return err
		}
	}
	_, err = r.terms(o, nil)
	return err
}

// terms puts one firing's inputs in the signed offer. What each step may do unasked stays as it was signed.
func (r *Runner) terms(o order, mapped map[string]string) (record.Offer, error) {
	offer := *o.signature.Offer
	inputs := tool.Variables{}
	if err := json.Unmarshal(offer.Inputs, &inputs); err != nil {
		return offer, err
	}
	maps.Copy(inputs, mapped)
	now, err := r.Gate.Review(o.standing, o.plan, inputs, offer.Manner)
	if err != nil {
		return offer, err
	}
	offer.Inputs, offer.Lock, offer.Previous = now.Terms.Inputs, now.Terms.Lock, ""
	return offer, nil
}

func (r *Runner) start(tx *storage.Tx, o order, offer record.Offer, f record.Firing) error {
	f.Code, f.Terms, f.LastSuccess = o.Code, o.Terms, o.LastSuccess
	f.Terms.First = nil
	c := record.Checkpoint{Kind: record.AskSignature, Requester: o.Owner, Authors: o.signature.Authors, Offer: &offer, Firing: &f}
	if err := tx.AddCheckpoint(&c); err != nil {
		return err
	}
	reason := fmt.Sprintf("Signed for %s %s, at checkpoint %s.", o.Noun(), o.Code, o.Signature)
	if err := task.Settle(tx, c, task.Decision{State: record.Done, By: o.signature.By, Text: reason}); err != nil {
		return err
	}
	return r.Gate.Start(tx, o.standing, c, o.plan)
}

// holding lets change edit the schedule. If that has been signed anew since it was weighed, the item is tried again.
func (o order) holding(change func(*storage.Tx, *record.Schedule) error) Effect {
	return func(tx *storage.Tx) error {
		s, err := tx.HoldSchedule(o.ID)
		switch {
		case errors.Is(err, storage.ErrNotFound):
			return nil
		case err != nil:
			return err
		case s.Signature != o.Signature:
			return storage.ErrStale
		}
		if err := change(tx, &s); err != nil {
			return err
		}
		return tx.SaveSchedule(s)
	}
}
