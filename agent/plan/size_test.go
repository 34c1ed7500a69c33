package plan_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/plan"
)

// numbered repeats a line that holds one %d.
func numbered(line string, times int) string {
	var text strings.Builder
	for i := range times {
		fmt.Fprintf(&text, line+"\n", i)
	}
	return text.String()
}

func TestAShortPlanCannotMakeVastCalls(t *testing.T) {
	const each = `- {id: s%d, tool: open, for_each: "${1..10000}"`
	for steps, refusedBy := range map[string]string{
		numbered(each+"}", 5): "",
		numbered(each+"}", 6): "s5",
		numbered(each+", args: {a: "+strings.Repeat("x", 100_000)+"}}", 1):                                                       "s0",
		numbered(each+`, args: {a: "${len(replace('`+strings.Repeat("a", 400)+`', 'a', '`+strings.Repeat("b", 400)+`'))}"}}`, 1): "s0",
	} {
		_, err := parse(t, "name: p\nsteps:\n"+steps).Bind(nil)
		if (err == nil) != (refusedBy == "") || err != nil && !strings.HasPrefix(err.Error(), "by step "+refusedBy) {
			t.Errorf("%.90s: got %v; want a refusal by %q", steps, err, refusedBy)
		}
	}
}

func TestPatternsShareABudget(t *testing.T) {
	for pattern, refused := range map[string]bool{`(?i)[a-zа-я0-9-]{1,63}`: false, `^\pL{900}$`: true} {
		source := "name: p\nsteps: [{id: s, tool: open}]\ninputs:\n" + numbered("  i%d: {pattern: '"+pattern+"'}", plan.MaxInputs)
		if _, err := plan.Parse([]byte(source), catalog); (err != nil) != refused || refused && !strings.Contains(err.Error(), "too large together") {
			t.Errorf("%s: got %.200v", pattern, err)
		}
	}
}

func TestWhatOneStepReadsIsBoundedTogether(t *testing.T) {
	p := parse(t, "name: p\nsteps: [{id: a, tool: open}, {id: b, tool: open}, {id: c, check: len(a.list) < len(b.list)}]")
	list := func(n int) json.RawMessage { return json.RawMessage(`{"list":[` + strings.Repeat("1,", n) + "1]}") }
	v := values(nil, map[plan.StepID]json.RawMessage{"a": list(1000), "b": list(1_999_500)})
	if _, err := v.Holds(p.Steps[2].Check); !errors.Is(err, plan.ErrLarge) {
		t.Errorf("got %v", err)
	}
}
