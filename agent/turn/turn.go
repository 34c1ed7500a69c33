// Package turn drives a task with a model.
package turn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/prompt"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// NoModel says how to configure a model.
const NoModel = "No model is configured. Set REPRISE_MODEL and OPENAI_API_KEY (and OPENAI_BASE_URL for a provider other than OpenAI), " +
	"then start Reprise again. Plans run without one: !run FILE"

// Model completes one round.
type Model interface {
	Complete(ctx context.Context, request model.Request, onText func(soFar string)) (model.Reply, error)
}

// Turns holds what all turns share.
type Turns struct {
	Model  Model // nil if none is configured
	Gate   *gate.Gate
	Rounds int // of tool calls, in one turn
	Calls  int // in one turn, subagents included
}

// Driver returns the driver of one turn.
func (ts *Turns) Driver(scene task.Scene) task.Driver { return driver{ts, scene} }

type driver struct {
	*Turns
	task.Scene
}

func (d driver) Next(ctx context.Context, t record.Task, calls []record.Call) (task.Move, error) {
	if d.Model == nil {
		return failure(NoModel), nil
	}
	if deniedRounds(calls) >= maxDenials {
		return failure(fmt.Sprintf("The turn ended after %d denials in a row. Say how to go on.", maxDenials)), nil
	}
	request, err := d.request(ctx, t, calls)
	if err != nil {
		return task.Move{}, err
	}
	limit, err := d.limitReached(ctx, t)
	if err != nil {
		return task.Move{}, err
	}
	if limit != "" {
		request.NoCalls = true
		request.Messages = append(request.Messages, prompt.Heard(record.Message{
			Text: limit + " Call no more tools. Sum up what is done and what is left.",
		}))
	}

	reply, caveat, err := d.complete(ctx, t, request)
	switch {
	case ctx.Err() != nil:
		return task.Move{}, ctx.Err()
	case err != nil:
		return failure(d.Gate.Scrubber.Text(err.Error())), nil
	}

	move := task.Move{Message: &record.Message{Task: t.ID, Round: t.Round, Text: reply.Text, Reasoning: reply.Reasoning}}
	switch {
	case limit != "":
		move.End, move.Reason, move.Offer = record.Done, limit, record.AskMore
	case len(reply.Calls) > 0:
		move.Calls, move.Budget = toCalls(reply.Calls), d.Calls
	case strings.TrimSpace(reply.Text) == "" && len(calls) == 0:
		return failure("The model sent an empty reply. Ask again."), nil
	default:
		move.End, move.Reason = record.Done, caveat
		if t.Mode == record.ModeChat && slices.ContainsFunc(calls, wantsChange) {
			move.Offer = record.AskMode
		}
	}
	if t.Parent != "" {
		move.Offer = "" // a subagent answers to its parent, not to people
	}
	return move, nil
}

// failure ends a turn with a note, or the next one would take its request for one that is still open.
func failure(reason string) task.Move {
	return task.Move{End: record.Failed, Reason: reason, Message: &record.Message{Text: "That turn failed. Act on its request only if asked again."}}
}

func (d driver) request(ctx context.Context, t record.Task, calls []record.Call) (model.Request, error) {
	conversation := d.Lease.Conversation()
	standing, err := d.Gate.Rights.Standing(ctx, conversation, t.Actor)
	if err != nil {
		return model.Request{}, err
	}
	offered := standing.Tools.Where(func(candidate *tool.Tool) bool { return t.Tools[candidate.Name] == candidate.Digest() })
	offered, plannable := shown(offered, d.Gate.Plannable(standing), t.Mode, calls)
	history, err := prompt.History(ctx, d.Lease.Reader, conversation, t, calls)
	return model.Request{
		System:   prompt.System(t.Mode, offered, plannable),
		Messages: history,
		Tools:    prompt.Tools(offered),
	}, err
}

// complete asks the model, and returns any caveat that the reader should have with its reply.
func (d driver) complete(ctx context.Context, t record.Task, request model.Request) (reply model.Reply, caveat string, err error) {
	var stream func(string)
	if t.Parent == "" {
		stream = func(text string) { d.Stream(t, text) }
	}
	if len(request.Tools) == 0 {
		caveat = "No tools are available to you here, so nothing was looked up."
	}
	reply, err = d.Model.Complete(ctx, request, stream)

	if failed, ok := errors.AsType[*model.Error](err); ok && failed.Kind == model.KindNoTools && t.Mode == record.ModeChat {
		caveat = "This model cannot call tools, so nothing was looked up. Plan and Execute modes need one that can."
		request.System, request.Tools = prompt.System(t.Mode, nil, nil), nil
		reply, err = d.Model.Complete(ctx, request, stream)
	}
	if reply.Truncated {
		caveat = "The answer stops at the model's length limit."
	}
	return reply, caveat, err
}

func toCalls(requested []model.Call) []record.Call {
	calls := make([]record.Call, len(requested))
	for i, c := range requested {
		args := json.RawMessage(c.Args)
		if !json.Valid(args) {
			args, _ = json.Marshal(c.Args) // kept as a string, which the gate refuses with the reason
		}
		calls[i] = record.Call{Label: c.ID, Tool: record.ToolName(c.Name), Args: args}
	}
	return calls
}
