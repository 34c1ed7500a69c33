package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/internal/ttl"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Records is where one channel's runs are kept.
type Records struct {
	Rows      storage.Reader
	Channel   record.ChannelID
	Artifacts artifact.Store
}

// parsed spares a run, and each showing of its card, from parsing its plan again. A digest names one plan for good.
var parsed = ttl.New[record.Digest, *plan.Plan](time.Minute)

// Plan loads one of the channel's plans.
func (r Records) Plan(ctx context.Context, digest record.Digest) (*plan.Plan, error) {
	stored, err := r.Rows.Plan(ctx, r.Channel, digest)
	if err != nil {
		return nil, fmt.Errorf("load plan %s: %w", digest.Short(), err)
	}
	p, ok := parsed.Get(digest)
	if !ok {
		if p, err = plan.Load(stored.Normal); err == nil {
			parsed.Put(digest, p)
		}
	}
	return p, err
}

// Progress is how far a run has come, with what it carries over from earlier ones.
type Progress struct {
	Records
	Run       record.Task
	Signature record.Checkpoint
	Plan      *plan.Plan
	Steps     []Items // one for each step of the plan
	Last      int     // the latest step to have been begun, or -1

	id record.Code // that of the first run of them all, since later steps look for what earlier ones named by it
}

// Items holds the latest call for each item of a step, or its one call. One that has not been made has no state.
type Items []record.Call

// Progress reads a run and its calls.
func (r Records) Progress(ctx context.Context, t record.Task) (*Progress, error) {
	p, err := r.inherited(ctx, t)
	if err != nil {
		return nil, err
	}
	calls, err := r.Rows.Calls(ctx, t.ID, 0)
	p.add(calls)
	return p, err
}

// inherited is a run's progress before any call of its own.
func (r Records) inherited(ctx context.Context, t record.Task) (_ *Progress, err error) {
	p := &Progress{Records: r, Run: t, Last: -1, id: t.Run.Code}
	if p.Signature, err = r.Rows.Checkpoint(ctx, t.Signature); err != nil {
		return nil, fmt.Errorf("read the signature: %w", err)
	}
	if p.Plan, err = r.Plan(ctx, p.Signature.Offer.Plan); err != nil {
		return nil, err
	}
	p.Steps = make([]Items, len(p.Plan.Steps))
	if len(t.Run.Earlier) > 0 {
		first, err := r.Rows.Task(ctx, t.Run.Earlier[0])
		if err != nil {
			return nil, err
		}
		p.id = first.Run.Code
	}
	for i, earlier := range t.Run.Earlier {
		calls, err := r.Rows.Calls(ctx, earlier, 0)
		if err != nil {
			return nil, err
		}
		// What did not finish is to be tried again, unless it is what this run rolls back.
		if p.add(calls); p.Last >= 0 && (p.RolledBack() || !t.Run.Rollback || i < len(t.Run.Earlier)-1) {
			for item, call := range p.Steps[p.Last] {
				if !passes(p.Plan.Steps[p.Last], call) {
					p.Steps[p.Last][item] = record.Call{}
				}
			}
		}
	}
	return p, nil
}

func (p *Progress) add(calls []record.Call) {
	for _, call := range calls {
		at := call.Step
		if n := max(at.Items, 1); len(p.Steps[at.Index]) != n {
			p.Steps[at.Index] = make(Items, n)
		}
		p.Steps[at.Index][at.Item], p.Last = call, at.Index
	}
}

// passes reports whether a run may go on after a call. It gets past an unknown outcome only because a person said so.
func passes(step plan.Step, call record.Call) bool {
	return call.State == record.Done || call.State == record.Skipped || call.State == record.Unknown || call.State == record.Failed && step.Continue
}

// RolledBack reports whether any step of on_failure has been begun.
func (p *Progress) RolledBack() bool { return p.Last >= p.Plan.Main }

