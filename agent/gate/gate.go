// Package gate is the one way to run a tool, and the one way to ask a person.
//
// [Gate.Pass] takes each call through the same steps, whatever made it: validate,
// decide, ask, record, run, scrub, record. "Running" is committed before the tool
// starts, so a call that is cut off is found afterwards and never silently repeated.
package gate

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// parallelReads is how many reads of one task run at once.
const parallelReads = 8

// Gate holds what every call is judged by.
type Gate struct {
	Rights    Rights
	Rules     policy.Rules
	Scrubber  vault.Scrubber
	Artifacts artifact.Stores
	NoModel   bool          // so a plan with an agent step could not run
	Patience  time.Duration // how long a task waits for a person
}

// Rights says what people may do at this moment.
type Rights interface {
	Role(ctx context.Context, channel record.ChannelID, user record.UserID) (record.Role, error)
	Standing(ctx context.Context, c record.Conversation, user record.UserID) (Standing, error)
}

// Standing is what one person may do in one conversation.
type Standing struct {
	Role      record.Role
	Ceiling   record.Level   // the loosest level that holds
	Workspace tool.Workspace // Dir is empty if it is out of their reach
	Tools     tool.Catalog   // those within their reach
	Problems  []error        // why some tools are off
}

// Pass takes the first of a task's ready calls through the gate, together with those
// that follow it while all are reads, or are items that their plan runs side by side.
func (g *Gate) Pass(ctx context.Context, lease *storage.Lease, t record.Task, ready []record.Call) error {
	standing, err := g.Rights.Standing(ctx, lease.Conversation(), t.Actor)
	if err != nil {
		return err
	}
	var batch []*passage
	for _, call := range ready {
		p := &passage{Gate: g, lease: lease, task: t, call: call, standing: standing}
		if call.Step != nil {
			p.step = *call.Step
		}
		if err := p.decide(ctx); err != nil {
			return err
		}
		shares := p.call.Effect == record.EffectRead && len(batch) < parallelReads || p.step.Together
		if shares || len(batch) == 0 {
			batch = append(batch, p)
		}
		if !shares || p.verdict.Action == policy.Ask {
			break
		}
	}
	var others errgroup.Group
	for _, p := range batch[1:] {
		others.Go(func() error { return p.act(ctx) })
	}
	err = batch[0].act(ctx)
	return cmp.Or(others.Wait(), err)
}

// passage is one call on its way through the gate.
type passage struct {
	*Gate
	lease    *storage.Lease
	task     record.Task
	call     record.Call
	step     record.Occurrence // zero in a turn
	standing Standing

	invalid error // why the call cannot be judged at all
	judgement
}

func (p *passage) act(ctx context.Context) error {
	switch {
	case p.invalid != nil:
		return p.end(ctx, record.Failed, p.invalid.Error())
	case p.verdict.Action != policy.Deny && p.task.Run != nil && p.task.Run.Dry && p.call.Effect != record.EffectRead:
		return p.end(ctx, record.Skipped, "It would run with these arguments.")
	case p.verdict.Action == policy.Run:
		return p.run(ctx)
	case p.verdict.Action == policy.Ask:
		return p.lease.Write(ctx, func(tx *storage.Tx) error {
			return p.wait(tx, record.Checkpoint{
				Kind: record.AskApproval, Text: p.verdict.Reason, TwoPerson: p.verdict.TwoPerson,
				Binding: p.binding, Scripts: p.scripts,
			})
		})
	}
	return p.end(ctx, record.Denied, p.verdict.Reason)
}

func (p *passage) end(ctx context.Context, state record.State, reason string) error {
	p.call.Reason = p.Scrubber.Text(reason)
	return p.lease.Write(ctx, func(tx *storage.Tx) error { return tx.MoveCall(p.task, &p.call, state) })
}

// wait makes the call wait on a new checkpoint.
func (p *passage) wait(tx *storage.Tx, c record.Checkpoint) error {
	p.call.Reason = ""
	if err := tx.MoveCall(p.task, &p.call, record.Waiting); err != nil {
		return err
	}
	return p.ask(tx, p.task, p.call, c)
}

func (g *Gate) ask(tx *storage.Tx, t record.Task, call record.Call, c record.Checkpoint) error {
	c.Task, c.Call, c.Requester, c.Authors = t.ID, call.ID, t.Actor, t.Authors
	c.Expires = tx.Now().Add(g.Patience)
	return tx.AddCheckpoint(&c)
}
