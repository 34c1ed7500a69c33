package turn

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Delegate hands work to a subagent. It counts as a read, since each call of the subagent passes the gate by itself.
func Delegate() *tool.Tool {
	t, err := tool.New(tool.Spec{
		Name: plan.Delegate, Effect: record.EffectRead, Outputs: []string{"text"},
		Description: "Give a self-contained task to a subagent, which has your tools but not this conversation. Several run at once.",
		Schema:      []byte(`{"type":"object","properties":{"instruction":{"type":"string"}},"required":["instruction"]}`),
	}, func(_ context.Context, call tool.Call) (tool.Outcome, error) {
		return tool.Outcome{Spawn: &tool.Subtask{Instruction: gjson.GetBytes(call.Args, "instruction").Str}}, nil
	})
	if err != nil {
		panic(err) // the schema is a constant
	}
	t.Modes = []record.Mode{}
	return t
}
