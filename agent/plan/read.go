package plan

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

// Characters in what cards show.
const (
	maxTitle       = 200
	maxDescription = 2000
)

var (
	planName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	stepID   = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

	// reserved words mean something else in an expression.
	reserved = strings.Fields("inputs item run failure true false nil let if else in not and or matches contains startsWith endsWith")

	planKeys = keys{known: []string{"name", "description", "inputs", "files", "lock", "steps", "on_failure", "report"}, pinned: "tools"}
)

// keys are those of one kind of object.
type keys struct {
	known  []string
	pinned string // only the normal form has it
}

// reader builds a plan from a document, noting each problem and going on.
type reader struct {
	document.Problems
	tools  tool.Catalog
	stored bool // the document is a normal form, whose tools were checked when it was made

	result   Plan
	patterns expression.Patterns
	position map[StepID]int // of every step, those not yet read included
	item     string         // the name of the for_each item that is in scope
	polling  bool           // an until is being read
	rollback bool           // on_failure is being read
}

func (r *reader) plan(root *document.Node) (*Plan, error) {
	if root.Kind != document.Object {
		return nil, errors.New("this is not a plan; write YAML or JSON with a name and a list of steps, each with id, tool and args")
	}
	c, p := r.At(root, ""), &r.result
	r.object(c, planKeys)
	p.Name = strings.TrimSpace(c.Key("name").Text())
	if !planName().MatchString(p.Name) {
		c.Key("name").Fail("give the plan a name such as restart-export: up to 64 letters, digits, hyphens, dots and underscores")
	}
	p.Description = prose(c.Key("description"), maxDescription)
	p.Inputs = r.inputs(c.Key("inputs"))
	p.Files = r.files(c.Key("files"))
	p.Tools = map[record.ToolName]record.Digest{}
	r.steps(c)
	p.lock = r.text(c.Key("lock"), func(c document.Cursor, e *expression.Expression) {
		if r.checkReferences(c, e) {
			c.Fail("%s: a lock is taken before any step runs, so it can use only inputs", e)
		}
	})
	p.report = r.text(c.Key("report"), func(c document.Cursor, e *expression.Expression) { r.checkReferences(c, e) })
	if r.stored {
		for _, step := range p.Steps {
			if step.Kind == Tool {
				p.Tools[step.Tool] = record.Digest(c.Key(planKeys.pinned).Key(string(step.Tool)).Text())
			}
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
	if r.stored && c.Given() {
		rest := *c.Node
		rest.Fields = slices.DeleteFunc(slices.Clone(rest.Fields), func(f document.Field) bool { return f.Key == k.pinned })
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

func (r *reader) text(c document.Cursor, check func(document.Cursor, *expression.Expression)) (t text) {
	if t.source = strings.TrimSpace(c.Text()); t.source == "" {
		return t
	}
	var err error
	if t.template, err = expression.ParseTemplate(t.source); err != nil {
		c.Fail("%v%s", err, escapeHint)
		return t
	}
	for _, e := range t.template.Expressions {
		check(c, e)
	}
	return t
}

func (r *reader) steps(c document.Cursor) {
	main, rollback := c.Key("steps"), c.Key("on_failure")
	if !main.Given() || len(main.Node.Items) == 0 {
		main.Fail(`must be a list of at least one step, each starting with "- id:"`)
		return
	}
	all := main.Node.Items
	if r.result.Main = len(all); rollback.Is(document.List) {
		all = slices.Concat(all, rollback.Node.Items)
	}
	if len(all) > MaxSteps {
		main.Fail("there are more than %d; split the plan", MaxSteps)
		return
	}
	r.position = map[StepID]int{}
	for i, n := range slices.Backward(all) {
		if id := n.Get("id"); id != nil && stepID().MatchString(id.Text) {
			r.position[StepID(id.Text)] = i
		}
	}
	for _, c := range main.Items {
		r.result.Steps = append(r.result.Steps, r.step(c))
	}
	if r.rollback = true; len(all) > r.result.Main {
		for _, c := range rollback.Items {
			r.result.Steps = append(r.result.Steps, r.step(c))
		}
	}
	r.rollback = false
}
