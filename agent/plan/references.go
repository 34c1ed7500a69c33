package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/internal/suggest"
)

const (
	inputsName = "inputs"
	itemName   = "item"
	maxHints   = 10 // each compares a name with every step's
	escapeHint = `. For the characters "${" themselves, write "$${"`
)

// The names under which expressions see the run, and what made it fail.
const (
	RunName     = "run"
	FailureName = "failure"
)

var (
	hyphenated   = lazy.Regexp(`\w+(-\w+)+`)
	doubleBraces = lazy.Regexp(`\$?\{\{\s*(\w+)\.(\w+)\s*\}\}`)
)

// fieldsOf lists the fields of the values that are neither inputs nor steps.
var fieldsOf = map[string][]string{RunName: {"id", "scheduled_at", "last_success_at"}, FailureName: {"step", "error"}}

// checkReferences checks the names in an expression, and reports whether any has no value until the plan runs.
func (r *reader) checkReferences(c document.Cursor, e *expression.Expression) (computed bool) {
	for _, ref := range e.References {
		position, isStep := r.position[StepID(ref.Name)]
		fields := fieldsOf[ref.Name]
		switch {
		case r.Full(), ref.Name == r.item:
			continue
		case ref.Name == inputsName:
			if ref.Field != "" && r.result.input(ref.Field) == nil {
				c.Fail("%s: there is no input %s%s", e, document.Quote(ref.Field), r.inputHint(ref.Field))
			}
			continue
		case ref.Name == FailureName && !r.rollback:
			c.Fail("%s: only the steps under on_failure can use failure", e)
		case fields != nil:
		case !isStep:
			c.Fail("%s: %s is not a step%s", e, document.Quote(ref.Name), r.nameHint(e, ref))
			return true // the other names are likely part of the same slip
		case position >= len(r.result.Steps):
			c.Fail("%s: step %s has not run by then; a step can use only those above it", e, ref.Name)
		default:
			fields = r.outputs(position)
		}
		if computed = true; fields != nil && ref.Field != "" && !slices.Contains(fields, ref.Field) {
			c.Fail("%s: the output of %s has no field %s%s", e, ref.Name, document.Quote(ref.Field), document.Alternatives(ref.Field, "its fields", fields))
		}
	}
	return computed
}

// outputs lists the output fields of an earlier step; nil if they are not known.
func (r *reader) outputs(position int) (fields []string) {
	switch step := r.result.Steps[position]; {
	case step.Item != "" && (!r.polling || position < len(r.result.Steps)-1):
		fields = []string{"items"}
	case step.Kind == Agent:
		fields = []string{"text"}
	case step.Kind == Check, step.Kind == Wait:
	default:
		t := r.tools.Find(step.Tool)
		if t == nil || t.Outputs == nil {
			return nil
		}
		fields = t.Outputs
	}
	return slices.Concat(fields, []string{"ok", "error"})
}

func (r *reader) inputHint(name string) string {
	if hint := suggest.Hint(name, r.result.inputNames()); hint != "" {
		return hint
	}
	return "; declare it under inputs"
}

// nameHint ends the message about a name that is neither a step nor "inputs".
func (r *reader) nameHint(e *expression.Expression, ref expression.Reference) string {
	for _, id := range hyphenated().FindAllString(e.Source, -1) {
		if _, isStep := r.position[StepID(id)]; isStep {
			return `; "-" subtracts, so rename step ` + id + " to " + strings.ReplaceAll(id, "-", "_")
		}
	}
	if _, isStep := r.position[StepID(ref.Field)]; isStep {
		return "; start with the step's id, as in ${" + ref.Field + ".FIELD}"
	}
	if r.result.input(ref.Name) != nil {
		return "; write inputs." + ref.Name
	}
	if ref.Name == itemName {
		return "; " + cmp.Or(r.item, itemName) + " is what a step with for_each calls each item"
	}
	if ref.Name == "null" {
		return "; write nil"
	}
	if r.Len() >= maxHints {
		return escapeHint
	}
	names := []StepID{inputsName}
	for _, step := range r.result.Steps {
		names = append(names, step.ID)
	}
	return document.Alternatives(StepID(ref.Name), "the names here", names) + escapeHint
}

// inDoubleBraces finds one of this plan's values in another tool's syntax, which would pass as plain text.
func (r *reader) inDoubleBraces(text string) string {
	if !strings.Contains(text, "{{") {
		return ""
	}
	for _, match := range doubleBraces().FindAllStringSubmatch(text, -1) {
		name, field := match[1], match[2]
		position, isStep := r.position[StepID(name)]
		isInput := name == inputsName && r.result.input(field) != nil
		isOutput := isStep && position < len(r.result.Steps) && slices.Contains(r.outputs(position), field)
		if match[0][0] != '$' && (isInput || isOutput) {
			return name + "." + field
		}
	}
	return ""
}
