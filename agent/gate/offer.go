package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Proposal is a plan with its inputs, reviewed and ready to be offered.
type Proposal struct {
	Terms   record.Offer    // all but what storing it settles
	Authors []record.UserID // who wrote it, besides whoever offers it
	// Corrects is the name of the plan that it takes the place of, if that is not its own.
	Corrects string

	Text string // what to tell the approver besides

	plan   *plan.Plan
	tools  tool.Catalog
	rights Rights
}

// TwoPerson reports whether its signer must be someone else.
func (p *Proposal) TwoPerson() bool {
	return !p.Terms.Dry && slices.ContainsFunc(p.Terms.Steps, func(step record.Review) bool { return step.Approval == record.ApprovalTwoPerson })
}

// Offer stores the plan and shows it for signing, in place of any version of it still on offer.
func (p *Proposal) Offer(tx *storage.Tx, requester record.UserID) (c record.Checkpoint, err error) {
	offer := p.Terms
	stored, err := p.store(tx, &offer, requester)
	if err != nil {
		return c, err
	}
	c = record.Checkpoint{Kind: record.AskSignature, Requester: requester, Authors: append(slices.Clip(p.Authors), stored.Author), Offer: &offer}
	c.TwoPerson, c.Text = p.TwoPerson(), p.Text

	earlier, err := tx.Offers(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return c, err
	}
	if i := slices.IndexFunc(earlier, func(e record.Checkpoint) bool {
		return !e.Offer.Dry && (e.Offer.Name == offer.Name || e.Offer.Name == p.Corrects)
	}); i >= 0 && !offer.Dry && offer.Earlier == nil {
		older := earlier[i]
		// Whoever wrote a version has written part of those that follow from it.
		if c.Authors = append(c.Authors, older.Authors...); older.Offer.Plan != offer.Plan {
			offer.Previous = older.Offer.Plan
		}
		if older.State.Open() {
			older.Reason = "Replaced by a newer card."
			if err := tx.MoveCheckpoint(&older, record.Cancelled); err != nil {
				return c, err
			}
		}
	}
	if c.Authors = p.rights.Aliases(append(c.Authors, requester)...); offer.Changes() > 0 && !offer.Dry && offer.Earlier == nil {
		c.Copy = p.rights.ApprovalsChannel(tx.Conversation().Channel)
	}
	err = tx.AddCheckpoint(&c)
	return c, err
}

// store keeps the plan, and the definitions that it pins so that a change in one can be named.
func (p *Proposal) store(tx *storage.Tx, offer *record.Offer, requester record.UserID) (record.Plan, error) {
	latest, err := tx.PlanVersion(tx.Context(), tx.Conversation().Channel, offer.Name, 0)
	if err != nil && !errors.Is(err, storage.ErrNotFound) && !errors.Is(err, storage.ErrAltered) {
		return latest, err
	}
	stored, err := tx.AddPlan(offer.Name, p.plan.Normal(), requester)
	if offer.Version = stored.Version; err != nil || stored.Version <= latest.Version {
		return stored, err
	}
	offer.Previous = latest.Digest
	for name := range p.plan.Tools {
		definition, _ := json.Marshal(p.tools.Find(name).Spec) // it did when its digest was taken
		if err := tx.AddDefinition(definition); err != nil {
			return stored, err
		}
	}
	return stored, nil
}

// CheckPins fails, in words for a person, if a plan's tools are no longer those that were shown.
func CheckPins(ctx context.Context, r storage.Reader, standing Standing, p *plan.Plan) error {
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		switch t := standing.Tools.Find(name); {
		case t == nil:
			return fmt.Errorf("%s is not available to the person who asked for this plan%s.", name, orDown(name))
		case t.Digest() != p.Tools[name]:
			return errors.New(drift(ctx, r, t, p.Tools[name]))
		}
	}
	return nil
}

// Start begins the run of the plan that c offers. The standing is the requester's: signing lends no rights.
func (g *Gate) Start(tx *storage.Tx, standing Standing, c record.Checkpoint, p *plan.Plan) error {
	ctx, offer := tx.Context(), c.Offer
	run := &record.Replay{Name: offer.Name, Version: offer.Version, Code: c.Code, Manner: offer.Manner, Lock: offer.Lock, Scheduled: tx.Now()}
	if run.Dry {
		run.Lock = ""
	}
	if last, err := tx.LastSuccess(ctx, tx.Conversation().Channel, offer.Name); err == nil {
		run.LastSuccess = last.Run.Scheduled
	} else if !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	if f := c.Firing; f != nil {
		run.Firing, run.Scheduled, run.LastSuccess = f, f.Due, f.LastSuccess
	}
	if n := len(offer.Earlier); n > 0 {
		earlier, err := tx.Task(ctx, offer.Earlier[n-1])
		if err != nil {
			return err
		}
		run.Scheduled, run.LastSuccess = earlier.Run.Scheduled, earlier.Run.LastSuccess
		if err := tx.SetSequel(earlier, c.Code); err != nil {
			return err
		}
	}

	tools := map[record.ToolName]record.Digest{}
	if delegate := standing.Tools.Find(plan.Delegate); delegate != nil && p.NeedsModel() {
		tools = append(g.Plannable(standing), delegate).Pins()
	}
	maps.Copy(tools, p.Tools)
	return tx.AddTask(&record.Task{
		Kind: record.Run, Actor: c.Requester, Authors: c.Authors, Signature: c.ID, Run: run, Planned: true,
		Mode: record.ModeExecute, Level: RunLevel, Tools: tools,
	})
}
