package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxAttempts is how often a read is started before being cut off counts as failing.
const maxAttempts = 3

var errTimeout = errors.New("it ran longer than the step's timeout")

func (p *passage) run(ctx context.Context) error {
	p.call.Attempts++
	own, cancel := context.WithCancel(ctx)
	defer cancel()
	p.running.Store(p.call.ID, cancel)
	defer p.running.Delete(p.call.ID)
	if err := p.end(ctx, record.Running, ""); err != nil {
		return err
	}
	began := time.Now()
	outcome, err := p.invoke(own)
	p.call.Took = time.Since(began)
	if err != nil && own.Err() != nil {
		return ctx.Err() // stopped, which is recorded already; or shut down, which recovery will find
	}
	// What has happened is recorded even while shutting down, unless a stop has been first.
	if err := p.record(context.WithoutCancel(ctx), outcome, err); !errors.Is(err, storage.ErrStale) {
		return err
	}
	return nil
}

func (p *passage) record(ctx context.Context, outcome tool.Outcome, err error) error {
	switch {
	case errors.Is(err, errTimeout) && p.call.Effect == record.EffectRead: // the plan says whether to try again
		return p.end(ctx, record.Failed, fmt.Sprintf("It took longer than %s.", plan.Spell(p.step.Timeout)))
	case errors.Is(err, tool.ErrCutOff):
		return p.lease.Write(ctx, func(tx *storage.Tx) error {
			return p.CutOff(tx, p.task, &p.call, vault.MaskShort(err.Error(), p.values()))
		})
	case err != nil:
		return p.end(ctx, record.Failed, err.Error())
	case outcome.Output != nil:
		return p.finish(ctx, *outcome.Output)
	case outcome.Secret != nil:
		return p.requestSecret(ctx, *outcome.Secret)
	case outcome.Offer != nil:
		return p.offer(ctx, outcome.Offer.Plan)
	case outcome.Spawn != nil:
		return p.lease.Write(ctx, func(tx *storage.Tx) error { return p.spawn(tx, *outcome.Spawn) })
	case outcome.Ask != nil:
		return p.lease.Write(ctx, func(tx *storage.Tx) error {
			return p.wait(tx, record.Checkpoint{Kind: record.AskQuestion, Questions: p.scrubbed(outcome.Ask)})
		})
	}
	return p.end(ctx, record.Failed, "The tool returned nothing.")
}

func (p *passage) invoke(ctx context.Context) (outcome tool.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the tool crashed: %v", tool.ErrCutOff, cause)
		}
	}()
	if p.step.Timeout > 0 {
		var stop func() bool
		ctx, stop = p.limited(ctx)
		defer func() {
			if spent := stop(); spent && err != nil {
				err = fmt.Errorf("%w: %w, %s", tool.ErrCutOff, errTimeout, plan.Spell(p.step.Timeout))
			}
		}()
	}
	call := tool.Call{
		Workspace: p.workspace(p.standing, p.tool, p.call.Args), Answers: p.call.Answers, Catalog: p.Plannable(p.standing),
		Artifacts: p.Artifacts.Of(p.lease.Conversation().Channel), Timeout: p.step.Timeout, Conversation: p.standing.Conversation, Thread: p,
		Offered: p.standing.Tools.Where(func(t *tool.Tool) bool { return p.task.Tools[t.Name] != "" }),
	}
	if len(p.secrets) > 0 {
		call.Private = p.private(p.call.ID)
		defer os.RemoveAll(call.Private)
		err = os.MkdirAll(call.Private, 0o700)
	}
	if err == nil {
		call.Args, err = p.filled(ctx)
	}
	if err != nil {
		return outcome, err
	}
	return p.runTool(ctx, call)
}

// limited ends a context when the step has had its time, and stop reports whether it has.
// A server's tool can ask a person in mid-call, so it gets a clock in place of a deadline.
func (p *passage) limited(ctx context.Context) (_ context.Context, stop func() bool) {
	if p.tool.Server == "" {
		ctx, cancel := context.WithTimeoutCause(ctx, p.step.Timeout, errTimeout)
		return ctx, func() bool { cancel(); return errors.Is(context.Cause(ctx), errTimeout) }
	}
	ctx, cancel := context.WithCancelCause(ctx)
	p.clock = tool.NewClock(p.step.Timeout, func() { cancel(errTimeout) })
	return ctx, func() bool { cancel(nil); return p.clock.Stop() }
}