// Telling returns the call that says most about how a step stands.
func (items Items) Telling() (telling record.Call) {
	// Least telling first. Those that are not listed are the ways of going wrong.
	order := []record.State{record.Skipped, record.Done, "", record.Ready, record.Running, record.Cancelled, record.Waiting}
	best := -1
	for _, call := range items {
		rank := slices.Index(order, call.State)
		if rank < 0 {
			rank = len(order)
		}
		if rank > best {
			telling, best = call, rank
		}
	}
	return telling
}

// Count counts the calls that are in a state.
func (items Items) Count(state record.State) (n int) {
	for _, call := range items {
		if call.State == state {
			n++
		}
	}
	return n
}

// Failure names the step at which the plan's own steps ended, and why.
func (p *Progress) Failure() (plan.StepID, string) {
	for i := min(p.Last, p.Plan.Main-1); i >= 0; i-- {
		if call := p.Steps[i].Telling(); call.State != record.Done && call.State != record.Skipped && call.State != "" {
			return p.Plan.Steps[i].ID, fault(call)
		}
	}
	return p.Plan.Steps[max(min(p.Last, p.Plan.Main-1), 0)].ID, "the run was stopped"
}

// fault says what went wrong with a call.
func fault(call record.Call) string {
	text := string(call.State)
	if call.Step.Items > 0 {
		text += " for " + call.Step.Name
	}
	return strings.TrimSuffix(text+": "+call.Reason, ": ")
}

// unsure reports whether the last step may have taken effect in part.
func (p *Progress) unsure() bool {
	return p.Last >= 0 && slices.ContainsFunc(p.Steps[p.Last], func(c record.Call) bool {
		return c.State == record.Unknown || c.State == record.Stopped && c.Attempts > 0 && (c.Effect != record.EffectRead || c.Tool == plan.Delegate)
	})
}

// spent reports whether the last step failed only after it had taken effect.
func (p *Progress) spent() bool {
	return p.Last >= 0 && slices.ContainsFunc(p.Steps[p.Last], func(c record.Call) bool {
		return c.Step != nil && c.Step.Final && c.Effect != record.EffectRead && !passes(p.Plan.Steps[p.Last], c)
	})
}

// leftOut reports whether a dry run skipped the call. One whose condition did not hold has no reason.
func leftOut(call record.Call) bool { return call.State == record.Skipped && call.Reason != "" }

// Resumable says why the run cannot be carried on from where it ended, if it cannot.
func (p *Progress) Resumable() error {
	switch err := p.continuable(); {
	case err != nil:
		return err
	case p.RolledBack() || p.Run.Run.Rollback:
		return errors.New("It has been rolled back, so its finished steps no longer hold. Run the plan afresh.")
	case p.Run.State == record.Unknown:
		return errors.New("It went through all its steps.")
	case p.unsure():
		return errors.New("Its last step may have taken effect in part. Check what it did, then roll back or run a corrected plan.")
	case p.spent():
		return errors.New("Its last step took effect before it failed, and would run twice. Roll back, or run a corrected plan.")
	}
	return nil
}

// Reversible says why the run's on_failure cannot be run now, if it cannot.
func (p *Progress) Reversible() error {
	switch err := p.continuable(); {
	case err != nil:
		return err
	case p.Plan.Main == len(p.Steps):
		return errors.New("Its plan has no on_failure steps.")
	case p.Last < 0:
		return errors.New("None of its steps ran.")
	case p.RolledBack() && p.unsure():
		return errors.New("A step of its rollback may have taken effect in part. Check what it did.")
	case p.Last == len(p.Steps)-1 && passes(p.Plan.Steps[p.Last], p.Steps[p.Last].Telling()):
		return errors.New("It has been rolled back already.")
	}
	return nil
}

func (p *Progress) continuable() error {
	switch run := p.Run; {
	case run.State.Open():
		return errors.New("It is still under way. Stop it first.")
	case run.State == record.Done || run.Run.Dry:
		return errors.New("It left nothing to do.")
	case run.Run.Sequel != "":
		return fmt.Errorf("Run %s has carried on from it already.", run.Run.Sequel)
	}
	return nil
}
