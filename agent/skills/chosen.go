package skills

import (
	"context"
	"fmt"
	"path"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Within narrows read, the library's [Library.Tool], to a conversation's skills. Of a skill that
// only people may invoke it reads just the other files, which its instructions may point to.
func (l *Library) Within(read *tool.Tool, chosen record.Patterns) *tool.Tool {
	narrowed := *read
	narrowed.Run = func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		e, err := l.find(gjson.GetBytes(call.Args, "name").Str)
		switch file := path.Clean(gjson.GetBytes(call.Args, "file").Str); {
		case err != nil:
			return tool.Outcome{}, err
		case !chosen.Has(e.Name, true):
			return tool.Outcome{}, fmt.Errorf("that skill is not selected here; a person can send !skills +%s", e.Name)
		case !e.ModelInvocable && (file == "." || file == skillFile):
			return tool.Outcome{}, fmt.Errorf("only a person can invoke that skill, by writing $%s", e.Name)
		}
		return read.Run(ctx, call)
	}
	return &narrowed
}
