package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/suggest"
)

const (
	inputsName = "inputs"
	escapeHint = `. For the characters "${" themselves, write "$${"`
)

var (
	hyphenated   = regexp.MustCompile(`\w+(-\w+)+`)
	dollarBraces = regexp.MustCompile(`\$?\$\{[^}]*`)
	nameInCode   = regexp.MustCompile(`(\{\s*|[(,\s])([A-Za-z_]\w*)(\??\.\w|\[["'])?`)
	doubleBraces = regexp.MustCompile(`\$?\{\{\s*(\w+)\.(\w+)\s*\}\}`)
)

// checkReferences checks the names in an expression of the step being read, and returns the steps among them.
func (r *reader) checkReferences(c document.Cursor, e *expression.Expression) (needs []StepID) {
	for _, ref := range e.References {
		position, isStep := r.position[StepID(ref.Name)]
		switch {
		case r.Full():
		case ref.Name == inputsName:
			if ref.Field != "" && r.result.input(ref.Field) == nil {
				c.Fail("%s: there is no input %s%s", e, document.Quote(ref.Field), r.inputHint(ref.Field))
			}
		case !isStep:
			c.Fail("%s: %s is not a step%s", e, document.Quote(ref.Name), r.nameHint(e, ref))
			return needs // the other names are likely part of the same slip
		case position >= len(r.result.Steps):
			c.Fail("%s: step %s has not run by then; a step can use only those above it", e, ref.Name)
		default:
			needs = append(needs, StepID(ref.Name))
			if fields := r.outputs(position); fields != nil && ref.Field != "" && !slices.Contains(fields, ref.Field) {
				c.Fail("%s: the output of %s has no field %s%s", e, ref.Name, document.Quote(ref.Field), document.Alternatives(ref.Field, "its fields", fields))
			}
		}
	}
	return needs
}

// outputs lists the output fields of an earlier step; nil if they are not known.
func (r *reader) outputs(position int) []string {
	if t := r.tools.Find(r.result.Steps[position].Tool); t != nil {
		return t.Outputs
	}
	return nil
}

func (r *reader) inputHint(name string) string {
	if hint := suggest.Hint(name, r.result.inputNames()); hint != "" {
		return hint
	}
	return "; declare it under inputs"
}

// nameHint ends the message about a name that is neither a step nor "inputs".
func (r *reader) nameHint(e *expression.Expression, ref expression.Reference) string {
	for _, id := range hyphenated.FindAllString(e.Source, -1) {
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
	if ref.Name == "null" {
		return "; write nil"
	}
	names := []StepID{inputsName}
	for _, step := range r.result.Steps {
		names = append(names, step.ID)
	}
	return document.Alternatives(StepID(ref.Name), "the names here", names) + escapeHint
}

// checkCode refuses what looks like one of the plan's values in code. Any other ${…} is the code's own.
func (r *reader) checkCode(c document.Cursor, t *tool.Tool, env *document.Node) {
	if t == nil {
		return
	}
	for _, span := range dollarBraces.FindAllString(c.Node.Text, -1) {
		if r.Full() {
			return
		}
		if strings.HasPrefix(span, "$$") {
			c.Fail(`code is never expanded, so "$${" would stay as it is; write "${"`)
		} else if r.namesValue(span, env) {
			c.Fail("%s}: a plan's values are never put into code; %s", document.Clip(span), codeFix(t))
		}
	}
}

func codeFix(t *tool.Tool) string {
	if schema, err := document.ParseJSON(t.Schema); err == nil {
		if properties := schema.Get("properties"); properties != nil && properties.Get("params") != nil {
			return "pass the value in params"
		}
	}
	return `pass the value in env, as in env: {NAME: "${…}"}, and write "$NAME" here. Write the code's own variable without braces`
}

func (r *reader) namesValue(span string, env *document.Node) bool {
	for _, match := range nameInCode.FindAllStringSubmatch(span, -1) {
		leads, name, dotted := match[1][0] == '{', match[2], match[3] != ""
		_, isStep := r.position[StepID(name)]
		switch {
		case dotted && (isStep || name == inputsName || name == "steps"):
			return true
		case leads && (isStep || name == inputsName || r.result.input(name) != nil):
			if env == nil || env.Get(name) == nil {
				return true
			}
		}
	}
	return false
}

// checkBraces catches another tool's syntax around one of this plan's values, which would pass as plain text.
func (r *reader) checkBraces(c document.Cursor) {
	if !strings.Contains(c.Node.Text, "{{") {
		return
	}
	for _, match := range doubleBraces.FindAllStringSubmatch(c.Node.Text, -1) {
		name, field := match[1], match[2]
		position, isStep := r.position[StepID(name)]
		isInput := name == inputsName && r.result.input(field) != nil
		isOutput := isStep && position < len(r.result.Steps) && slices.Contains(r.outputs(position), field)
		if match[0][0] != '$' && (isInput || isOutput) {
			c.Fail(`{{…}} is not expanded; write ${%s.%s}. For the characters "{{" themselves, write ${"{{"}`, name, field)
		}
	}
}
