package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/plan/expression"
)

// Opened is the plan as a trigger's signer sees it: the named inputs have no value
// until an alert gives them one, so the steps that take them are computed.
func (p *Plan) Opened(names []string) (*Plan, error) {
	if len(names) == 0 {
		return p, nil
	}
	open := *p
	open.lock, open.Steps = text{}, slices.Clone(p.Steps)
	open.Inputs = slices.DeleteFunc(slices.Clone(p.Inputs), func(in Input) bool { return slices.Contains(names, in.Name) })
	var free []string // those that can be anything
	for _, name := range names {
		switch in := p.input(name); {
		case in == nil:
			_, err := p.Bind(map[string]string{name: ""})
			return nil, err
		case in.Enum == nil && in.Pattern == "" && in.Type != Boolean:
			free = append(free, name)
		}
	}
	var seen string // a free input that may be in an earlier step's output, or in its error
	for i, step := range p.Steps {
		open.Steps[i].Computed = step.Computed || firstTaken(names, step.inputs) != ""
		reaches := firstTaken(free, step.inputs)
		if step.Computed {
			reaches = cmp.Or(reaches, seen)
		}
		if reaches != "" && step.Unattended {
			return nil, fmt.Errorf("step %s is unattended, so an alert's words may reach it only through an enum or a pattern; give the input %s one", step.ID, reaches)
		}
		seen = cmp.Or(seen, reaches, firstTaken(free, step.tested()))
	}
	return &open, nil
}

// firstTaken is the first of the names that is among those taken, where "" takes all.
func firstTaken(names, taken []string) string {
	for _, name := range names {
		if slices.Contains(taken, name) || slices.Contains(taken, "") {
			return name
		}
	}
	return ""
}

// tested lists the inputs in a step's conditions, whose values are quoted when one fails.
func (s Step) tested() (inputs []string) {
	for _, condition := range []*expression.Expression{s.Check, s.If, s.Until} {
		if condition == nil {
			continue
		}
		for _, ref := range condition.References {
			if ref.Name == inputsName {
				inputs = append(inputs, ref.Field)
			}
		}
	}
	return inputs
}
