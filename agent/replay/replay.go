// Package replay drives a task with a signed plan, and no model.
package replay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Offered loads the plan that c offers.
func Offered(ctx context.Context, r storage.Reader, channel record.ChannelID, c record.Checkpoint) (*plan.Plan, error) {
	stored, err := r.Plan(ctx, channel, c.Offer.Plan)
	if err != nil {
		return nil, fmt.Errorf("load plan %s: %w", c.Offer.Name, err)
	}
	return plan.Load(stored.Normal)
}

// Driver returns the driver of one run. Each step is one call, made in order.
func Driver(scene task.Scene) task.Driver { return &driver{lease: scene.Lease} }

type driver struct {
	lease     *storage.Lease
	signature record.Checkpoint
	plan      *plan.Plan
	position  map[plan.StepID]int
}

func (d *driver) Next(ctx context.Context, t record.Task, calls []record.Call) (task.Move, error) {
	if err := d.load(ctx, t); errors.Is(err, storage.ErrAltered) {
		return d.end(record.Failed, "The stored plan no longer matches what was signed."), nil
	} else if err != nil {
		return task.Move{}, err
	}
	if len(calls) > 0 {
		// A run gets past an unknown outcome only because a person said so.
		if last := calls[len(calls)-1]; last.State != record.Done && last.State != record.Unknown {
			return d.end(record.Failed, fmt.Sprintf("Step %s: %s. %s", last.Label, last.State, last.Reason)), nil
		}
	}
	if len(calls) == len(d.plan.Steps) {
		return d.finish(calls), nil
	}

	step, review := d.plan.Steps[len(calls)], d.signature.Offer.Steps[len(calls)]
	outputs := map[plan.StepID]json.RawMessage{}
	for _, id := range step.Needs() {
		source := calls[d.position[id]]
		if source.Output == "" {
			return d.end(record.Failed, fmt.Sprintf("Step %s needs the output of %s, whose outcome is unknown.", step.ID, id)), nil
		}
		var err error
		if outputs[id], err = d.lease.Output(ctx, source.Output); err != nil {
			return task.Move{}, fmt.Errorf("read the output of step %s: %w", id, err)
		}
	}
	args, err := step.Resolve(d.signature.Offer.Inputs, outputs)
	if err != nil {
		return d.end(record.Failed, fmt.Sprintf("Step %s: %v", step.ID, err)), nil
	}
	call := record.Call{Label: string(step.ID), Tool: step.Tool, Args: args}
	if signer := d.signature.By; signer != "" && review.Binding != "" {
		call.Consent = &record.Consent{By: signer, Binding: review.Binding, Signed: true, Second: !d.signature.Involves(signer)}
	}
	return task.Move{Calls: []record.Call{call}}, nil
}

func (d *driver) load(ctx context.Context, t record.Task) (err error) {
	if d.plan != nil {
		return nil
	}
	if d.signature, err = d.lease.Checkpoint(ctx, t.Signature); err != nil {
		return fmt.Errorf("read the signature: %w", err)
	}
	if d.plan, err = Offered(ctx, d.lease.Reader, d.lease.Conversation().Channel, d.signature); err != nil {
		return err
	}
	d.position = make(map[plan.StepID]int, len(d.plan.Steps))
	for i, step := range d.plan.Steps {
		d.position[step.ID] = i
	}
	return nil
}

func (d *driver) finish(calls []record.Call) task.Move {
	for _, call := range calls {
		if call.State == record.Unknown {
			return d.end(record.Unknown, fmt.Sprintf("The outcome of step %s is unknown.", call.Label))
		}
	}
	return d.end(record.Done, "")
}

// end closes the run, with a note so that the model of a later turn knows of it.
func (d *driver) end(state record.State, reason string) task.Move {
	offer := d.signature.Offer
	note := fmt.Sprintf("Plan %s v%d was executed. Result: %s. %s", offer.Name, offer.Version, state, reason)
	return task.Move{End: state, Reason: reason, Message: &record.Message{Text: note}}
}
