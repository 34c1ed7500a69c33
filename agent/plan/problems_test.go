package plan_test

import (
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/plan"
)

const (
	before = "name: p\ninputs: {region: {default: eu}, n: {default: 1}}\nsteps:\n" +
		"- {id: conf, tool: read_file, args: {path: a}}\n- {id: list-all, tool: list_files}\n- "
	after = "\n- {id: later, tool: open}"
)

// badSteps each have one problem, on line 6.
var badSteps = map[string]string{
	`just text`:                          "steps[2]: must be an object, not text; its keys are: id, title, tool, args",
	`{tool: open}`:                       "give the step an id",
	`{id: 1, tool: open}`:                "give the step an id",
	`{id: conf, tool: open}`:             `an earlier step is also called "conf"`,
	`{id: run, tool: open}`:              "such as run_step",
	`{id: s}`:                            "name the tool",
	`{id: s, tool: raed_file}`:           `did you mean "read_file"`,
	`{id: s, tool: kubectl}`:             "the tools are: edit_file, find_files",
	`{id: s, tool: open, arg: {}}`:       `step s: unknown key "arg" (did you mean "args"?)`,
	`{id: s, tool: open, verbatim: [v]}`: `unknown key "verbatim"`,
	`{id: s, tool: open, args: "{}"}`:    "must be an object, not text",
	`{id: s, tool: open, confirm: true, unattended: true}`: "contradicts confirm",
	`{id: s, wait: 5}`:                                                     "a time with its unit",
	`{id: s, wait: 5m, tool: open}`:                                        "just one of",
	`{id: s, wait: 5m, retry: 2}`:                                          "does not go with wait",
	`{id: s, check: "${conf.ok} == true"}`:                                 "as one expression",
	`{id: s, check: conf.okk}`:                                             `did you mean "ok"`,
	`{id: s, check: failure.step == "a"}`:                                  "only the steps under on_failure",
	`{id: s, check: item > 1}`:                                             "a step with for_each",
	`{id: s, tool: open, for_each: "a, b"}`:                                "must be a list",
	`{id: s, tool: open, for_each: [1], item: conf}`:                       "that no step has",
	`{id: s, tool: open, concurrency: 2}`:                                  "needs for_each",
	`{id: s, tool: open, retry: 21}`:                                       "at most 20",
	`{id: s, tool: open, on_error: continu}`:                               "continue",
	`{id: s, tool: shell, args: {command: x}, expect: ok}`:                 "such as [0, 1]",
	`{id: s, tool: shell, for_each: [a], args: {command: "echo ${item}"}}`: "pass the value in env",
	`{id: s, tool: read_file}`:                                             `argument "path" is missing`,
	`{id: s, tool: read_file, args: {path: 7}}`:                            "must be text, not 7; put it in quotes",
	`{id: s, tool: read_file, args: {path: "${inputs.n}"}}`:                "write ${string(…)}",
	`{id: s, tool: read_file, args: {path: a, end_line: "1${inputs.n}"}}`:  "must be a whole number, not text",
	`{id: s, tool: read_file, args: {path: "${conf.text}", lines: 2}}`:     `unknown argument "lines"`,

	`{id: s, tool: open, args: {v: "${later.text}"}}`:        "step later has not run by then",
	`{id: s, tool: open, args: {v: "${s.text}"}}`:            "step s has not run by then",
	`{id: s, tool: open, args: {v: [{w: "${conf.txt}"}]}}`:   `step s.args.v[0].w: ${conf.txt}: the output of conf has no field "txt" (did you mean "text"?)`,
	`{id: s, tool: open, args: {v: "${conf.output.text}"}}`:  "its fields are: text, total_lines",
	`{id: s, tool: open, args: {v: "${cnof.text}"}}`:         `did you mean "conf"`,
	`{id: s, tool: open, args: {v: "${steps.conf.text}"}}`:   "as in ${conf.FIELD}",
	`{id: s, tool: open, args: {v: "${list-all.text}"}}`:     "rename step list-all to list_all",
	`{id: s, tool: open, args: {v: "${region}"}}`:            "write inputs.region",
	`{id: s, tool: open, args: {v: "${inputs.regoin}"}}`:     `did you mean "region"`,
	`{id: s, tool: open, args: {v: "${inputs.zone}"}}`:       "declare it under inputs",
	`{id: s, tool: open, args: {v: "${conf.text == null}"}}`: "write nil",
	`{id: s, tool: open, args: {v: "cd ${HOME}"}}`:           `write "$${"`,
	`{id: s, tool: open, args: {v: "${{ inputs.region }}"}}`: "not an expression",
	`{id: s, tool: open, args: {v: "{{ inputs.region }}"}}`:  "write ${inputs.region}",
	`{id: s, tool: open, args: {v: "{{conf.text}}"}}`:        "write ${conf.text}",
	`{id: s, tool: open, args: {"${inputs.region}": 1}}`:     "not expanded in a key",

	`{id: s, tool: shell, args: {command: "echo ${inputs.region}"}}`:     "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo ${region}"}}`:            "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo ${trim(conf.text)}"}}`:   "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo ${X:-${conf.text}}"}}`:   "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo ${list-all.text}"}}`:     "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo ${{ inputs.region }}"}}`: "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo {{ inputs.region }}"}}`:  "pass the value in env",
	`{id: s, tool: shell, args: {command: "echo $${HOME}"}}`:             "code is never expanded",
	`{id: s, tool: sql, args: {query: "SELECT ${inputs.n}"}}`:            "pass the value in params",
}

