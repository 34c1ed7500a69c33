package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// runID names a run and the signature that allowed it.
type runID struct {
	Task      record.TaskID       `json:"task"`
	Signature record.CheckpointID `json:"signature"`
}

// has reports whether an entry belongs in the run's bundle. Other runs under the same signature do not.
func (r runID) has(e record.Entry) bool {
	return e.Task == r.Task || e.Root == r.Task || e.Checkpoint == r.Signature && e.Kind != record.EntryTask
}

// WriteRunBundle writes a run's plan, with the entries of its signature and of the run so far.
func (l *Log) WriteRunBundle(ctx context.Context, w io.Writer, conversation record.Conversation, run record.Task) error {
	if run.Signature == "" {
		return errors.New("only the run of a signed plan has a bundle")
	}
	head, err := l.Seal(ctx)
	if err != nil {
		return err
	}
	id := runID{run.ID, run.Signature}
	spans, err := l.spansOf(ctx, head, string(id.Signature), string(id.Task))
	if err != nil {
		return err
	}
	// A first pass finds the plan, and makes sure that the story is whole before any of it is written.
	story := newRun(id)
	for _, span := range spans {
		if _, err := l.walkSigned(ctx, head, span, func(_ storage.AuditRow, e record.Entry) error {
			story.add(e)
			return nil
		}); err != nil {
			return err
		}
	}
	if story.Plan == "" || story.State == "" || story.State.Open() && !run.State.Open() {
		return fmt.Errorf("the audit log lacks entries of run %s; check it with `reprise audit verify`", run.ID)
	}
	plan, err := l.store.Plan(ctx, conversation.Channel, story.Plan)
	if errors.Is(err, storage.ErrNotFound) { // it was signed in another channel
		plan, err = l.store.Plan(ctx, story.Signature.Channel, story.Plan)
	}
	if err != nil {
		return fmt.Errorf("read plan %s: %w", story.Plan.Short(), err)
	}
	return l.writeBundle(ctx, w, head, header{Run: &id, Plan: string(plan.Normal)}, id.has, spans...)
}

// spansOf returns two spans, in order and apart, that hold the signed entries of two subjects.
func (l *Log) spansOf(ctx context.Context, head Head, a, b string) ([]storage.AuditSpan, error) {
	first, errA := l.store.AuditSpanOf(ctx, a)
	second, errB := l.store.AuditSpanOf(ctx, b)
	if second.From < first.From {
		first, second = second, first
	}
	signed := func(position int64) int64 { return max(0, min(position, head.Size)) }
	return []storage.AuditSpan{
		{From: signed(first.From), To: signed(first.To)},
		{From: signed(max(second.From, first.To)), To: signed(max(second.To, first.To))},
	}, errors.Join(errA, errB)
}

// Run is what the entries say of a run.
type Run struct {
	ID        record.TaskID
	Name      string // the plan's
	Plan      record.Digest
	Inputs    json.RawMessage
	Signature record.Entry // the last of the signature; its To is done if By signed
	Actor     record.UserID
	State     record.State
	Reason    string
	Calls     []Call

	id    runID
	index map[record.CallID]int
}

// Call is the latest entry of a call.
type Call struct {
	record.Entry
	Subagent bool
}

func newRun(id runID) *Run { return &Run{ID: id.Task, id: id, index: map[record.CallID]int{}} }

func (r *Run) add(e record.Entry) {
	switch {
	case !r.id.has(e):
	case e.Kind == record.EntryCheckpoint && e.Checkpoint == r.id.Signature:
		if r.Signature = e; e.From == "" {
			r.Plan, r.Inputs = e.Plan, e.Args
		}
	case e.Kind == record.EntryTask && e.Task == r.ID:
		r.Actor, r.State, r.Reason = e.Actor, e.To, e.Reason
	case e.Kind == record.EntryCall:
		i, seen := r.index[e.Call]
		if !seen {
			i = len(r.Calls)
			r.index[e.Call], r.Calls = i, append(r.Calls, Call{})
		}
		e.Step, e.Args = cmp.Or(e.Step, r.Calls[i].Step), nil
		r.Calls[i] = Call{e, e.Task != r.ID}
	}
}

// settle checks that a plan is the one that was signed.
func (r *Run) settle(normal string) error {
	if digest := record.DigestOf([]byte(normal)); digest != r.Plan {
		return fmt.Errorf("the plan's digest is %s, but the one signed is %s", digest.Short(), r.Plan.Short())
	}
	var plan struct{ Name string }
	err := json.Unmarshal([]byte(normal), &plan)
	r.Name = plan.Name
	return err
}
