package turn

import (
	"context"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// delegateTool hands work to a subagent. It counts as a read, since each call of the subagent passes the gate by itself.
func delegateTool() *tool.Tool {
	type arguments struct {
		Instruction string `json:"instruction"`
	}
	t := tool.Define(tool.Spec{
		Name: plan.Delegate, Effect: record.EffectRead, Outputs: []string{"text"},
		Description: "Give a self-contained task to a subagent, which has your tools but not this conversation. Several run at once.",
	}, func(_ context.Context, _ tool.Call, in arguments) (tool.Outcome, error) {
		return tool.Outcome{Spawn: &tool.Subtask{Instruction: in.Instruction}}, nil
	})
	t.Modes = record.Modes()
	return t
}
