package plan

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reprise/reprise/agent/tool"
)

// Limits on all the calls that are known at signing, each of which is judged before a card is shown.
const (
	maxCalls    = 50_000
	maxCallSize = 64 << 20
	maxCallWork = 4_000_000
)

var errSize = fmt.Errorf("the calls that are known at signing come to more than %d calls, %d MiB of arguments or %d operations; split the plan",
	maxCalls, maxCallSize>>20, maxCallWork)

// checkSize refuses a short plan that its inputs and lists make vast. Any other fault is left for the review to name.
func (p *Plan) checkSize(inputs json.RawMessage) error {
	values := NewValues(inputs, nil)
	var calls, size int
	count := func(args tool.Args) error {
		if calls, size = calls+1, size+len(args); calls > maxCalls || size > maxCallSize || values.worked > maxCallWork {
			return errSize
		}
		return nil
	}
	for _, step := range p.Steps {
		if step.Computed || step.Kind == Check {
			continue
		}
		if err := step.EachCall(values, count); errors.Is(err, errSize) || values.worked > maxCallWork {
			return fmt.Errorf("by step %s, %w", step.ID, errSize)
		}
	}
	return nil
}
