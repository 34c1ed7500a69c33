package plan

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/internal/document"
)

// tree lays out the plan in the order that a person would write it. Pinned adds
// what was learnt from its tools. Changing the result renames every stored plan.
func (p *Plan) tree(pinned bool) *document.Node {
	root, inputs, tools := newObject(), newObject(), newObject()
	var steps []*document.Node
	for _, in := range p.Inputs {
		inputs.Add(in.Name, in.tree())
	}
	for _, step := range p.Steps {
		steps = append(steps, step.tree(pinned))
	}
	root.text("name", p.Name)
	root.text("description", p.Description)
	root.group("inputs", inputs.Node)
	root.texts("files", p.Files)
	root.text("lock", p.lock.source)
	root.group("steps", &document.Node{Kind: document.List, Items: steps[:p.Main]})
	root.group("on_failure", &document.Node{Kind: document.List, Items: steps[p.Main:]})
	root.text("report", p.report.source)
	if pinned {
		for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
			tools.Add(string(name), document.Text(string(p.Tools[name])))
		}
		root.group("tools", tools.Node)
	}
	return root.Node
}

func (in Input) tree() *document.Node {
	o := newObject()
	if in.Type != String {
		o.text("type", string(in.Type))
	}
	o.text("description", in.Description)
	if in.fallback != nil {
		o.Add("default", in.fallback)
	}
	o.group("enum", &document.Node{Kind: document.List, Items: in.options})
	o.text("pattern", in.Pattern)
	return o.Node
}

func (s Step) tree(pinned bool) *document.Node {
	o := newObject()
	o.text("id", string(s.ID))
	o.text("title", s.Title)
	o.condition("if", s.If)
	if s.Item != "" {
		o.Add("for_each", s.each.root)
	}
	if s.Item != itemName {
		o.text("item", s.Item)
	}
	o.count("concurrency", s.Concurrency)
	switch s.Kind {
	case Tool:
		o.text("tool", string(s.Tool))
		o.group("args", s.args.root)
	case Check:
		o.condition("check", s.Check)
	case Wait, Agent:
		o.text(string(s.Kind), s.Text())
	}
	o.condition("until", s.Until)
	o.count("retry", s.Retry)
	o.duration("every", s.Every)
	o.duration("timeout", s.Timeout)
	expect := &document.Node{Kind: document.List}
	for _, code := range s.Expect {
		expect.Items = append(expect.Items, number(code))
	}
	o.group("expect", expect)
	o.flag("confirm", s.Confirm)
	o.flag("unattended", s.Unattended)
	if s.Continue {
		o.text("on_error", "continue")
	}
	if pinned {
		o.texts("verbatim", s.verbatim)
	}
	return o.Node
}

// object is built without its empty values.
type object struct{ *document.Node }

func newObject() object { return object{&document.Node{Kind: document.Object}} }

func (o object) text(key, text string) {
	if text != "" {
		o.Add(key, document.Text(text))
	}
}

func (o object) texts(key string, texts []string) {
	list := &document.Node{Kind: document.List}
	for _, text := range texts {
		list.Items = append(list.Items, document.Text(text))
	}
	o.group(key, list)
}

func (o object) group(key string, n *document.Node) {
	if len(n.Items)+len(n.Fields) > 0 {
		o.Add(key, n)
	}
}

func (o object) condition(key string, e *expression.Expression) {
	if e != nil {
		o.text(key, e.Source)
	}
}

func (o object) count(key string, n int) {
	if n != 0 {
		o.Add(key, number(n))
	}
}

func (o object) flag(key string, set bool) {
	if set {
		o.Add(key, document.Boolean(true))
	}
}

func (o object) duration(key string, d time.Duration) {
	if d != 0 {
		o.text(key, Spell(d))
	}
}

// Spell writes a time as people do: 5m, not 5m0s.
func Spell(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}

func number(n int) *document.Node {
	return &document.Node{Kind: document.Number, Text: strconv.Itoa(n)}
}
