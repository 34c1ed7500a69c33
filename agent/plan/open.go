package plan

import (
	"fmt"
	"slices"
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
	var free string // an input that can be anything, which a step so far has taken
	for _, name := range names {
		if p.input(name) == nil {
			_, err := p.Bind(map[string]string{name: ""})
			return nil, err
		}
	}
	for i := range open.Steps {
		step := &open.Steps[i]
		for _, name := range names {
			if !slices.Contains(step.inputs, name) && !slices.Contains(step.inputs, "") {
				continue
			}
			if in := p.input(name); in.Enum == nil && in.Pattern == "" && in.Type != Boolean {
				free = name
			}
			step.Computed = true
		}
		if free != "" && step.Unattended && step.Computed { // it may get the input through an earlier step
			return nil, fmt.Errorf("step %s is unattended, so an alert's words may reach it only through an enum or a pattern; give the input %s one", step.ID, free)
		}
	}
	return &open, nil
}
