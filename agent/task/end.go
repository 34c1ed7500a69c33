package task

import (
	"cmp"
	"slices"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// end closes t, whose last words these are, and sets going whatever waited for it.
func (e *Engine) end(tx *storage.Tx, t *record.Task, state record.State, last *record.Message) error {
	if err := tx.MoveTask(t, state); err != nil {
		return err
	}
	if t.Parent == "" {
		return Dequeue(tx)
	}

	call, parent, err := callAndTask(tx, t.Parent)
	if err != nil {
		return err
	}
	call.Took = t.Ended.Sub(t.Started)
	var words string
	if last != nil && last.FromModel() {
		words = last.Text
	}
	result, err := tool.Result(map[string]string{"text": words})
	if err != nil {
		return err
	}
	if state != record.Done {
		result.Output.Failure = cmp.Or(t.Reason, "The subagent "+string(state)+".")
	}
	if err := e.Gate.Finish(tx.Conversation().ID, parent, &call, *result.Output)(tx); err != nil {
		return err
	}
	calls, err := tx.Calls(tx.Context(), t.ID, 0)
	if slices.ContainsFunc(calls, askedSomeone) { // the answer belongs below the card that asked
		parent.SetApart()
	}
	return cmp.Or(err, resume(tx, parent))
}

func askedSomeone(c record.Call) bool {
	return c.Consent != nil && !c.Consent.Remembered || c.Answers != nil || c.By != "" || c.State == record.Expired
}

func callAndTask(tx *storage.Tx, id record.CallID) (record.Call, record.Task, error) {
	call, err := tx.Call(tx.Context(), id)
	if err != nil {
		return call, record.Task{}, err
	}
	t, err := tx.Task(tx.Context(), call.Task)
	return call, t, err
}

// resume sets t running. If it has not parked yet, it will see the change by itself.
func resume(tx *storage.Tx, t record.Task) error {
	if t.State != record.Waiting {
		return nil
	}
	return tx.MoveTask(&t, record.Running)
}

// Stop ends the open tasks at the top of their trees that match, with their
// subagents, calls and checkpoints. It returns how many it ended. by is empty
// when no person stopped them. The caller then calls [Dequeue].
func Stop(tx *storage.Tx, by record.UserID, reason string, match func(record.Task) bool) (int, error) {
	ctx, id := tx.Context(), tx.Conversation().ID
	open, err := tx.OpenTasks(ctx, id)
	if err != nil {
		return 0, err
	}
	checkpoints, err := tx.OpenCheckpoints(ctx, id)
	if err != nil {
		return 0, err
	}
	roots := map[record.TaskID]bool{}
	for _, t := range open {
		if t.Parent == "" && match(t) {
			roots[t.ID] = true
		}
	}
	for _, t := range open {
		if !roots[t.Root] {
			continue
		}
		t.By, t.Reason = by, reason
		if err := stopOne(tx, t, checkpoints); err != nil {
			return 0, err
		}
	}
	return len(roots), nil
}

// StopCall ends one open call of t.
func StopCall(tx *storage.Tx, t record.Task, call record.Call, by record.UserID) error {
	call.By, call.Reason = by, ""
	if call.State == record.Running && call.Effect != record.EffectRead {
		call.Reason = "It was running, so it may have taken effect in part."
	}
	return tx.MoveCall(t, &call, record.Stopped)
}

func stopOne(tx *storage.Tx, t record.Task, checkpoints []record.Checkpoint) error {
	for _, c := range checkpoints {
		if c.Task == t.ID && c.Kind.HoldsTask() {
			c.By = t.By
			if err := tx.MoveCheckpoint(&c, record.Stopped); err != nil {
				return err
			}
		}
	}
	calls, err := tx.Calls(tx.Context(), t.ID, 0)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if !call.State.Open() {
			continue
		}
		if err := StopCall(tx, t, call, t.By); err != nil {
			return err
		}
	}
	if t.Scope() == "" && t.Queued == nil {
		// Without this, the next turn would take the request for one that is still open.
		if err := tx.Say("", record.Message{Text: "That " + string(t.Kind) + " was stopped before it finished."}); err != nil {
			return err
		}
	}
	return tx.MoveTask(&t, record.Stopped)
}
