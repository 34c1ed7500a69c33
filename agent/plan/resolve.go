package plan

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

// arguments are a step's, with the strings to expand compiled.
type arguments struct {
	root      *document.Node
	templates map[*document.Node]*expression.Template
}

// takesTables lists the tools that are given a table by reference.
var takesTables = []record.ToolName{"table_summary", "chart"}

// Resolve works out the arguments. The same values always give the same bytes.
// The gate checks the result against the tool's schema.
func (s Step) Resolve(v *Values) (tool.Args, error) {
	if len(s.args.templates) == 0 {
		return s.Args, nil
	}
	var scope expression.Scope
	defer v.tally(&scope)
	resolved, err := substitute(s.args.root, func(n *document.Node) (*document.Node, error) {
		t := s.args.templates[n]
		if t == nil {
			return n, nil
		}
		if slices.Contains(takesTables, s.Tool) {
			if ref, err := v.reference(t.Alone()); ref != nil || err != nil {
				return ref, err
			}
		}
		if err := v.define(&scope, t.Expressions...); err != nil {
			return nil, err
		}
		if n == s.args.root.Get("url") {
			return t.ExpandWith(&scope, escapeInURL)
		}
		return t.Expand(&scope)
	})
	if err != nil {
		return nil, err
	}
	for i, field := range resolved.Fields {
		if (tool.TakesSecrets(field.Key) || s.Tool == "browser_fill") && s.args.smuggles(s.args.root.Fields[i].Value, field.Value) {
			return nil, fmt.Errorf("a value for %s holds {{secret:…}}; a secret is filled in only where the plan itself names it", field.Key)
		}
	}
	return resolved.JSON(), nil
}

// smuggles reports whether expanding written has made a secret's placeholder.
func (a arguments) smuggles(written, resolved *document.Node) bool {
	var spelt []string
	_, _ = substitute(written, func(n *document.Node) (*document.Node, error) {
		texts := []string{n.Text}
		if t := a.templates[n]; t != nil {
			texts = t.Texts()
		}
		for _, text := range texts {
			spelt = append(spelt, tool.Labels(text)...)
		}
		return n, nil
	})
	var made []string
	_, _ = substitute(resolved, func(n *document.Node) (*document.Node, error) {
		made = append(made, tool.Labels(n.Text)...)
		return n, nil
	})
	return !slices.Equal(spelt, made)
}

var hostPart = lazy.Regexp(`^[A-Za-z0-9_.:-]*$`)

// escapeInURL keeps a value within its place in an address. One at the very start is the address's base.
func escapeInURL(before, value string) (string, error) {
	_, afterScheme, _ := strings.Cut(before, "://")
	switch {
	case before == "":
		return value, nil
	case strings.ContainsAny(before, "?#"):
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), nil
	case !strings.Contains(afterScheme, "/") && !hostPart().MatchString(value):
		return "", fmt.Errorf("%s cannot be part of a host name; put a / before a value that belongs in the path", document.Quote(value))
	case value == "." || value == "..":
		return "", fmt.Errorf("%q would lead to another path", value)
	}
	return url.PathEscape(value), nil
}

// Items works out the list of a step's for_each.
func (s Step) Items(v *Values) ([]Item, error) {
	var scope expression.Scope
	defer v.tally(&scope)
	list, err := substitute(s.each.root, func(n *document.Node) (*document.Node, error) {
		t := s.each.templates[n]
		if t == nil {
			return n, nil
		}
		if err := v.define(&scope, t.Expressions...); err != nil {
			return nil, err
		}
		return t.Expand(&scope)
	})
	switch {
	case err != nil:
		return nil, err
	case list.Kind != document.List:
		return nil, fmt.Errorf("for_each needs a list, not %s; split(…) or fromJSON(…) makes one of text", list.Kind)
	case len(list.Items) > MaxItems:
		return nil, fmt.Errorf("for_each has %d items, and the limit is %d; narrow the list", len(list.Items), MaxItems)
	}
	items := make([]Item, len(list.Items))
	for i, n := range list.Items {
		items[i] = Item{n}
	}
	return items, nil
}

// EachCall visits the arguments of each call that a step which is not computed will make.
// They are nil for a call that has none because the step's condition rules it out.
func (s Step) EachCall(v *Values, visit func(tool.Args) error) (err error) {
	items := make([]Item, 1)
	if s.Item != "" {
		if items, err = s.Items(v); err != nil && (s.IfPerItem() || !s.ruledOut(v)) {
			return err
		}
	}
	for _, item := range items {
		v.Use(s, item)
		args, err := s.Resolve(v)
		if err == nil {
			err = visit(args)
		}
		if err != nil && s.ruledOut(v) {
			err = visit(nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// IfPerItem reports whether the step's condition is about each item, and not about the whole step.
func (s Step) IfPerItem() bool {
	return s.If != nil && slices.ContainsFunc(s.If.References, func(r expression.Reference) bool { return r.Name == s.Item })
}

// ruledOut reports whether the step's condition is known not to hold.
func (s Step) ruledOut(v *Values) bool {
	if s.If == nil {
		return false
	}
	holds, err := v.Holds(s.If)
	return err == nil && !holds
}

// Pause is how long a wait step with these arguments lasts.
func Pause(args tool.Args) (time.Duration, error) {
	return ParseWait(gjson.GetBytes(args, "duration").String())
}

// maxLock is the length of the longest lock, in bytes.
const maxLock = 500

// Lock is the value for which only one run may be under way; empty if there is none.
func (p *Plan) Lock(v *Values) (string, error) {
	t := p.lock.template
	if t == nil {
		return "", nil
	}
	var scope expression.Scope
	if err := v.define(&scope, t.Expressions...); err != nil {
		return "", err
	}
	n, err := t.Expand(&scope)
	if err != nil {
		return "", fmt.Errorf("lock: %w", err)
	}
	if lock := (Item{n}).String(); lock != "" && len(lock) <= maxLock {
		return lock, nil
	}
	return "", fmt.Errorf("lock: it must have from 1 to %d bytes", maxLock)
}

// Report works out the values of the plan's report, apart from its Markdown so that none can act as markup.
func (p *Plan) Report(v *Values) (*record.Report, error) {
	t := p.report.template
	if t == nil {
		return nil, nil
	}
	report, size := &record.Report{Texts: t.Texts()}, 0
	for _, e := range t.Expressions {
		value, err := v.reference(e)
		if value == nil && err == nil {
			value, err = v.evaluate(e)
		}
		if err != nil {
			return nil, err
		}
		encoded := value.JSON()
		if size += len(encoded); size > MaxBytes {
			return nil, fmt.Errorf("%s takes it past %d MiB; show less", e, MaxBytes>>20)
		}
		report.Values = append(report.Values, encoded)
	}
	return report, nil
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
