package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Rules holds what the config says about tools.
type Rules map[record.ToolName]Rule

// Rule overrides what one tool says of itself. The zero Rule overrides nothing.
type Rule struct {
	Effect   record.Effect
	Deny     bool
	Approval record.Approval
	When     *Condition // if not nil, Deny and Approval hold only when it does
}

// Apply fills in what the rule says about a call with these arguments.
func (r Rule) Apply(f *Facts, args tool.Args) {
	f.Effect = cmp.Or(r.Effect, f.Effect)
	if r.When == nil || r.When.holds(args) {
		f.Denied, f.Approval = r.Deny, r.Approval
	}
}

// Effect is the usual effect of t.
func (r Rules) Effect(t *tool.Tool) record.Effect { return cmp.Or(r[t.Name].Effect, t.Effect) }

// Offered returns the tools that a turn in the given mode is offered.
func (r Rules) Offered(mode record.Mode, tools tool.Catalog, chosen record.Selection) tool.Catalog {
	return tools.Where(func(t *tool.Tool) bool {
		switch {
		case r.banned(t):
			return false
		case t.Modes != nil:
			return slices.Contains(t.Modes, mode) && chosen[mode].Has(string(t.Name), true)
		}
		reads := r.Effect(t) == record.EffectRead
		return (t.Name == tool.Knowledge || chosen[mode].Has(string(t.Name), reads || mode == record.ModeExecute)) && (reads || mode != record.ModePlan)
	})
}

// Plannable returns the tools that a plan can name: those of execute mode.
func (r Rules) Plannable(tools tool.Catalog, chosen record.Selection) tool.Catalog {
	return r.Offered(record.ModeExecute, tools, chosen).Where(func(t *tool.Tool) bool { return t.Modes == nil })
}

func (r Rules) banned(t *tool.Tool) bool { return r[t.Name].Deny && r[t.Name].When == nil }

// Condition is an expression over a call's arguments.
type Condition struct {
	program *vm.Program
	names   []string
}

// ParseCondition compiles a rule's `when`.
func ParseCondition(source string) (*Condition, error) {
	program, err := expr.Compile(source, expr.AsBool())
	if err != nil {
		return nil, fmt.Errorf("%w\nWrite a condition over the arguments, such as: namespace == \"prod\"", err)
	}
	c, tree := &Condition{program: program}, program.Node()
	ast.Walk(&tree, (*argumentNames)(c))
	return c, nil
}

type argumentNames Condition

func (c *argumentNames) Visit(node *ast.Node) {
	if name, ok := (*node).(*ast.IdentifierNode); ok {
		c.names = append(c.names, name.Value)
	}
}

// holds errs on the side of the guard. A condition that cannot be worked out
// holds, and so does one that names an argument which the call leaves out:
// that argument may be misspelt in the config, or default to the guarded value.
func (c *Condition) holds(args tool.Args) bool {
	var values map[string]any
	if json.Unmarshal(args, &values) != nil {
		return true
	}
	if slices.ContainsFunc(c.names, func(name string) bool { return values[name] == nil }) {
		return true
	}
	result, err := expr.Run(c.program, values)
	return err != nil || result != false
}
