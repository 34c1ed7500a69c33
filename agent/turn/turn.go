// Package turn drives a task with a model.
package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/prompt"
	"github.com/reprise/reprise/agent/skills"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// NoModel says how to configure a model.
const NoModel = "No model is configured. Set REPRISE_MODEL and OPENAI_API_KEY (and OPENAI_BASE_URL for a provider other than OpenAI), " +
	"then start Reprise again. Plans run without one: !run FILE"

// Turns holds what all turns share.
type Turns struct {
	Models  Models
	Gate    *gate.Gate
	Skills  *skills.Library
	Rounds  int // of tool calls, in one turn
	Calls   int // in one turn, subagents included
	Budgets Budgets
}

// Driver returns the driver of one turn.
func (ts *Turns) Driver(scene task.Scene) task.Driver { return &driver{Turns: ts, Scene: scene} }

type driver struct {
	*Turns
	task.Scene
	history prompt.Loader
}

func (d *driver) Next(ctx context.Context, t record.Task, calls []record.Call) (task.Move, error) {
	chosen := d.Models.Pick(t.Model)
	if chosen == nil {
		return failure(NoModel), nil
	}
	if deniedRounds(calls) >= maxDenials {
		return failure(fmt.Sprintf("The turn ended after %d denials in a row. Say how to go on.", maxDenials)), nil
	}
	if spent, err := d.overBudget(ctx, t); spent != "" || err != nil {
		return failure(spent), err
	}
	standing, err := d.Gate.StandingFor(ctx, d.Lease.Conversation(), t.Actor, slices.Collect(maps.Keys(t.Tools)))
	if err != nil {
		return task.Move{}, err
	}
	if standing.Role < record.Member && t.Round == 1 { // it was queued; later on, the gate refuses its calls
		return failure("The person who asked is not a member here any more."), nil
	}
	request, transcript, err := d.request(ctx, t, calls, standing)
	if err != nil {
		return task.Move{}, err
	}
	if surplus := transcript.Surplus(chosen.room(request)); len(surplus) > 0 && !t.Aside {
		return d.compact(ctx, t, chosen, surplus, chosen.room(request)/2)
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

	answer, err := d.complete(ctx, t, chosen, request)
	switch {
	case ctx.Err() != nil:
		return task.Move{Usage: answer.usage}, ctx.Err()
	case isKind(err, model.KindOverflow) && !t.Aside: // the context is smaller than the config says
		if surplus := transcript.Surplus(transcript.Size() / 2); len(surplus) > 0 {
			return d.compact(ctx, t, chosen, surplus, transcript.Size()/3)
		}
		fallthrough
	case err != nil:
		return d.failed(err), nil
	}
	if answer.blind && transcript.HasImagesSince(t.Since) {
		answer.caveat = strings.TrimSpace(answer.caveat + " This model cannot see images.")
	}
	return d.moveOf(t, calls, answer, limit), nil
}

func (d *driver) moveOf(t record.Task, calls []record.Call, a answer, limit string) task.Move {
	move := task.Move{Usage: a.usage, Message: &record.Message{Task: t.ID, Round: t.Round, Text: a.Text, Reasoning: a.Reasoning}}
	switch {
	case limit != "":
		move.End, move.Reason, move.Offer = record.Done, limit, record.AskMore
	case len(a.Calls) > 0:
		move.Calls, move.Budget, move.Message.Calls = toCalls(a.Calls), d.Calls, true
	case strings.TrimSpace(a.Text) == "" && len(calls) == 0:
		move = failure("The model sent an empty reply. Ask again.")
		move.Usage = a.usage
	default:
		move.End, move.Reason = record.Done, a.caveat
		if t.Mode == record.ModeChat && slices.ContainsFunc(calls, wantsChange) {
			move.Offer = record.AskMode
		}
	}
	if t.Scope() != "" {
		move.Offer = "" // it answers to its parent, or is only being compared
	}
	return move
}

// compact puts a summary in place of the start of a transcript. If the model gives none, what code keeps has to do.
func (d *driver) compact(ctx context.Context, t record.Task, chosen *Named, surplus prompt.Transcript, room int) (task.Move, error) {
	kept, err := surplus.Keep(ctx, d.Lease.Reader, d.Lease.Conversation().ID, t)
	if err != nil {
		return task.Move{}, err
	}
	a, err := d.Models.ask(ctx, chosen, surplus.SummaryRequest(max(room, minRoom)), nil)
	if err != nil && !isKind(err, model.KindOverflow) { // a passing fault must not cost the thread its memory
		return d.failed(err), ctx.Err()
	}
	return task.Move{Usage: a.usage, Message: &record.Message{Text: cmp.Or(a.Text, "(They were too long to sum up.)"), Summary: kept}}, nil
}

// failed is the move after a model's error.
func (d *driver) failed(err error) task.Move {
	move := failure(d.Gate.Scrubber.Text(err.Error()))
	if fault, ok := errors.AsType[*model.Error](err); ok {
		move.Outage = d.Gate.Scrubber.Text(fault.Outage)
	}
	return move
}

// failure ends a turn with a note, or the next one would take its request for one that is still open.
func failure(reason string) task.Move {
	return task.Move{End: record.Failed, Reason: reason, Message: &record.Message{Text: "That turn failed. Act on its request only if asked again."}}
}

func (d *driver) request(ctx context.Context, t record.Task, calls []record.Call, standing gate.Standing) (model.Request, prompt.Transcript, error) {
	conversation := d.Lease.Conversation()
	offered := standing.Tools.Where(func(candidate *tool.Tool) bool { return t.Tools[candidate.Name] == candidate.Digest() })
	offered, plannable := shown(offered, d.Gate.Plannable(standing), t.Mode, calls)
	system := prompt.System(t.Mode, offered, plannable)
	if offered.Find("skill_read") != nil {
		system += prompt.Skills(d.Selected(conversation))
	}
	if t.Parent != "" {
		system += prompt.Subagent
	}
	images := d.Gate.Artifacts.Of(conversation.Channel)
	transcript, err := d.history.Load(ctx, d.Lease.Reader, conversation, t, calls)
	return model.Request{System: system, Messages: transcript.Messages(images), Tools: prompt.Tools(t.Mode, offered)}, transcript, err
}

// complete asks the model, and asks again without what it turns out not to take.
func (d *driver) complete(ctx context.Context, t record.Task, chosen *Named, request model.Request) (answer, error) {
	var stream func(string)
	if t.Parent == "" {
		stream = func(text string) { d.Stream(t, text) }
	}
	var caveat string
	if len(request.Tools) == 0 {
		caveat = "No tools are available to you here, so nothing was looked up."
	}
	a, err := d.Models.ask(ctx, chosen, request, stream)
	if isKind(err, model.KindNoTools) && t.Mode == record.ModeChat {
		caveat = "This model cannot call tools, so nothing was looked up. Plan and Execute modes need one that can."
		request.System, request.Tools = prompt.System(t.Mode, nil, nil), nil
		a, err = d.Models.ask(ctx, chosen, request, stream)
	}
	if a.Truncated {
		caveat = "The answer stops at the model's length limit."
	}
	a.caveat = strings.TrimSpace(a.caveat + " " + caveat)
	return a, err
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
