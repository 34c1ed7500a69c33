package turn

import (
	"context"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const offerChange record.ToolName = "offer_change"

// offerChangeTool is how a model in chat mode says that it was asked for a change.
// It does nothing itself: the turn ends with buttons to plan or execute.
func offerChangeTool() *tool.Tool {
	type output struct {
		Text string `json:"text"`
	}
	t := tool.Typed(tool.Spec{
		Name: offerChange, Effect: record.EffectRead,
		Description: "Show buttons to plan or execute a change that was asked for.",
	}, func(context.Context, tool.Call, struct{}) (output, error) {
		return output{"The buttons will follow your reply. Nothing has changed."}, nil
	})
	t.Modes = []record.Mode{record.ModeChat}
	return t
}

// wantsChange reports whether a call in chat mode shows that a change is wanted.
func wantsChange(call record.Call) bool {
	return call.Tool == offerChange || call.Effect != "" && call.Effect != record.EffectRead
}
