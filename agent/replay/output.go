package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxRows is the size of the largest stored table whose rows an expression can read, in bytes.
const maxRows = 16 << 20

// room is a buffer that refuses to grow past what is left of [plan.MaxRead]. As JSON, each row
// repeats the names of the columns, so a small table can be vast.
type room struct {
	bytes.Buffer
	left int
}

func (r *room) Write(p []byte) (int, error) {
	if r.Len()+len(p) > r.left {
		return 0, plan.ErrLarge
	}
	return r.Buffer.Write(p)
}

// errDry stands for a result that a dry run does not have.
var errDry = errors.New("a dry run leaves it out")

// passingError is a failure to read, which says nothing about the plan.
type passingError struct{ error }

// Output is what a step gave, with each table as a list of row objects; nil if it gave nothing.
func (p *Progress) Output(ctx context.Context, step int) (json.RawMessage, error) {
	return p.gather(step, func(call record.Call) (json.RawMessage, error) {
		return p.fields(ctx, call, math.MaxInt64, math.MaxInt)
	})
}

// gather is the output of a step's one call, or those of its items.
func (p *Progress) gather(step int, output func(record.Call) (json.RawMessage, error)) (_ json.RawMessage, err error) {
	calls := p.Steps[step]
	switch {
	case len(calls) == 0:
		return nil, nil
	case p.Plan.Steps[step].Item == "":
		return output(calls[0])
	case calls[0].Step != nil && calls[0].Step.Items == 0:
		calls = nil
	}
	items := make([]json.RawMessage, len(calls))
	for i, call := range calls {
		if items[i], err = output(call); err != nil {
			return nil, err
		}
	}
	return json.Marshal(map[string][]json.RawMessage{"items": items})
}

// fields is a call's output. Unless limit is zero, its table is written out, and may be that
// large as stored, and take up to left bytes as JSON.
func (p *Progress) fields(ctx context.Context, call record.Call, limit int64, left int) (json.RawMessage, error) {
	if call.Output == "" {
		return nil, nil
	}
	fields, err := p.Rows.Output(ctx, call.Output)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, fmt.Errorf("the output of step %s was removed under the retention policy; run the plan afresh", call.Label)
	} else if err != nil {
		return nil, &passingError{fmt.Errorf("read the output of step %s: %w", call.Label, err)}
	}
	ref := artifact.Ref(call.Artifact)
	if limit == 0 || ref.Kind() != artifact.Table {
		return fields, nil
	}
	file, err := p.Artifacts.Open(ref)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("the table of %s is over %d MiB, too large for an expression; pass it whole to table_summary, or narrow the query", call.Label, limit>>20)
	}
	rows := room{left: left}
	if err := table.WriteJSON(&rows, file); err != nil {
		return nil, fmt.Errorf("read the table of %s: %w", call.Label, err)
	}
	return sjson.SetRawBytes(fields, string(artifact.Table), bytes.TrimSpace(rows.Bytes()))
}

// withStatus adds ok and error to an output that has no such fields of its own.
func withStatus(fields json.RawMessage, call record.Call) (_ json.RawMessage, err error) {
	if leftOut(call) {
		return nil, fmt.Errorf("it needs the result of %s, and %w", call.Label, errDry)
	}
	var problem string
	switch call.State {
	case record.Done:
	case "":
		problem = "not run"
	default:
		problem = fault(call)
	}
	if fields == nil {
		fields = []byte("{}")
	}
	if !gjson.GetBytes(fields, "ok").Exists() {
		fields, err = sjson.SetBytes(fields, "ok", problem == "")
	}
	if err == nil && !gjson.GetBytes(fields, "error").Exists() {
		fields, err = sjson.SetBytes(fields, "error", problem)
	}
	return fields, err
}

// source gives expressions their values. While polled has an id, it stands for its step.
func (p *Progress) source(ctx context.Context, polled *record.Call) plan.Source {
	return func(name string, rows bool) (json.RawMessage, error) {
		var limit int64
		if rows {
			limit = maxRows
		}
		left := plan.MaxRead
		output := func(call record.Call) (json.RawMessage, error) {
			fields, err := p.fields(ctx, call, limit, left)
			if err != nil {
				return nil, err
			}
			if left -= len(fields); left < 0 {
				return nil, fmt.Errorf("the output of %s is too large: %w", call.Label, plan.ErrLarge)
			}
			return withStatus(fields, call)
		}
		switch run := p.Run.Run; name {
		case polled.Label:
			return output(*polled)
		case plan.RunName:
			return json.Marshal(map[string]*string{"id": new(string(p.id)), "scheduled_at": stamp(run.Scheduled), "last_success_at": stamp(run.LastSuccess)})
		case plan.FailureName:
			step, cause := p.Failure()
			return json.Marshal(map[string]string{"step": string(step), "error": cause})
		}
		step := slices.IndexFunc(p.Plan.Steps, func(s plan.Step) bool { return string(s.ID) == name })
		fields, err := p.gather(step, output)
		if err != nil {
			return nil, err
		}
		return withStatus(fields, p.Steps[step].Telling())
	}
}

func stamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339))
}
