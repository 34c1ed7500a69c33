package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

const (
	pollEvery   = 5 * time.Second
	pollTimeout = 10 * time.Minute

	firstRetry   = time.Second
	longestRetry = 30 * time.Second
)

// stepper works out the calls of one step.
type stepper struct {
	*Progress
	plan.Step
	index  int
	values *plan.Values
	polled record.Call
	items  []plan.Item
	passed int // how many leading items need no more calls
}

func (p *Progress) newStepper(ctx context.Context, index int) *stepper {
	s := &stepper{Progress: p, Step: p.Plan.Steps[index], index: index}
	s.values = plan.NewValues(p.Signature.Offer.Inputs, p.source(ctx, &s.polled))
	return s
}

// next returns the calls to make now. With none, the step is over.
func (s *stepper) next() (calls []record.Call, failed bool, err error) {
	made := s.Steps[s.index]
	if s.items == nil {
		if len(made) > 0 && made[0].Step != nil && made[0].Step.Items == 0 && s.Item != "" { // it had no list, or an empty one
			return nil, !s.lets(made[0]), nil
		}
		if call, err := s.list(); call != nil || err != nil {
			return []record.Call{*cmp.Or(call, &record.Call{})}, false, err
		}
	}
	// Items go in waves, so a failure is seen before any item of a later wave starts.
	for item, busy := s.passed, 0; item < len(s.items) && busy < max(s.Concurrency, 1); item++ {
		var last record.Call
		if len(made) == len(s.items) {
			last = made[item]
		}
		call, err := s.after(item, last)
		switch {
		case err != nil:
			return nil, false, err
		case call != nil:
			calls, busy = append(calls, *call), busy+1
		case !s.lets(last):
			return nil, true, nil
		case item == s.passed:
			s.passed++
		}
	}
	return calls, false, nil
}

// lets is like passes. But in a dry run, a failure may be only for want of a change that was left out.
func (s *stepper) lets(call record.Call) bool {
	return passes(s.Step, call) || s.Run.Run.Dry && call.State == record.Failed &&
		slices.ContainsFunc(s.Steps[:s.index], func(items Items) bool { return slices.ContainsFunc(items, leftOut) })
}

// list finds the step's items. If there are none, it returns the call that says so.
func (s *stepper) list() (_ *record.Call, err error) {
	if s.Item == "" {
		s.items = make([]plan.Item, 1)
		return nil, nil
	}
	call := &record.Call{Label: string(s.ID), State: record.Done, Step: &record.Occurrence{Index: s.index}}
	// A condition that guards the list comes first: the list may not exist when it does not hold.
	if s.If != nil && !s.IfPerItem() {
		if holds, err := s.values.Holds(s.If); !holds {
			call.State = record.Skipped
			return settle(call, err)
		}
	}
	items, err := s.Items(s.values)
	if len(items) == 0 {
		return settle(call, err)
	}
	s.items = items
	return nil, nil
}

// settle closes a call as an error in its expressions says, if there was one.
func settle(call *record.Call, err error) (*record.Call, error) {
	switch _, passing := errors.AsType[*passingError](err); {
	case passing:
		return nil, err
	case errors.Is(err, errDry):
		call.State, call.Reason = record.Skipped, err.Error()
	case err != nil:
		call.State, call.Reason = record.Failed, err.Error()
	}
	return call, nil
}

// after returns the call that follows an item's last one, or nil.
func (s *stepper) after(item int, last record.Call) (*record.Call, error) {
	s.values.Use(s.Step, s.items[item])
	switch {
	case last.State == "":
		return s.first(item)
	case last.Attempts == 0, last.State != record.Done && last.State != record.Failed: // it never ran, or a person is involved
		return nil, nil
	case s.Until != nil && !s.Run.Run.Dry:
		return s.poll(last)
	case last.State == record.Failed && last.Step.Try < s.Retry && !last.Step.Final:
		return s.again(last, cmp.Or(s.Every, min(firstRetry<<last.Step.Try, longestRetry))), nil
	}
	return nil, nil
}

