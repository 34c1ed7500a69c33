package turn

import (
	"context"
	"errors"
	"slices"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const maxTodos = 50

// todoTool does nothing itself: a card shows the arguments of its latest call.
func todoTool() *tool.Tool {
	type item struct {
		Text   string `json:"text"`
		Status string `json:"status" jsonschema:"pending, in_progress or done"`
	}
	type arguments struct {
		Items []item `json:"items"`
	}
	type output struct {
		Text string `json:"text"`
	}
	t := tool.Typed(tool.Spec{Name: record.TodoTool, Effect: record.EffectRead, Description: "For long work, show your whole to-do list, and again as it changes."},
		func(_ context.Context, _ tool.Call, in arguments) (output, error) {
			strange := func(i item) bool {
				return !slices.Contains([]string{"pending", "in_progress", "done", "completed"}, i.Status)
			}
			if len(in.Items) > maxTodos || slices.ContainsFunc(in.Items, strange) {
				return output{}, errors.New("give at most 50 items, each with the status pending, in_progress or done")
			}
			return output{"Shown."}, nil
		})
	t.Modes = []record.Mode{record.ModePlan, record.ModeExecute}
	return t
}