// Finish scrubs a call's output, and returns the write that ends the call with it.
// The two are apart so that a large output does not hold up other transactions.
func (g *Gate) Finish(in record.ConversationID, t record.Task, call *record.Call, output tool.Output) func(*storage.Tx) error {
	fields := g.Scrubber.JSON(output.Fields)
	stored := record.Output{Fields: fields, Excerpt: g.excerpt(in, fields)}
	glimpse(call, fields)
	state := record.Done
	if call.Reason = g.Scrubber.Text(failure(*call, output)); call.Reason != "" {
		state = record.Failed
	}
	for _, kind := range []artifact.Kind{artifact.Table, artifact.Image} {
		if ref := gjson.GetBytes(fields, string(kind)).Str; artifact.Ref(ref).Kind() == kind {
			call.Artifact = ref
		}
	}
	return func(tx *storage.Tx) (err error) {
		if call.Output, err = tx.AddOutput(stored); err != nil {
			return err
		}
		if call.Tool == record.TodoTool {
			tx.Show(t.TodoCard())
		}
		if artifact.Ref(call.Artifact).Kind() == artifact.Image {
			tx.Show(call.FileCard())
		}
		return tx.MoveCall(t, call, state)
	}
}

// failure says why a call counts as failed. Its step's expect has the last word.
func failure(call record.Call, output tool.Output) string {
	if call.Step == nil || call.Step.Expect == nil {
		return output.Failure
	}
	for _, field := range record.CodeFields() {
		switch code := gjson.GetBytes(output.Fields, field); {
		case code.Type != gjson.Number:
		case slices.Contains(call.Step.Expect, int(code.Int())):
			return ""
		default:
			return fmt.Sprintf("Its %s is %s, and the step expects one of %v.", field, code.Raw, call.Step.Expect)
		}
	}
	return output.Failure
}

// CutOff deals with a running call whose end was not seen. A read is tried again.
// The outcome of anything else is unknown, and a person is asked.
func (g *Gate) CutOff(tx *storage.Tx, t record.Task, call *record.Call, cause string) error {
	call.Reason = g.Scrubber.Text(cause)
	_ = os.RemoveAll(g.private(call.ID)) // a crash leaves it behind
	if err := withdraw(tx, call.ID); err != nil {
		return err
	}
	if call.Effect == record.EffectRead {
		if call.Attempts < maxAttempts {
			return tx.MoveCall(t, call, record.Ready)
		}
		return tx.MoveCall(t, call, record.Failed)
	}
	if err := tx.MoveCall(t, call, record.Unknown); err != nil {
		return err
	}
	return g.ask(tx, t, *call, record.Checkpoint{Kind: record.AskUnknown, Text: call.Reason})
}

// spawn starts a subagent with its parent's actor, mode and level, and its tools but for those that spawn or steer.
func (p *passage) spawn(tx *storage.Tx, subtask tool.Subtask) error {
	if err := tx.MoveCall(p.task, &p.call, record.Waiting); err != nil {
		return err
	}
	child := record.Task{
		Kind: record.Turn, Actor: p.task.Actor, Authors: p.task.Authors, Planned: p.task.Planned, ReadOnly: p.task.ReadOnly, Root: p.task.Root, Parent: p.call.ID,
		Mode: p.task.Mode, Level: p.task.Level, Model: p.task.Model, Tools: maps.Clone(p.task.Tools),
	}
	for _, t := range p.standing.Tools {
		if t.Name == p.call.Tool || t.Modes != nil && t.Name != tool.Search {
			delete(child.Tools, t.Name)
		}
	}
	instruction, _ := p.Brief(tx.Conversation(), subtask.Instruction, p.task.Skills)
	if err := tx.AddTask(&child); err != nil {
		return err
	}
	return tx.Say(child.Scope(), record.Message{Text: instruction})
}

// offer shows the plan that a tool has returned, and tells the model so.
func (p *passage) offer(ctx context.Context, normal []byte) error {
	submitted, err := plan.Load(normal)
	if err != nil {
		return p.end(ctx, record.Failed, err.Error())
	}
	proposal, err := p.Review(p.standing, submitted, nil, record.Manner{})
	if err != nil {
		return p.end(ctx, record.Failed, err.Error())
	}
	shown, err := tool.Result(map[string]string{
		"text": "The plan is shown with its steps and an Execute plan button. Nothing has run. Reply with a brief summary.",
	})
	if err != nil {
		return err
	}
	finish := p.Finish(p.standing.Conversation, p.task, &p.call, *shown.Output)
	return p.lease.Write(ctx, func(tx *storage.Tx) error {
		if err := finish(tx); err != nil {
			return err
		}
		_, err := proposal.Offer(tx, p.task.Actor)
		return err
	})
}
