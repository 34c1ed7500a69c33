// Package replay drives a task with a signed plan, and no model.
//
// Every try of every item of a step is one call, checks, waits and skips included.
// So a run's calls alone say where it stands, and it can go on from them after a restart.
package replay

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Drivers returns what makes the driver of each run.
func Drivers(artifacts artifact.Stores) func(task.Scene) task.Driver {
	return func(scene task.Scene) task.Driver {
		channel := scene.Lease.Conversation().Channel
		return &driver{records: Records{scene.Lease.Reader, channel, artifacts.Of(channel)}}
	}
}

type driver struct {
	records Records
	*Progress
	seen int      // calls
	step *stepper // the one in hand
}

func (d *driver) Next(ctx context.Context, t record.Task, calls []record.Call) (move task.Move, err error) {
	if d.Progress == nil {
		if d.Progress, err = d.records.inherited(ctx, t); errors.Is(err, storage.ErrAltered) {
			return ending(t, record.Failed, "The stored plan no longer matches what was signed."), nil
		} else if err != nil {
			return move, err
		}
	}
	d.add(calls[d.seen:])
	d.seen = len(calls)

	at := max(d.Last, 0)
	if t.Run.Rollback {
		at = max(at, d.Plan.Main)
	}
	for {
		if d.step == nil || d.step.index != at {
			d.step = d.newStepper(ctx, at)
		}
		calls, failed, err := d.step.next()
		switch {
		case err != nil || len(calls) > 0:
			return task.Move{Calls: calls}, err
		case failed && at < d.Plan.Main && d.Plan.Main < len(d.Steps) && !t.Run.Dry:
			at = d.Plan.Main
		case failed && at < d.Plan.Main:
			return ending(t, record.Failed, d.cause()), nil
		case failed:
			return ending(t, record.Failed, fmt.Sprintf("%s The rollback did not finish: step %s %s", d.cause(), d.Plan.Steps[at].ID, fault(d.Steps[at].Telling()))), nil
		case at+1 == d.Plan.Main:
			return d.finish(ctx, t)
		case at+1 == len(d.Steps):
			return d.finishRollback(t), nil
		default:
			at++
		}
	}
}

func (d *driver) cause() string {
	step, why := d.Failure()
	return strings.TrimRight(fmt.Sprintf("Step %s %s", step, why), ". \n") + "."
}

// find names the first of some steps that has a call in a state.
func (d *driver) find(from, to int, state record.State) plan.StepID {
	for i := from; i < to; i++ {
		if d.Steps[i].Count(state) > 0 {
			return d.Plan.Steps[i].ID
		}
	}
	return ""
}

func (d *driver) finish(ctx context.Context, t record.Task) (task.Move, error) {
	if step := d.find(0, d.Plan.Main, record.Unknown); step != "" {
		return ending(t, record.Unknown, fmt.Sprintf("The outcome of step %s is unknown.", step)), nil
	}
	report, err := d.Plan.Report(plan.NewValues(d.Signature.Offer.Inputs, d.source(ctx, &record.Call{})))
	if _, passing := errors.AsType[*passingError](err); passing {
		return task.Move{}, err
	}
	var caveat string
	if step := d.find(0, d.Plan.Main, record.Failed); step != "" {
		caveat = fmt.Sprintf("Step %s failed, and the run went on. ", step)
	}
	if err != nil && !errors.Is(err, errDry) { // the steps are done, and must not be taken for failed and repeated
		caveat += fmt.Sprintf("The report could not be made: %v", err)
	}
	move := ending(t, record.Done, strings.TrimSpace(caveat))
	move.Report = report
	return move, nil
}

func (d *driver) finishRollback(t record.Task) task.Move {
	for _, state := range []record.State{record.Unknown, record.Failed} {
		if step := d.find(d.Plan.Main, len(d.Steps), state); step != "" {
			return ending(t, record.Failed, fmt.Sprintf("%s The rollback ran, but its step %s is %s.", d.cause(), step, state))
		}
	}
	if t.Run.Rollback {
		return ending(t, record.Done, "Rolled back.")
	}
	return ending(t, record.Failed, d.cause()+" Rolled back.")
}

// ending closes a run, with a note so that the model of a later turn knows of it.
func ending(t record.Task, state record.State, reason string) task.Move {
	what := "executed"
	if t.Run.Dry {
		what = "tried as a dry run"
	}
	note := fmt.Sprintf("Plan %s v%d was %s. Result: %s. %s", t.Run.Name, t.Run.Version, what, state, reason)
	return task.Move{End: state, Reason: reason, Message: &record.Message{Text: note}}
}
