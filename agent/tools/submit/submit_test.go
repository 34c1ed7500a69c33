package submit

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/storage/record"
)

func submit(t *testing.T, args string) (*plan.Plan, error) {
	t.Helper()
	submit := Tool()
	if err := submit.Check(tool.Args(args)); err != nil {
		return nil, err
	}
	catalog := tool.NewCatalog(append(files.Tools(), shell.New(shell.Config{}), submit)...)
	outcome, err := submit.Run(t.Context(), tool.Call{Args: tool.Args(args), Catalog: catalog})
	if err != nil {
		return nil, err
	}
	return plan.Load(outcome.Offer.Plan)
}

func asText(source string) string {
	args, _ := json.Marshal(map[string]string{"plan": source})
	return string(args)
}

func TestTheExampleWorks(t *testing.T) {
	p, err := submit(t, asText(example))
	if err != nil {
		t.Fatal(err)
	}
	inputs, err := p.Bind(nil)
	if err != nil {
		t.Fatal(err)
	}
	args, err := p.Steps[1].Resolve(plan.NewValues(inputs, func(string, bool) (json.RawMessage, error) { return []byte(`{"text":"1.10\n"}`), nil }))
	if want := `{"command":"git tag \"$TAG\"","env":{"TAG":"v1.10"}}`; err != nil || string(args) != want {
		t.Errorf("got %s, %v; want %s", args, err, want)
	}
}

func TestEveryWayToSendAPlanGivesOneDigest(t *testing.T) {
	const object = `{"steps":[{"args":{"path":"a","start_line":9007199254740993},"tool":"read_file","id":"a"}],"name":"p"}`
	const text = "name: p\nsteps:\n  - id: a\n    tool: read_file\n    args: {path: a, start_line: 9007199254740993}\n"
	digests := map[record.Digest]bool{}
	for _, args := range []string{`{"plan":` + object + `}`, asText(object), asText(text), asText("```yaml\n" + text + "```")} {
		p, err := submit(t, args)
		if err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		if digests[p.Digest()] = true; len(digests) > 1 || !strings.Contains(string(p.Normal()), "9007199254740993") {
			t.Errorf("%s gave %s", args, p.Normal())
		}
	}
}

func TestRefusals(t *testing.T) {
	for args, want := range map[string]string{
		`{"name":"p","steps":[]}`: `argument "plan" is missing`,
		`{"plan":[1]}`:            "must be text or an object, not a list",
		asText("First, I will …"): "this is not a plan",
		asText("name: p\nsteps:\n- {id: a, tool: plan_submit}"):                  `no tool "plan_submit" that a plan can use`,
		asText("name: p\nsteps:\n- {id: a, tool: shel}\n- {id: b, tool: shell}"): "submit all of it again.\n2 problems:\n- line 3",
	} {
		if _, err := submit(t, args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestDefinition(t *testing.T) {
	submit := Tool()
	if submit.Effect != record.EffectRead || !slices.Equal(submit.Modes, []record.Mode{record.ModePlan, record.ModeExecute}) {
		t.Errorf("effect %s in modes %v", submit.Effect, submit.Modes)
	}
	if size := len(submit.Description) + len(submit.Schema); size > 1300 {
		t.Errorf("every request pays for %d bytes", size)
	}
}
