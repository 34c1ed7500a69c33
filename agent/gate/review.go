package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// RunLevel is the level at which a run's computed steps pass the gate.
const RunLevel = record.LevelEdit

// Proposal is a plan with its inputs, reviewed and ready to be offered.
type Proposal struct {
	plan   *plan.Plan
	inputs json.RawMessage
	steps  []record.Review
}

// Review works out what each step of p would meet at the gate once signed. It
// fails, in words for a person or a model, if some step could never run.
func (g *Gate) Review(standing Standing, p *plan.Plan, inputs map[string]string) (*Proposal, error) {
	bound, err := p.Bind(inputs)
	if err != nil {
		return nil, err
	}
	if err := g.checkPins(standing, p); err != nil {
		return nil, err
	}
	if normal := string(p.Normal()) + string(bound); g.Scrubber.Text(normal) != normal {
		return nil, errors.New("The plan holds one of Reprise's own secrets. Take it out.")
	}
	proposal := &Proposal{plan: p, inputs: bound}
	for _, step := range p.Steps {
		review, err := g.reviewStep(standing, step, bound)
		if err != nil {
			return nil, fmt.Errorf("step %s: %w", step.ID, err)
		}
		proposal.steps = append(proposal.steps, review)
	}
	return proposal, nil
}

func (g *Gate) checkPins(standing Standing, p *plan.Plan) error {
	for _, step := range p.Steps {
		switch t := standing.Tools.Find(step.Tool); {
		case t == nil:
			return fmt.Errorf("%s is not available to the person who asked for this plan.", step.Tool)
		case t.Digest() != p.Tools[step.Tool]:
			return fmt.Errorf("The definition of %s has changed since this plan was shown.", step.Tool)
		}
	}
	return nil
}

func (g *Gate) reviewStep(standing Standing, step plan.Step, inputs json.RawMessage) (record.Review, error) {
	t := standing.Tools.Find(step.Tool)
	var j judgement
	if len(step.Needs()) == 0 {
		args, err := step.Resolve(inputs, nil)
		if err == nil {
			err = validate(t, args)
		}
		if err != nil {
			return record.Review{}, err
		}
		j = g.judge(standing, t, args)
		j.facts.Consent, j.facts.Second = policy.Signed, true
	} else {
		// Without its arguments, only a rule with no condition is known to hold.
		j.facts = policy.Facts{Role: standing.Role, Effect: g.Rules.Effect(t)}
		if rule := g.Rules[t.Name]; rule.When == nil {
			rule.Apply(&j.facts, nil)
		}
	}
	j.facts.Mode, j.facts.Level, j.facts.Offered = record.ModeExecute, RunLevel.AtMost(standing.Ceiling), true
	verdict := policy.Decide(j.facts)
	if verdict.Action == policy.Deny {
		return record.Review{}, errors.New(verdict.Reason)
	}
	return record.Review{
		Effect: j.facts.Effect, Binding: j.binding, Scripts: j.scripts, Asks: verdict.Action == policy.Ask, Approval: j.facts.Approval,
	}, nil
}

// Offer stores the plan and shows it for signing, in place of any version of it still on offer.
func (p *Proposal) Offer(tx *storage.Tx, requester record.UserID) (c record.Checkpoint, err error) {
	stored, err := tx.AddPlan(p.plan.Name, p.plan.Normal(), requester)
	if err != nil {
		return c, err
	}
	earlier, err := tx.Offers(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return c, err
	}
	c = record.Checkpoint{
		Kind: record.AskSignature, Requester: requester, Authors: []record.UserID{stored.Author},
		Offer: &record.Offer{Plan: stored.Digest, Name: stored.Name, Version: stored.Version, Inputs: p.inputs, Steps: p.steps},
	}
	c.TwoPerson = slices.ContainsFunc(p.steps, func(step record.Review) bool { return step.Approval == record.ApprovalTwoPerson })
	if i := slices.IndexFunc(earlier, func(e record.Checkpoint) bool { return e.Offer.Name == stored.Name }); i >= 0 {
		older := earlier[i]
		// Whoever wrote a version has written part of those that follow from it.
		c.Authors = slices.Compact(slices.Sorted(slices.Values(append(c.Authors, older.Authors...))))
		if older.State.Open() {
			older.Reason = "Replaced by a newer card."
			if err := tx.MoveCheckpoint(&older, record.Cancelled); err != nil {
				return c, err
			}
		}
	}
	err = tx.AddCheckpoint(&c)
	return c, err
}

// Allows reports whether the call would run in chat mode with nobody asked. It
// lets a command that does what a read does keep to the rules for that read.
func (g *Gate) Allows(standing Standing, name record.ToolName, args tool.Args) bool {
	t := standing.Tools.Find(name)
	if t == nil {
		return false
	}
	facts := g.judge(standing, t, args).facts
	facts.Mode, facts.Level, facts.Offered = record.ModeChat, record.LevelManual, true
	return policy.Decide(facts).Action == policy.Run
}

// RunOf is the run that a signature at c would start. It fails, in words for a
// person, if the plan's tools are no longer those that were shown. The standing
// is the requester's: signing lends no rights.
func (g *Gate) RunOf(standing Standing, c record.Checkpoint, p *plan.Plan) (record.Task, error) {
	return record.Task{
		Kind: record.Run, Actor: c.Requester, Authors: c.Authors, Signature: c.ID,
		Mode: record.ModeExecute, Level: RunLevel, Tools: p.Tools,
	}, g.checkPins(standing, p)
}