func TestBadSteps(t *testing.T) {
	for step, want := range badSteps {
		_, err := plan.Parse([]byte(before+step+after), catalog)
		if err == nil || !strings.HasPrefix(err.Error(), "line 6, ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", step, err, want)
		}
	}
}

func TestCodeKeepsItsOwnBraces(t *testing.T) {
	for _, command := range []string{
		`echo ${HOME} ${#PATH} ${1:-conf.text} ${f%.conf} ${a[@]} ${`, `echo ${region}`, `docker inspect -f {{.State}} $$`,
	} {
		p := parse(t, before+`{id: s, tool: shell, args: {command: '`+command+`', env: {region: "${inputs.region}"}}}`)
		want := `{"command":"` + command + `","env":{"region":"eu"}}`
		if got, err := roundTrip(t, p).Steps[2].Resolve(values([]byte(`{"region":"eu"}`), nil)); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestBadPlans(t *testing.T) {
	const steps = "\nsteps: [{id: s, tool: open}]"
	input := func(definition string) string { return "name: p\ninputs: {a: " + definition + "}" + steps }
	for source, want := range map[string]string{
		"":                                      "this is not a plan",
		"- {id: s, tool: open}":                 "this is not a plan",
		steps:                                   "give the plan a name",
		"name: My plan" + steps:                 "give the plan a name",
		"name: p":                               "at least one step",
		"name: p\nsteps: {id: s}":               "at least one step",
		"name: p\nlock: ${run.id}" + steps:      "can use only inputs",
		"name: p\ntools: {open: x}" + steps:     `unknown key "tools"`,
		"name: p\ninputs: [a]" + steps:          "must map each name",
		"name: p\ninputs: {a-b: }" + steps:      "give the input a name",
		input("prod"):                           "its keys are: type, description, default",
		input("{type: int}"):                    "must be one of string, integer",
		input("{type: integer, default: many}"): "default: must be a whole number",
		input("{enum: [a, b], default: c}"):     "default: must be one of a, b",
		input("{enum: []}"):                     "from 1 to 100 values",
		input("{enum: [1, a]}"):                 "enum[1]: must be a number",
		input("{pattern: '(?!a)'}"):             "RE2",
		input("{pattern: a, default: 1}"):       "needs type: string",
		chain(plan.MaxSteps + 1):                "more than 2000",
		"name: p" + steps + "\ndescription: " + strings.Repeat("é", 2001):                                  "longer than 2000 characters",
		"name: p\nsteps: [{id: s, tool: open, args: {a: &a " + strings.Repeat("x", 600_000) + ", b: *a}}]": "as JSON the plan is larger",
	} {
		if _, err := plan.Parse([]byte(source), catalog); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.80s\ngot  %v\nwant %s", source, err, want)
		}
	}
}

func TestAllProblemsAtOnce(t *testing.T) {
	_, err := plan.Parse([]byte(`name: p
steps:
  - id: a
    tool: read_file
    args:
      path: ${b.stdout}
      start_line: one
  - id: b
    tool: shel
descriptions: x
`), catalog)
	const want = `4 problems:
- line 6, step a.args.path: ${b.stdout}: step b has not run by then; a step can use only those above it
- line 7, step a: argument "start_line" must be a whole number, not text
- line 9, step b.tool: there is no tool "shel" that a plan can use (did you mean "shell"?)
- line 10: unknown key "descriptions" (did you mean "description"?)`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestYAMLOfADeepPlanStaysWithinTheLimit(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 55) + "[" + strings.Repeat("1,", 10_000) + "1]" + strings.Repeat("}", 55)
	roundTrip(t, parse(t, `{"name":"p","steps":[{"id":"s","tool":"open","args":`+deep+`}]}`))
}

func FuzzParse(f *testing.F) {
	f.Add(release(f))
	for step := range badSteps {
		f.Add(before + step + after)
	}
	f.Fuzz(func(t *testing.T, source string) {
		p, err := plan.Parse([]byte(source), catalog)
		if err != nil {
			return
		}
		loaded := roundTrip(t, p)
		inputs, _ := p.Bind(nil)
		for i, step := range p.Steps {
			want, _ := step.Resolve(values(inputs, nil))
			if got, _ := loaded.Steps[i].Resolve(values(inputs, nil)); string(got) != string(want) {
				t.Errorf("parsed, it gives %s; loaded, %s", want, got)
			}
		}
	})
}
