package plan_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/tools/shell"
)

var catalog = tool.NewCatalog(append(files.Tools(), shell.New(shell.Config{}),
	define(tool.Spec{Name: "open", Schema: []byte(`{"type":"object"}`)}),
	define(tool.Spec{Name: "sql", Schema: []byte(`{"properties":{"query":{},"params":{}}}`), Code: []string{"query"}}),
)...)

func define(spec tool.Spec) *tool.Tool {
	t, err := tool.New(spec, nil)
	if err != nil {
		panic(err)
	}
	return t
}

func release(t testing.TB) string {
	t.Helper()
	source, err := os.ReadFile("testdata/release.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func parse(t testing.TB, source string) *plan.Plan {
	t.Helper()
	p, err := plan.Parse([]byte(source), catalog)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, source)
	}
	return p
}

// roundTrip returns p as it is loaded from storage, and checks that each written form is the same plan.
func roundTrip(t testing.TB, p *plan.Plan) *plan.Plan {
	t.Helper()
	loaded, err := plan.Load(p.Normal())
	if err != nil || loaded.Digest() != p.Digest() {
		t.Fatalf("load %s: %v", p.Normal(), err)
	}
	if again := parse(t, loaded.YAML()); again.Digest() != p.Digest() {
		t.Fatalf("%s\nbecame\n%s\nthrough\n%s", p.Normal(), again.Normal(), loaded.YAML())
	}
	return loaded
}

