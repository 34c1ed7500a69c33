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
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxQueued is how many occurrences may wait for a run. Later ones are skipped.
const maxQueued = 100

// Effect is the write that carries out an item.
type Effect = func(*storage.Tx) error

func nothing(*storage.Tx) error { return nil }

// Runner handles the items that clocks and alerts leave in inboxes.
type Runner struct {
	Gate  *gate.Gate
	Roles *roles.Directory
	Rows  storage.Reader
	View  view.View
	// Investigate starts a turn in plan mode for a person.
	Investigate func(ctx context.Context, lease *storage.Lease, owner record.UserID, request string) (Effect, error)
}

// Do handles a cue.
func (r *Runner) Do(ctx context.Context, lease *storage.Lease, cue record.Cue) (Effect, error) {
	switch {
	case cue.Firing != nil:
		return r.fire(ctx, lease.Conversation(), *cue.Firing)
	case cue.Moved != "":
		return r.review(ctx, lease.Conversation(), cue.Moved)
	}
	return func(tx *storage.Tx) error {
		_, err := task.Stop(tx, cue.Halt, "", func(t record.Task) bool { return t.Run != nil && t.Run.Firing != nil })
		return err
	}, nil
}

// Standing is what a schedule's owner may do when no thread's settings apply. It waits for the needed tools' servers to start.
func (r *Runner) Standing(ctx context.Context, channel record.ChannelID, owner record.UserID, needed ...record.ToolName) (gate.Standing, error) {
	defaults, err := r.Rows.Defaults(ctx, channel)
	if err != nil {
		return gate.Standing{}, err
	}
	return r.Gate.StandingFor(ctx, record.Conversation{Channel: channel, Tools: defaults.Tools}, owner, needed)
}

// Hears reports whether the webhook that the terms name, if any, is within a person's reach.
func (r *Runner) Hears(standing gate.Standing, t record.Terms) bool {
	if t.Trigger == nil || t.Trigger.Webhook == "" {
		return true
	}
	hook, known := r.Roles.Config.Webhooks[t.Trigger.Webhook]
	return known && standing.Covers(hook.Channels)
}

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
	reader, err := r.Roles.Role(ctx, cmp.Or(s.To, s.Channel), s.Owner)
	switch {
	case err != nil:
	case o.standing.Role < record.Member:
		o.obstacle = "Its owner is no longer a member here."
	case !r.Hears(o.standing, s.Terms):
		o.obstacle, o.barred = "Its webhook is no longer open to its owner in this channel.", true
	case reader < record.Member:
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

// fire handles an occurrence of a schedule.
func (r *Runner) fire(ctx context.Context, c record.Conversation, f record.Firing) (Effect, error) {
	s, err := r.Rows.Schedule(ctx, f.Schedule)
	if errors.Is(err, storage.ErrNotFound) {
		return nothing, nil
	} else if err != nil {
		return nil, err
	}
	o, err := r.weigh(ctx, s)
	var offer record.Offer
	if err == nil && o.obstacle+o.outage == "" {
		var why error
		if offer, why = r.terms(o, nil); why != nil {
			o.obstacle = why.Error()
		}
	}
	return o.holding(func(tx *storage.Tx, s *record.Schedule) error {
		busy := s.Running != "" && s.Running != c.ID
		switch {
		case f.Due.IsZero():
			return cmp.Or(skipped(tx, *s, f.Missed, "Reprise was not running then."), release(tx, s))
		case s.Paused != "" && f.By == "":
			return cmp.Or(skipped(tx, *s, missed(f).And(dropQueued(s)), "It has been paused."), release(tx, s))
		case o.obstacle != "":
			return cmp.Or(pause(tx, s, unstarted(s.Terms, f)+o.obstacle), release(tx, s))
		case o.outage != "":
			return cmp.Or(failed(tx, s, unstarted(s.Terms, f)+o.outage), release(tx, s))
		case busy && s.Queue && len(s.Queued) < maxQueued:
			s.Queued = append(s.Queued, record.Queued{In: c.ID, Firing: f})
			return nil
		case busy && f.By != "":
			return skipped(tx, *s, missed(f), "The run before it has not ended.")
		case busy:
			s.Skipped = s.Skipped.And(missed(f))
			return nil
		}
		s.Running = c.ID
		if err := r.start(tx, o, offer, f); err != nil || f.By == "" {
			return err
		}
		return tx.Unhush()
	}), err
}

// unstarted accounts for all of a firing that cannot start.
func unstarted(t record.Terms, f record.Firing) string {
	text := "The run due " + t.Local(f.Due) + " did not start. "
	if f.Missed.Count > 0 {
		return view.Skipped(t, f.Missed) + " Reprise was not running then. " + text
	}
	return text
}

// dropQueued takes the clock's occurrences out of the queue, so that one notice names them all.
func dropQueued(s *record.Schedule) (m record.Missed) {
	s.Queued = slices.DeleteFunc(s.Queued, func(q record.Queued) bool {
		if q.Firing.By == "" {
			m = m.And(missed(q.Firing))
		}
		return q.Firing.By == ""
	})
	return m
}

// Abandoned says what deleting a schedule leaves undone, and what goes on; "" if nothing.
func Abandoned(s record.Schedule) (text string) {
	var m record.Missed
	for _, q := range s.Queued {
		m = m.And(missed(q.Firing))
	}
	if m = m.And(s.Skipped); m.Count > 0 {
		text = " " + view.Skipped(s.Terms, m)
	}
	if s.Running != "" {
		text += " The run under way goes on, and will be reported."
	}
	return text
}

func missed(f record.Firing) record.Missed {
	if f.Due.IsZero() {
		return f.Missed
	}
	return f.Missed.And(record.Missed{Count: 1, From: f.Due, To: f.Due})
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

// release passes the turn to the next queued occurrence, if this conversation has it.
func release(tx *storage.Tx, s *record.Schedule) error {
	if s.Running != tx.Conversation().ID {
		return nil
	}
	if s.Running = ""; len(s.Queued) == 0 {
		return nil
	}
	next := s.Queued[0]
	s.Running, s.Queued = next.In, s.Queued[1:]
	return tx.Cue(next.In, record.Cue{Firing: &next.Firing})
}
