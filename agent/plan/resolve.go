package plan

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
)

// arguments are a step's, with the strings to expand compiled.
type arguments struct {
	root      *document.Node
	templates map[*document.Node]*expression.Template
}

// Needs lists the steps whose outputs s reads. With none, its arguments are known at signing.
func (s Step) Needs() []StepID { return slices.Clone(s.needs) }

// Resolve works out the arguments from what [Plan.Bind] returned and the outputs
// of the steps in [Step.Needs]. The same values always give the same bytes. The
// gate checks the result against the tool's schema.
func (s Step) Resolve(inputs json.RawMessage, outputs map[StepID]json.RawMessage) (tool.Args, error) {
	if len(s.args.templates) == 0 {
		return s.Args, nil
	}
	if len(inputs) == 0 {
		inputs = json.RawMessage("{}")
	}
	var scope expression.Scope
	if err := scope.Define(inputsName, inputs); err != nil {
		return nil, err
	}
	for _, id := range s.needs {
		if len(outputs[id]) == 0 {
			return nil, fmt.Errorf("step %s has no output", id)
		}
		if err := scope.Define(string(id), outputs[id]); err != nil {
			return nil, fmt.Errorf("the output of %w", err)
		}
	}
	resolved, err := substitute(s.args.root, func(n *document.Node) (*document.Node, error) {
		if t := s.args.templates[n]; t != nil {
			return t.Expand(&scope)
		}
		return n, nil
	})
	if err != nil {
		return nil, err
	}
	return resolved.JSON(), nil
}

// substitute copies n with each string replaced. It does not look inside a replacement.
func substitute(n *document.Node, replace func(*document.Node) (*document.Node, error)) (_ *document.Node, err error) {
	if n.Kind == document.String {
		return replace(n)
	}
	out := *n
	out.Items, out.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	for i, item := range n.Items {
		if out.Items[i], err = substitute(item, replace); err != nil {
			return nil, err
		}
	}
	for i, f := range n.Fields {
		if out.Fields[i].Value, err = substitute(f.Value, replace); err != nil {
			return nil, err
		}
	}
	return &out, nil
}