// Signatures name these bytes. If this test fails, stored plans no longer load.
func TestNormalForm(t *testing.T) {
	want := `{"name":"tag-release","description":"Tag the version, and note it for the café's changelog","inputs":{` +
		`"lines":{"type":"integer","default":1},"prefix":{"description":"Goes before the number","default":"v","pattern":"[a-z]*"},` +
		`"remote":{"default":"origin","enum":["origin","mirror"]}},"steps":[` +
		`{"id":"version","tool":"read_file","args":{"end_line":"${inputs.lines}","path":"VERSION"}},` +
		`{"id":"tag","title":"Create the tag","tool":"shell","args":{"command":"git tag \"${TAG}\"\necho \"${HOME:-/}\"\n",` +
		`"env":{"TAG":"${inputs.prefix}${trim(version.text)}"}},"verbatim":["command"]},` +
		`{"id":"note","tool":"write_file","args":{"content":"$${kept} ${inputs.remote}: ${tag.exit_code}","path":"NOTES"}}],` +
		fmt.Sprintf(`"tools":{"read_file":%q,"shell":%q,"write_file":%q}}`,
			catalog.Find("read_file").Digest(), catalog.Find("shell").Digest(), catalog.Find("write_file").Digest())
	if got := string(roundTrip(t, parse(t, release(t))).Normal()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDefaultsDoNotRenameAPlan(t *testing.T) {
	short := parse(t, "{name: p, inputs: {a: , b: {default: 2}}, steps: [{id: s, tool: list_files}]}")
	long := parse(t, `{"steps": [{"args": {}, "title": "", "tool": "list_files", "id": "s"}], "description": null,
		"inputs": {"b": {"type": "number", "default": "2"}, "a": {"type": "string"}}, "name": "p"}`)
	if short.Digest() != long.Digest() {
		t.Errorf("%s\n%s", short.Normal(), long.Normal())
	}
}

func TestAChangedToolRenamesAPlan(t *testing.T) {
	const source = "{name: p, steps: [{id: s, tool: shell, args: {command: ls}}]}"
	unsandboxed, err := plan.Parse([]byte(source), tool.NewCatalog(shell.New(shell.Config{Unsandboxed: true})))
	if err != nil || unsandboxed.Digest() == parse(t, source).Digest() {
		t.Errorf("same digest, or %v", err)
	}
}

func TestLoadTakesOnlyANormalForm(t *testing.T) {
	normal := parse(t, release(t)).Normal()
	for _, stored := range [][]byte{
		nil, []byte(release(t)), append(bytes.Clone(normal), '\n'), normal[:len(normal)-1],
		bytes.Replace(normal, []byte(`"title"`), []byte(`"confirm":true,"title"`), 1),
		bytes.Replace(normal, []byte(`"shell":"`), []byte(`"other":"`), 1),
	} {
		if _, err := plan.Load(stored); err == nil {
			t.Errorf("loaded %s", stored)
		}
	}
}

func values(inputs []byte, outputs map[plan.StepID]json.RawMessage) *plan.Values {
	return plan.NewValues(inputs, func(name string, _ bool) (json.RawMessage, error) {
		if output := outputs[plan.StepID(name)]; len(output) > 0 {
			return output, nil
		}
		return nil, errors.New("step " + name + " has no output")
	})
}

func TestValuesAreEscapedForTheirPlaceInAURL(t *testing.T) {
	for url, want := range map[string]string{
		"https://h/${inputs.v}?q=${inputs.v}": "https://h/a%20b%2F%3F&@?q=a%20b%2F%3F%26%40",
		"${inputs.base}/x/${inputs.v}":        "http://h:1/p/x/a%20b%2F%3F&@",
		"https://${inputs.v}.example/":        "cannot be part of a host name",
		"https://h/a/${inputs.up}/b":          "another path",
	} {
		step := parse(t, "name: p\ninputs: {v: {}, base: {}, up: {}}\nsteps: [{id: a, tool: open, args: {url: '"+url+"'}}]").Steps[0]
		if got, err := step.Resolve(values([]byte(`{"v":"a b/?&@","base":"http://h:1/p","up":".."}`), nil)); !strings.Contains(fmt.Sprint(string(got), err), want) {
			t.Errorf("%s gave %s, %v", url, got, err)
		}
	}
}

func TestResolve(t *testing.T) {
	p := roundTrip(t, parse(t, release(t)))
	inputs, err := p.Bind(map[string]string{"lines": "12345678901234567890"})
	if err != nil {
		t.Fatal(err)
	}
	outputs := map[plan.StepID]json.RawMessage{"version": []byte(`{"text":"${inputs.remote}\n"}`), "tag": []byte(`{"exit_code":0}`)}
	for i, want := range []struct {
		needs []plan.StepID
		args  string
	}{
		{nil, `{"end_line":12345678901234567890,"path":"VERSION"}`},
		{[]plan.StepID{"version"}, `{"command":"git tag \"${TAG}\"\necho \"${HOME:-/}\"\n","env":{"TAG":"v${inputs.remote}"}}`},
		{[]plan.StepID{"tag"}, `{"content":"${kept} origin: 0","path":"NOTES"}`},
	} {
		step := p.Steps[i]
		if got, err := step.Resolve(values(inputs, outputs)); err != nil || string(got) != want.args || step.Computed != (want.needs != nil) {
			t.Errorf("%s needs %v and gives %s, %v; want %v", step.ID, step.Computed, got, err, want)
		}
	}
	for output, want := range map[string]string{"": "has no output", "{": "cannot be read", "{}": `no field "exit_code"`} {
		outputs["tag"] = json.RawMessage(output)
		if _, err := p.Steps[2].Resolve(values(inputs, outputs)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with output %q: %v", output, err)
		}
	}
}

// A step that needs nothing runs on the signature alone, so no way of reading a step may go unseen.
func TestNeeds(t *testing.T) {
	for source, needed := range map[string]bool{
		"a": true, "true ? 1 : a.x": true, "inputs[a.x]": true, "[1][a.x:]": true, "{(a.x): 1}": true, "map([], a.x)": true,
		"sortBy([], #, a.x)": true, "let a = a; a": true, "(let a = 1; a) + a": true, "let a = 1; a": false, "inputs.a": false, `"a"`: false,
	} {
		p := parse(t, "name: p\ninputs: {a: }\nsteps:\n- {id: a, tool: open}\n- {id: b, tool: open, args: {v: ['${"+source+"}']}}")
		if got := roundTrip(t, p).Steps[1].Computed; got != needed {
			t.Errorf("%s needs %v", source, got)
		}
	}
}

func TestBind(t *testing.T) {
	p := roundTrip(t, parse(t, `
name: p
inputs:
  b: {default: false}
  e: {enum: [staging, prod], default: prod}
  i: {type: integer, default: 1}
  l: {default: [x]}
  n: {default: 0.10}
  o: {type: object, default: {}}
  p: {pattern: 'a|ab', default: ab}
  s: {type: string, default: 1.10}
steps: [{id: s, tool: open}]`))
	if got, err := p.Bind(nil); err != nil || string(got) != `{"b":false,"e":"prod","i":1,"l":["x"],"n":0.10,"o":{},"p":"ab","s":"1.10"}` {
		t.Errorf("defaults: %s, %v", got, err)
	}
	for typed, want := range map[string]string{
		"b=Yes": `"b":true`, "i= -7 ": `"i":-7`, "n=1e-3": `"n":1e-3`, "l=[a, 2]": `"l":["a",2]`, `o={"b":1,"a":2}`: `"o":{"a":2,"b":1}`,
		"s= 007 ": `"s":" 007 "`, "s=": `"s":""`, "e=staging": `"e":"staging"`,
		"b=maybe": "must be true or false", "i=1.5": "must be a whole number", "i=010": "must be a whole number", "n=1,200": "must be a number",
		"n=1e9999": "must be a number", "l=a,b": "must be a list", "o=[": "must be an object", "e=prd": `did you mean "prod"`,
		"p=ab\n": "must match", "p=xab": "must match", "p=" + strings.Repeat("a", 2000): "longer than", "s=\xff": "not UTF-8",
		"zone=1": `no input "zone"; its inputs are: b, e`, "s=" + strings.Repeat(`"`, plan.MaxInputBytes): "limit of 64 KiB",
	} {
		name, text, _ := strings.Cut(typed, "=")
		got, err := p.Bind(map[string]string{name: text})
		if refused := want[0] != '"'; refused != (err != nil) || !strings.Contains(fmt.Sprint(string(got), err), want) {
			t.Errorf("%.40s: got %.200s, %v; want %s", typed, got, err, want)
		}
	}
	_, err := parse(t, "{name: p, inputs: {region: }, steps: [{id: s, tool: open}]}").Bind(map[string]string{"regoin": "eu"})
	const want = "2 problems:\n- the plan has no input \"regoin\" (did you mean \"region\"?)\n" +
		"- input region: has no value; run the plan with region=VALUE, or give the input a default"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func chain(steps int) string {
	var source strings.Builder
	source.WriteString("name: chain\nsteps:\n  - {id: s0, tool: shell, args: {command: date}}\n")
	for i := 1; i < steps; i++ {
		fmt.Fprintf(&source, "  - id: s%d\n    tool: shell\n    args:\n      command: echo \"${IN}\"\n      env:\n        IN: ${trim(s%d.stdout)}\n", i, i-1)
	}
	return source.String()
}

func BenchmarkPlan(b *testing.B) {
	for _, steps := range []int{10, 100, 1000} {
		source := chain(steps)
		normal := parse(b, source).Normal()
		b.Run(fmt.Sprint("parse/", steps), func(b *testing.B) {
			for b.Loop() {
				parse(b, source)
			}
		})
		b.Run(fmt.Sprint("load/", steps), func(b *testing.B) {
			for b.Loop() {
				if _, err := plan.Load(normal); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkResolve(b *testing.B) {
	step := parse(b, chain(2)).Steps[1]
	for _, size := range []int{100, 100_000, 1_000_000} {
		outputs := map[plan.StepID]json.RawMessage{"s0": fmt.Appendf(nil, `{"stdout":%q}`, strings.Repeat("some text\n", size/10))}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, err := step.Resolve(values(nil, outputs)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
