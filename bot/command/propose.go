package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	firstShown   = 3
	maxSchedules = 1000 // in a channel
)

// propose shows a schedule for signing, with the author as its owner. An order is nil for an investigation.
// The plan is reviewed as it will run, with none of this thread's settings or secrets.
func (r *Request) propose(ctx context.Context, s record.Schedule, o *order, previous record.Digest) (Effect, error) {
	here := r.Lease.Conversation()
	s.Channel, s.Owner, s.Title, s.Direct = here.Channel, r.Event.Author, "investigation", here.Direct
	if err := r.admit(ctx, &s); err != nil {
		return nil, err
	}
	var proposal *gate.Proposal
	if o != nil {
		var err error
		if proposal, err = r.reviewFor(ctx, s, *o); err != nil {
			return nil, err
		}
	}
	return func(tx *storage.Tx) error {
		r.open(tx)
		c := record.Checkpoint{Kind: record.AskSchedule, Requester: s.Owner, Schedule: &s, Copy: r.Roles.ApprovalsChannel(s.Channel)}
		if proposal != nil {
			if err := proposal.Pin(tx, &c, previous); err != nil {
				return err
			}
			s.Title = fmt.Sprintf("%s v%d", c.Offer.Name, c.Offer.Version)
		}
		return tx.AddCheckpoint(&c)
	}, nil
}

// admit checks all of a schedule but its plan, and gives it its id and first firings.
func (r *Request) admit(ctx context.Context, s *record.Schedule) error {
	if s.ID == "" {
		if n, err := r.Rows.CountSchedules(ctx, s.Channel); err != nil {
			return err
		} else if n >= maxSchedules {
			return mistake(fmt.Sprintf("A channel may have %d schedules and triggers. `!schedules delete CODE` makes room.", maxSchedules), nil)
		}
		s.ID = record.NewID[record.ScheduleID]()
	}
	if !r.Schedules.Hears(r.Standing, s.Terms) {
		return mistake("Its webhook is not open to you here. An admin lists this channel under the webhook's channels in reprise.yaml.", nil)
	}
	if s.To == s.Channel {
		s.To = ""
	}
	if may, err := r.Roles.MayReport(ctx, s.Owner, s.To); err != nil {
		return err
	} else if !may {
		return mistake("Reports can go only to a channel on this platform that you are in, and where you have the member role.", nil)
	}
	s.First = nil
	for at := s.When.Next(time.Now()); !at.IsZero() && len(s.First) < firstShown; at = s.When.Next(at) {
		s.First = append(s.First, at)
	}
	return nil
}

func (r *Request) reviewFor(ctx context.Context, s record.Schedule, o order) (*gate.Proposal, error) {
	owner := *r
	var err error
	if owner.Standing, err = r.Schedules.Standing(ctx, s.Channel, s.Owner); err != nil {
		return nil, err
	}
	p, err := owner.parse(o.Found)
	if err != nil {
		return nil, err
	}
	cannot := "The plan could not run on a " + s.Noun() + ", which has none of this thread's settings or secrets:"
	if why, err := r.Gate.MissingSecret(ctx, owner.Standing, s.Owner, s.Channel, p); err != nil || why != "" {
		return nil, cmp.Or(err, mistake(cannot, errors.New(why)))
	}
	if s.Trigger != nil {
		if p, err = p.Opened(slices.Sorted(maps.Keys(s.Trigger.Mapping))); err != nil {
			return nil, mistake("The plan cannot take its inputs from alerts:", err)
		}
		maps.DeleteFunc(o.inputs, func(name, _ string) bool { return s.Trigger.Mapping[name] != "" })
	}
	proposal, err := r.Gate.Review(owner.Standing, p, o.inputs, record.Manner{Schedule: s.ID})
	if err != nil {
		return nil, mistake(cannot, err)
	}
	proposal.Authors = o.Authors
	return proposal, nil
}

// signSchedule puts a schedule in force, or new terms in place of its old ones.
func (r *Request) signSchedule(c record.Checkpoint) Effect {
	return func(tx *storage.Tx) error {
		signed := *c.Schedule
		s, err := tx.HoldSchedule(signed.ID)
		switch isNew := signed.Offer == ""; {
		case errors.Is(err, storage.ErrNotFound) && isNew:
			s, s.Code = signed, c.Code
		case errors.Is(err, storage.ErrNotFound), err == nil && s.Offer != signed.Offer:
			return r.settle(c, record.Cancelled, "It has been deleted or changed since this card was made.")(tx)
		case err != nil:
			return err
		}
		if s.Next.IsZero() || s.When != signed.When { // otherwise an occurrence that is due now would be lost
			s.Next = signed.When.Next(tx.Now())
		}
		if s.Next.IsZero() && s.Trigger == nil {
			return r.settle(c, record.Cancelled, "Its time has passed. Schedule it again.")(tx)
		}
		s.Owner, s.Title, s.Terms, s.Signature, s.Offer, s.Paused, s.Failures = signed.Owner, signed.Title, signed.Terms, c.ID, c.ID, "", 0
		announce(tx, fmt.Sprintf("The %s %s is on.%s `!schedules` lists this channel's.", s.Noun(), view.Span(s.Code), nextRun(s)))
		if err := task.Settle(tx, c, task.Decision{State: record.Done, By: r.Event.Author}); err != nil {
			return err
		}
		return cmp.Or(tx.SaveSchedule(s), schedule.Change(tx, s, r.Event.Author, "signed, "+s.Words()+"."))
	}
}

func nextRun(s record.Schedule) string {
	if s.Next.IsZero() {
		return ""
	}
	return " It next runs on " + s.Local(s.Next) + "."
}
