package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// RunLevel is the level at which a run's computed steps pass the gate.
const RunLevel = record.LevelEdit

// Review works out what each step of p would meet at the gate once signed. It
// fails, in words for a person or a model, if some step could never run.
func (g *Gate) Review(standing Standing, p *plan.Plan, inputs map[string]string, manner record.Manner) (*Proposal, error) {
	bound, err := p.Bind(inputs)
	if err != nil {
		return nil, err
	}
	if normal := string(p.Normal()) + string(bound); g.Scrubber.Text(normal) != normal {
		return nil, errors.New("The plan holds one of Reprise's own secrets. Take it out.")
	}
	if p.NeedsModel() && g.NoModel && !manner.Dry {
		return nil, errors.New("It has an agent step, and no model is configured. Set REPRISE_MODEL, or replace that step.")
	}
	proposal := &Proposal{plan: p, tools: standing.Tools, rights: g.Rights, Terms: record.Offer{Plan: p.Digest(), Name: p.Name, Inputs: bound, Manner: manner}}
	values := plan.NewValues(bound, nil)
	if proposal.Terms.Lock, err = p.Lock(values); err != nil {
		return nil, err
	}
	if proposal.Terms.Files, err = pinFiles(standing, p, manner); err != nil {
		return nil, fmt.Errorf("files: %w", err)
	}
	written := map[string]bool{}
	for _, step := range p.Steps {
		review, err := g.reviewStep(standing, step, values)
		if err != nil {
			return nil, fmt.Errorf("step %s: %w", step.ID, err)
		}
		for script := range review.Scripts { // it will not be as it was at signing
			review.Asks = review.Asks || written[script]
		}
		if review.Effect == record.EffectWrite {
			written[path.Clean(gjson.GetBytes(step.Args, "path").Str)] = true
		}
		proposal.Terms.Steps = append(proposal.Terms.Steps, review)
	}
	return proposal, nil
}

func (g *Gate) reviewStep(standing Standing, step plan.Step, values *plan.Values) (review record.Review, err error) {
	t := standing.Tools.Find(step.Tool)
	switch {
	case step.Kind == plan.Wait && !step.Computed: // a mistyped input must not fail a run half-way
		return record.Review{Effect: record.EffectRead}, step.EachCall(values, func(args tool.Args) (err error) {
			if args != nil {
				_, err = plan.Pause(args)
			}
			return err
		})
	case step.Tool == "":
		return record.Review{Effect: record.EffectRead}, nil
	case t == nil:
		return review, fmt.Errorf("%s is not available to the person who asked for this plan.", step.Tool)
	case step.Kind == plan.Agent: // each of its calls passes the gate by itself
		return record.Review{Effect: record.EffectUnknown, Asks: step.Confirm}, nil
	case step.Computed:
		return g.reviewComputed(standing, step, t)
	}

	review.Effect = record.EffectRead
	err = step.EachCall(values, func(args tool.Args) error {
		if args == nil { // nothing is signed in its place
			review.Bindings = append(review.Bindings, "")
			return nil
		}
		if err := validate(t, args); err != nil {
			return err
		}
		j := g.judge(standing, t, args)
		j.facts.Consent, j.facts.Second = policy.Signed, true
		if err := weigh(&review, standing, step, j); err != nil {
			return err
		}
		review.Bindings = append(review.Bindings, j.binding)
		return nil
	})
	return review, err
}

// reviewComputed goes by the arguments as written. Of the rules, only one with no condition is known to hold.
func (g *Gate) reviewComputed(standing Standing, step plan.Step, t *tool.Tool) (review record.Review, err error) {
	j := g.judge(standing, t, step.Args)
	j.facts = policy.Facts{Role: standing.Role, Effect: j.facts.Effect}
	if rule := g.Rules[t.Name]; rule.When == nil {
		rule.Apply(&j.facts, nil)
	}
	if step.Unattended {
		j.facts.Consent, j.facts.Second, review.Bindings = policy.Signed, true, []record.Digest{j.loose}
		review.Loose = true
	}
	review.Effect = record.EffectRead
	err = weigh(&review, standing, step, j)
	return review, err
}

// weigh adds one of a step's calls to its review.
func weigh(review *record.Review, standing Standing, step plan.Step, j judgement) error {
	j.facts.Mode, j.facts.Level, j.facts.Offered = record.ModeExecute, RunLevel.AtMost(standing.Ceiling), true
	verdict := policy.Decide(j.facts)
	switch {
	case verdict.Action == policy.Deny:
		return errors.New(verdict.Reason)
	case step.Until != nil && j.facts.Effect != record.EffectRead:
		return errNotPollable
	}
	if effects := record.Effects(); slices.Index(effects, j.facts.Effect) > slices.Index(effects, review.Effect) {
		review.Effect = j.facts.Effect
	}
	if review.Approval != record.ApprovalTwoPerson {
		review.Approval = cmp.Or(j.facts.Approval, review.Approval)
	}
	review.Asks = review.Asks || verdict.Action == policy.Ask || step.Confirm
	if review.Scripts == nil {
		review.Scripts = j.scripts
	}
	maps.Copy(review.Scripts, j.scripts)
	return nil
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
