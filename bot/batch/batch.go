// Package batch replays one plan from start to end, for a command line.
//
// It is a client of the bot like any other: it sends the same commands as a
// person would, so it can do nothing that the gate would not let them.
package batch

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Job is one replay, in a conversation of its own.
type Job struct {
	Inbox   *inbox.Inbox
	Settled func(context.Context) error
	Thread  chat.Thread
	User    record.UserID
	Outputs bool // the result is to hold them
	Report  bool // the run's page and bundle are to be sent
	// Confirm asks for a signature or an approval. An error is a refusal, and says why.
	Confirm func(context.Context) error
}

// Status is how a replay or a step ended: a [record.State] or one of these.
type Status string

// The statuses that are not states.
const (
	Invalid Status = "invalid" // the plan or its inputs
	Refused Status = "refused" // a signature or an approval
	NotRun  Status = "not_run" // a step
)

// Result is what `reprise run --json` prints.
type Result struct {
	Status Status      `json:"status"`
	Error  string      `json:"error,omitempty"`
	Run    record.Code `json:"-"`
	Steps  []Step      `json:"steps"`
}

// Step is what became of one step.
type Step struct {
	ID     plan.StepID     `json:"id"`
	Status Status          `json:"status"`
	Output json.RawMessage `json:"output"`
	Error  string          `json:"error,omitempty"`
}

// Run replays the plan. When ctx ends it stops the run, and still returns the result.
func (j Job) Run(ctx context.Context, p inbox.Plan) (Result, error) {
	lasting := context.WithoutCancel(ctx)
	if err := j.Inbox.Submit(lasting, j.event("run", ""), p); err != nil {
		return Result{}, err
	}
	c, err := j.Inbox.Store.ConversationAt(lasting, j.Thread.Channel, j.Thread.Root)
	if err != nil {
		return Result{}, err
	}
	refusal, err := j.attend(ctx, c.ID)
	if ctx.Err() != nil {
		err = errors.Join(j.send(lasting, "stop", ""), j.Settled(lasting))
	}
	if err != nil {
		return Result{}, err
	}
	result, err := j.result(lasting, c)
	result.Error = cmp.Or(refusal, result.Error)
	if err == nil && j.Report && result.Run != "" {
		err = errors.Join(j.send(lasting, "report", string(result.Run)), j.Settled(lasting))
	}
	return result, err
}

// attend decides each checkpoint as it comes, and returns why it refused one, if it did.
func (j Job) attend(ctx context.Context, id record.ConversationID) (refusal string, err error) {
	var decided record.CheckpointID
	for {
		if err := j.Settled(ctx); err != nil {
			return "", err
		}
		open, err := j.Inbox.Store.OpenCheckpoints(ctx, id)
		if err != nil || len(open) == 0 {
			return refusal, err
		}
		c, verb := open[0], "deny"
		switch {
		case c.ID == decided:
			return "The decision was not accepted.", nil
		case c.Kind == record.AskUnknown: // going on takes a person who has looked
		case c.Kind == record.AskQuestion, c.Kind == record.AskSecret:
			refusal = "A step asks a question, which can be answered only in chat."
		case c.TwoPerson:
			refusal = "The config asks for a second person's approval. Run the plan in chat, where someone else can give it."
		default:
			if err := j.Confirm(ctx); err != nil {
				refusal = err.Error()
			} else {
				verb = "approve"
			}
		}
		decided = c.ID
		if err := j.send(ctx, verb, string(c.Code)+" "+refusal); err != nil {
			return "", err
		}
	}
}

func (j Job) send(ctx context.Context, command, text string) error {
	return j.Inbox.Commit(ctx, chat.Batch{Events: []chat.Event{j.event(command, text)}})
}

func (j Job) event(command, text string) chat.Event {
	return chat.Event{
		Key: rand.Text(), Channel: j.Thread.Channel, Thread: j.Thread.Root, Direct: true, Author: j.User,
		Invocation: &chat.Invocation{Command: command, Text: text},
	}
}

func (j Job) result(ctx context.Context, c record.Conversation) (Result, error) {
	rows, result := j.Inbox.Store.Reader, Result{Status: Invalid, Steps: []Step{}}
	offers, err := rows.Offers(ctx, c.ID)
	if err != nil || len(offers) == 0 {
		notices, unread := rows.Notices(ctx, c.ID)
		for _, notice := range notices {
			result.Error = strings.TrimSpace(result.Error + "\n" + cmp.Or(notice.Detail, notice.Markdown))
		}
		return result, errors.Join(err, unread)
	}
	records := replay.Records{Rows: rows, Channel: c.Channel, Artifacts: j.Inbox.Commands.Gate.Artifacts.Of(c.Channel)}
	run, err := rows.RunByCode(ctx, c.Channel, offers[0].Code)
	if errors.Is(err, storage.ErrNotFound) {
		run = record.Task{State: record.Denied, Signature: offers[0].ID, Run: &record.Replay{}}
	} else if err != nil {
		return result, err
	}
	p, err := records.Progress(ctx, run)
	if err != nil {
		return result, err
	}

	result.Status, result.Error, result.Run = Status(run.State), run.Reason, run.Run.Code
	denied, changed := run.State == record.Denied, false
	for i, items := range p.Steps {
		if i >= p.Plan.Main && len(items) == 0 {
			continue
		}
		call := items.Telling()
		step := Step{ID: p.Plan.Steps[i].ID, Status: cmp.Or(Status(call.State), NotRun), Error: call.Reason}
		if j.Outputs {
			if step.Output, err = p.Output(ctx, i); err != nil {
				return result, err
			}
		}
		result.Steps, denied = append(result.Steps, step), denied || call.State == record.Denied
		changed = changed || slices.ContainsFunc(items, func(c record.Call) bool {
			return c.Attempts > 0 && (c.Effect != record.EffectRead || c.Tool == plan.Delegate)
		})
	}
	if denied && !changed { // a caller may take "refused" to mean that it is safe to try again
		result.Status = Refused
	}
	return result, nil
}
