// Package gate is the one way to run a tool, and the one way to ask a person.
//
// [Gate.Pass] takes each call through the same steps, whatever made it: validate,
// decide, ask, record, run, scrub, record. "Running" is committed before the tool
// starts, so a call that is cut off is found afterwards and never silently repeated.
package gate

import (
	"cmp"
	"context"
	"slices"
	"sync"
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
	Rights   Rights
	Rules    policy.Rules
	Scrubber vault.Scrubber
	Vault    *vault.Vault
	Private  string // the folder for secrets' files
	Threads  string // the folder for conversations' own files
	Runs     string // the folder for scheduled runs' own folders
	// Brief adds to a subagent's instruction the skills that it names, and the given ones.
	Brief func(c record.Conversation, instruction string, skills []string) (string, []string)
	// Await, if not nil, returns once the servers of the named tools have started, or failed to.
	Await     func(ctx context.Context, names []record.ToolName)
	Artifacts artifact.Stores
	NoModel   bool          // so a plan with an agent step could not run
	Patience  time.Duration // how long a task waits for a person

	running sync.Map // from each call's id to its context.CancelFunc
}

// Rights says what people may do at this moment.
type Rights interface {
	Role(ctx context.Context, channel record.ChannelID, user record.UserID) (record.Role, error)
	Standing(ctx context.Context, c record.Conversation, user record.UserID) (Standing, error)
	// Whom finds the member that an id or a name means. It is empty if there is not just one.
	Whom(ctx context.Context, c record.Conversation, name string) (record.UserID, error)
	// Aliases lists the given ids with every other id of the same people.
	Aliases(users ...record.UserID) []record.UserID
	// ApprovalsChannel is where a channel's requests for approval are copied, if anywhere.
	ApprovalsChannel(channel record.ChannelID) record.ChannelID
}

// Standing is what one person may do in one conversation.
type Standing struct {
	Role         record.Role
	Conversation record.ConversationID
	Ceiling      record.Level   // the loosest level that holds
	Workspace    tool.Workspace // Dir is empty if it is out of their reach
	Tools        tool.Catalog   // those within their reach
	// Covers reports whether what is configured for the named channels is within their reach.
	Covers    func(named []record.ChannelID) bool
	Selection record.Selection
	Problems  []error // why some tools are off

	folder string // its run's own, for a call of a scheduled run
}

// StandingFor is a person's standing for stored work that needs the named tools.
// After a restart, their servers may take longer to start than that work does to resume.
func (g *Gate) StandingFor(ctx context.Context, c record.Conversation, user record.UserID, needed []record.ToolName) (Standing, error) {
	if g.Await != nil {
		if g.Await(ctx, needed); ctx.Err() != nil {
			return Standing{}, ctx.Err()
		}
	}
	return g.Rights.Standing(ctx, c, user)
}

// Offered returns the tools that a turn in the given mode is offered.
func (g *Gate) Offered(s Standing, mode record.Mode) tool.Catalog {
	return g.Rules.Offered(mode, s.Tools, s.Selection)
}

// Plannable returns the tools that a plan can name.
func (g *Gate) Plannable(s Standing) tool.Catalog { return g.Rules.Plannable(s.Tools, s.Selection) }

// Interrupt ends a running call whose stop has been recorded. Its task goes on.
func (g *Gate) Interrupt(call record.CallID) {
	if cancel, ok := g.running.Load(call); ok {
		cancel.(context.CancelFunc)()
	}
}

// Scene is where a call runs.
type Scene struct {
	Lease *storage.Lease
	// Progress shows the latest output of a running call.
	Progress func(t record.Task, call record.CallID, text string)
}

// Pass takes the first of a task's ready calls through the gate, together with those
// that follow it while all are reads, or are items that their plan runs side by side.
func (g *Gate) Pass(ctx context.Context, scene Scene, t record.Task, ready []record.Call) error {
	lease := scene.Lease
	needed := make([]record.ToolName, len(ready))
	for i, call := range ready {
		needed[i] = call.Tool
	}
	standing, err := g.StandingFor(ctx, lease.Conversation(), t.Actor, needed)
	if err != nil {
		return err
	}
	if standing.folder, err = g.runFolder(ctx, lease.Reader, t); err != nil {
		return err
	}
	var batch []*passage
	for _, call := range ready {
		p := &passage{Gate: g, lease: lease, show: scene.Progress, task: t, call: call, standing: standing}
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
	show     func(record.Task, record.CallID, string)
	task     record.Task
	call     record.Call
	step     record.Occurrence // zero in a turn
	standing Standing
	clock    *tool.Clock // see limited

	invalid error // why the call cannot be judged at all
	judgement
	grant   *record.Grant  // what could be remembered
	secrets []vault.Secret // those that it names
	owner   *vault.Secret  // one whose owner has yet to release it
}

func (p *passage) act(ctx context.Context) error {
	switch {
	case p.invalid != nil:
		return p.end(ctx, record.Failed, p.invalid.Error())
	case p.verdict.Action != policy.Deny && p.task.Run != nil && p.task.Run.Dry && p.call.Effect != record.EffectRead:
		return p.end(ctx, record.Skipped, "It would run with these arguments.")
	case p.verdict.Action == policy.Run && p.owner != nil:
		return p.lease.Write(ctx, func(tx *storage.Tx) error {
			return p.wait(tx, record.Checkpoint{
				Kind: record.AskApproval, Asked: p.owner.Owner, OrAdmin: p.owner.Shared(), Binding: p.binding, Scripts: p.scripts,
				Text: "It could reveal the secret " + p.owner.Label + ", so that takes its owner's approval.",
			})
		})
	case p.verdict.Action == policy.Run:
		return p.run(ctx)
	case p.verdict.Action == policy.Ask:
		return p.lease.Write(ctx, func(tx *storage.Tx) error {
			return p.wait(tx, record.Checkpoint{
				Kind: record.AskApproval, Text: p.verdict.Reason, TwoPerson: p.verdict.TwoPerson,
				Binding: p.binding, Scripts: p.scripts, Target: p.Scrubber.Text(p.access.Target), Grant: p.grant,
			})
		})
	}
	return p.end(ctx, record.Denied, p.verdict.Reason)
}

func (p *passage) end(ctx context.Context, state record.State, reason string) error {
	p.call.Reason = vault.MaskShort(p.Scrubber.Text(reason), p.values())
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
	c.Task, c.Call, c.Requester, c.Authors = t.ID, call.ID, t.Actor, g.Rights.Aliases(append(slices.Clip(t.Authors), t.Actor)...)
	return g.Open(tx, &c)
}

// Open stores a checkpoint that expires, after one reminder.
func (g *Gate) Open(tx *storage.Tx, c *record.Checkpoint) error {
	c.Expires, c.Reminder = tx.Now().Add(g.Patience), tx.Now().Add(g.Patience*3/4)
	if c.Kind == record.AskApproval && !c.Releases() {
		c.Copy = g.Rights.ApprovalsChannel(tx.Conversation().Channel)
	}
	return tx.AddCheckpoint(c)
}
