package plan_test

import "testing"

func TestFreeWordsNeverReachAnUnattendedStep(t *testing.T) {
	const (
		inputs = `inputs: {words: {type: string}, host: {pattern: "[a-z]+"}}`
		takes  = `{id: a, tool: open, args: {x: "${inputs.words}"}}, `
		quotes = `{id: b, unattended: true, tool: open, args: {x: "${a.error}"}}`
	)
	for steps, allowed := range map[string]bool{
		`{id: b, unattended: true, tool: open, args: {x: "${inputs.words}"}}`:                                    false,
		`{id: b, unattended: true, tool: open, args: {x: "${inputs}"}}`:                                          false,
		`{id: b, unattended: true, tool: open, for_each: ["${inputs.words}"], args: {x: "${item}"}}`:             false,
		`{id: b, unattended: true, tool: open, if: inputs.words == "up", args: {x: "${inputs.host} ${run.id}"}}`: true,

		takes + quotes: false,
		takes + `{id: b, unattended: true, tool: open, args: {x: "${inputs.host}"}}`: true,

		`{id: a, check: inputs.words == "up", on_error: continue}, ` + quotes:           false,
		`{id: a, tool: open, if: int(inputs.words) > 1, on_error: continue}, ` + quotes: false,
		`{id: a, check: inputs.host == "up", on_error: continue}, ` + quotes:            true,
	} {
		p := parse(t, "name: p\n"+inputs+"\nsteps: ["+steps+"]")
		if _, err := p.Opened([]string{"host", "words"}); (err == nil) != allowed {
			t.Errorf("%s: %v", steps, err)
		}
	}
}
