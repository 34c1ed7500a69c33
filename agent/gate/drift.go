package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// drift says how a tool differs from the definition that was pinned. Those of a plan are stored as outputs.
func drift(ctx context.Context, r storage.Reader, now *tool.Tool, pin record.Digest) string {
	var was tool.Spec
	var changes []string
	if stored, err := r.Output(ctx, pin); err == nil && json.Unmarshal(stored, &was) == nil {
		if was.Effect != now.Effect {
			changes = append(changes, fmt.Sprintf("its effect was %s and is %s", was.Effect, now.Effect))
		}
		if was.Description != now.Description {
			changes = append(changes, fmt.Sprintf("its description was %.200q and is %.200q", was.Description, now.Description))
		}
		if schema, _ := json.Marshal(now.Schema); string(was.Schema) != string(schema) {
			changes = append(changes, "it takes other arguments")
		}
		if was.Origin != now.Origin {
			changes = append(changes, "the config starts it differently")
		}
	}
	text := fmt.Sprintf("The definition of %s has changed since it was shown", now.Name)
	if len(changes) > 0 {
		text += ": " + strings.Join(changes, "; ")
	}
	return text + "."
}
