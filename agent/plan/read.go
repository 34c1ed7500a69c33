package plan

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// Characters in what cards show.
const (
	maxTitle       = 200
	maxDescription = 2000
)

var (
	planName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	stepID   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

	// reserved words mean something else in an expression.
	reserved = strings.Fields("inputs item run failure true false nil let if else in not and or matches contains startsWith endsWith")

	planKeys = keys{
		known:       []string{"name", "description", "inputs", "steps"},
		pinned:      "tools",
		unsupported: []string{"on_failure", "lock", "report", "files"},
	}
	stepKeys = keys{
		known:  []string{"id", "title", "tool", "args"},
		pinned: "verbatim",
		unsupported: slices.Concat(otherKinds, []string{
			"if", "for_each", "item", "concurrency", "retry", "timeout", "confirm", "on_error", "until", "every", "expect", "unattended",
		}),
	}
	otherKinds = []string{"check", "wait", "agent"}
)

// keys are those of one kind of object.
type keys struct {
	known       []string
	pinned      string   // only the normal form has it
	unsupported []string // part of the format, but nothing here can run them
}

// reader builds a plan from a document, noting each problem and going on.
type reader struct {
	document.Problems
	tools  tool.Catalog
	stored bool // the document is a normal form, whose tools were checked when it was made

	result   Plan
	position map[StepID]int // of every step, those not yet read included
}

func (r *reader) plan(root *document.Node) (*Plan, error) {
	if root.Kind != document.Object {
		return nil, errors.New("this is not a plan; write YAML or JSON with a name and a list of steps, each with id, tool and args")
	}
	c, p := r.At(root, ""), &r.result
	r.object(c, planKeys)
	p.Name = strings.TrimSpace(c.Key("name").Text())
	if !planName.MatchString(p.Name) {
		c.Key("name").Fail("give the plan a name such as restart-export: up to 64 letters, digits, hyphens, dots and underscores")
	}
	p.Description = prose(c.Key("description"), maxDescription)
	p.Inputs = r.inputs(c.Key("inputs"))
	p.Tools = map[record.ToolName]record.Digest{}
	r.steps(c.Key("steps"))
	if r.stored {
		for _, step := range p.Steps {
			p.Tools[step.Tool] = record.Digest(c.Key(planKeys.pinned).Key(string(step.Tool)).Text())
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	plan := *p
	plan.normal = plan.tree(true).JSON()
	return &plan, nil
}

// object checks the keys at c, and reports whether it is an object.
func (r *reader) object(c document.Cursor, k keys) bool {
	if c.Given() && c.Node.Kind == document.Object {
		rest := *c.Node
		rest.Fields = slices.DeleteFunc(slices.Clone(rest.Fields), func(f document.Field) bool {
			if slices.Contains(k.unsupported, f.Key) {
				r.Add(f.Line, c.Where, "this version of Reprise does not support %q; use only: %s", f.Key, document.Join(k.known))
				return true
			}
			return r.stored && f.Key == k.pinned
		})
		c.Node = &rest
	}
	return c.Object(k.known...)
}

func prose(c document.Cursor, limit int) string {
	text := strings.TrimSpace(c.Text())
	if utf8.RuneCountInString(text) > limit {
		c.Fail("is longer than %d characters; shorten it", limit)
	}
	return text
}

func (r *reader) steps(list document.Cursor) {
	if !list.Given() || len(list.Node.Items) == 0 {
		list.Fail(`must be a list of at least one step, each starting with "- id:"`)
		return
	}
	if len(list.Node.Items) > MaxSteps {
		list.Fail("there are more than %d; split the plan", MaxSteps)
		return
	}
	r.position = map[StepID]int{}
	for i, n := range slices.Backward(list.Node.Items) {
		if id := n.Get("id"); id != nil && stepID.MatchString(id.Text) {
			r.position[StepID(id.Text)] = i
		}
	}
	for _, c := range list.Items {
		r.result.Steps = append(r.result.Steps, r.step(c))
	}
}

func (r *reader) step(c document.Cursor) (step Step) {
	id := c.Key("id")
	step.ID = StepID(id.Text())
	first, valid := r.position[step.ID]
	if valid {
		c.Where = "step " + string(step.ID)
	}
	if !r.object(c, stepKeys) && c.Given() {
		return step
	}
	switch {
	case !valid:
		id.Fail("give the step an id such as read_config: a letter, then up to 63 letters, digits and underscores")
	case slices.Contains(reserved, string(step.ID)):
		id.Fail("%q means something else in ${…}; choose another id, such as %[1]s_step", step.ID)
	case first != len(r.result.Steps):
		id.Fail("an earlier step is also called %q; give each its own id", step.ID)
	}
	step.Title = strings.Join(strings.Fields(prose(c.Key("title"), maxTitle)), " ")
	if !slices.ContainsFunc(otherKinds, func(kind string) bool { return c.Key(kind).Given() }) {
		r.call(c, &step)
	}
	return step
}