func (s *stepper) first(item int) (_ *record.Call, err error) {
	call := &record.Call{Label: string(s.ID), Step: &record.Occurrence{
		Index: s.index, Item: item, Timeout: s.Timeout, Expect: s.Expect, Confirm: s.Confirm, Polled: s.Until != nil, Together: s.Concurrency > 1,
	}}
	if s.Item != "" {
		call.Step.Items, call.Step.Name = len(s.items), document.Clip(s.items[item].String())
	}
	if s.If != nil {
		if holds, err := s.values.Holds(s.If); !holds {
			call.State = record.Skipped
			return settle(call, err)
		}
	}
	if s.Kind == plan.Check {
		return s.check(call)
	}
	if call.Args, err = s.Resolve(s.values); err != nil {
		return settle(call, err)
	}
	switch {
	case s.Kind != plan.Tool && s.Run.Run.Dry:
		return settle(call, errDry)
	case s.Kind == plan.Wait:
		call.Took, err = plan.Pause(call.Args)
		call.Due = time.Now().Add(call.Took)
		return settle(call, err)
	case s.Until != nil:
		call.Step.Since = time.Now()
	}
	call.Tool, call.Consent = s.Tool, s.consent(item)
	return call, nil
}

func (s *stepper) check(call *record.Call) (*record.Call, error) {
	holds, err := s.values.Holds(s.Check)
	if call.State = record.Done; !holds && err == nil {
		err = errors.New(s.unmet(s.Check))
	}
	return settle(call, err)
}

func (s *stepper) unmet(condition *expression.Expression) string {
	return strings.TrimSuffix(fmt.Sprintf("%s does not hold; %s", condition.Source, s.values.Seen(condition)), "; ")
}

// consent is what the run's signature gives one call.
func (s *stepper) consent(item int) *record.Consent {
	signer, review := s.Signature.By, s.Signature.Offer.Steps[s.index]
	if signer == "" || len(review.Bindings) == 0 {
		return nil
	}
	consent := &record.Consent{By: signer, Signed: true, Second: !s.Signature.Involves(signer)}
	if review.Loose {
		consent.Unattended, consent.Scripts, item = true, review.Scripts, 0
	}
	consent.Binding = review.Bindings[item]
	return consent
}

// again repeats a call. A signature covers the repeat, but an approval was for one run of it.
func (s *stepper) again(last record.Call, pause time.Duration) *record.Call {
	at := *last.Step
	at.Try++
	at.Confirm = at.Confirm && last.Effect != record.EffectRead
	return &record.Call{Label: last.Label, Tool: last.Tool, Args: last.Args, Step: &at, Consent: s.consent(at.Item), Due: time.Now().Add(pause)}
}

// poll goes on after a failure too: what it waits for may not answer until it is ready.
func (s *stepper) poll(last record.Call) (*record.Call, error) {
	s.polled = last
	s.values.Forget(last.Label)
	holds, err := s.values.Holds(s.Until)
	why := last.Reason
	switch _, passing := errors.AsType[*passingError](err); {
	case passing:
		return nil, err
	case last.State == record.Failed:
	case holds:
		return nil, nil
	case err != nil:
		why = err.Error()
	default:
		why = s.unmet(s.Until)
	}
	timeout := cmp.Or(s.Timeout, pollTimeout)
	left := time.Until(last.Step.Since.Add(timeout))
	if left > 0 {
		return s.again(last, min(cmp.Or(s.Every, pollEvery), left)), nil
	}
	reason := fmt.Sprintf("after %s and %d tries: %s", plan.Spell(timeout), last.Step.Try+1, why)
	return &record.Call{Label: last.Label, Step: last.Step, State: record.Failed, Reason: reason, Output: last.Output, Artifact: last.Artifact}, nil
}
