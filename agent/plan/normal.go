package plan

import (
	"maps"
	"slices"

	"github.com/reprise/reprise/internal/document"
)

// tree lays out the plan in the order that a person would write it. Pinned adds
// what was learnt from its tools. Changing the result renames every stored plan.
func (p *Plan) tree(pinned bool) *document.Node {
	root, inputs, steps, tools := newObject(), newObject(), &document.Node{Kind: document.List}, newObject()
	for _, in := range p.Inputs {
		inputs.Add(in.Name, in.tree())
	}
	for _, step := range p.Steps {
		steps.Items = append(steps.Items, step.tree(pinned))
	}
	root.text("name", p.Name)
	root.text("description", p.Description)
	root.group("inputs", inputs.Node)
	root.group("steps", steps)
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
	o.text("tool", string(s.Tool))
	o.group("args", s.args.root)
	if pinned {
		verbatim := &document.Node{Kind: document.List}
		for _, name := range s.verbatim {
			verbatim.Items = append(verbatim.Items, document.Text(name))
		}
		o.group("verbatim", verbatim)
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

func (o object) group(key string, n *document.Node) {
	if len(n.Items)+len(n.Fields) > 0 {
		o.Add(key, n)
	}
}
