package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/internal/document"
)

// tableField is the output field that holds a table, as a reference until an expression looks inside.
const tableField = "table"

// truncatedField is set in an output that holds only a part of some text, which must not pass for the whole.
const truncatedField = "truncated"

// Limits on the outputs that one step's expressions read together. A value takes about 150 bytes, however short it is.
const (
	MaxRead       = 64 << 20 // bytes of JSON
	maxReadValues = 2_000_000
)

// ErrLarge says that a step reads too much.
var ErrLarge = fmt.Errorf("one step's expressions may read %d MiB and %d values; use fewer rows, columns or items, or pass a table whole to table_summary",
	MaxRead>>20, maxReadValues)

// Source gives the value of a step, of the run or of the failure. With rows, its table is a list of row objects.
type Source func(name string, rows bool) (json.RawMessage, error)

// Values is what expressions can name. Each is parsed once, however many items read it.
type Values struct {
	inputs json.RawMessage
	source Source
	parsed map[valueKey]parsed
	worked int // operations, of every expression so far
}

type valueKey struct {
	name string
	rows bool
}

type parsed struct {
	node         *document.Node
	size, values int
	cut          string // the field, if any, of which a tool kept only a part
}

// NewValues takes what [Plan.Bind] returned. Before a run, source is nil.
func NewValues(inputs json.RawMessage, source Source) *Values {
	return &Values{inputs: inputs, source: source, parsed: map[valueKey]parsed{}}
}

// Forget has a value fetched again when it is next needed.
func (v *Values) Forget(name string) {
	delete(v.parsed, valueKey{name, false})
	delete(v.parsed, valueKey{name, true})
}

// Item is one entry of a for_each.
type Item struct{ node *document.Node }

// String is the item as text, or as JSON if it is not text.
func (i Item) String() string {
	if i.node.Kind == document.String {
		return i.node.Text
	}
	return i.JSON()
}

// JSON is the item as JSON.
func (i Item) JSON() string { return string(i.node.JSON()) }

// Use makes an item the one in hand of a step's for_each.
func (v *Values) Use(s Step, item Item) {
	if s.Item == "" {
		return
	}
	p := parsed{node: item.node, size: len(item.node.JSON()), cut: cutField(item.node)}
	v.parsed[valueKey{s.Item, false}], v.parsed[valueKey{s.Item, true}] = p, p
}

func (v *Values) get(key valueKey) (p parsed, err error) {
	if p, ok := v.parsed[key]; ok {
		return p, nil
	}
	data := v.inputs
	switch {
	case key.name == inputsName:
	case v.source == nil:
		return p, fmt.Errorf("%s is not known until the plan runs", key.name)
	default:
		if data, err = v.source(key.name, key.rows); err != nil {
			return p, err
		}
	}
	p.size, p.values = len(data), document.CountValues(data)
	size, values := p.size, p.values
	for _, held := range v.parsed {
		if held.values > 0 { // an item is a part of another value
			size, values = size+held.size, values+held.values
		}
	}
	if size > MaxRead || values > maxReadValues {
		return p, fmt.Errorf("the output of %s is too large: %w", key.name, ErrLarge)
	}
	if p.node, err = document.ParseJSON(data); err != nil {
		return p, fmt.Errorf("the output of %s cannot be read: %w", key.name, err)
	}
	p.cut = cutField(p.node)
	v.parsed[key] = p
	return p, nil
}

// cutField finds the text that an output, or one of its items, says is truncated.
func cutField(output *document.Node) (cut string) {
	if items := output.Get("items"); items != nil {
		for _, item := range items.Items {
			cut = cmp.Or(cut, cutField(item))
		}
	}
	if flag := output.Get(truncatedField); flag == nil || !flag.True() {
		return cut
	}
	longest := 0
	for _, field := range []string{"stdout", "stderr", "text"} {
		if n := output.Get(field); n != nil && len(n.Text) > longest {
			cut, longest = field, len(n.Text)
		}
	}
	return cut
}

func (v *Values) tally(scope *expression.Scope) { v.worked += scope.Worked() }

// define puts in scope what the expressions name.
func (v *Values) define(scope *expression.Scope, expressions ...*expression.Expression) error {
	rows := map[string]bool{}
	for _, e := range expressions {
		for _, ref := range e.References {
			rows[ref.Name] = rows[ref.Name] || ref.Field == "" || ref.Field == tableField
		}
	}
	for _, e := range expressions {
		for _, ref := range e.References {
			p, err := v.get(valueKey{ref.Name, rows[ref.Name]})
			if err != nil {
				return err
			}
			if p.cut != "" && strings.Contains(e.Source, p.cut) && !strings.Contains(e.Source, truncatedField) {
				return fmt.Errorf("%s: the %s of %s was too long to keep whole; have the step give less, or test its %s in the same expression",
					e, p.cut, ref.Name, truncatedField)
			}
			scope.Set(ref.Name, p.node, p.size)
		}
	}
	return nil
}

// reference returns the table that e only names, as in rows.table, without loading its rows. Otherwise it is nil.
func (v *Values) reference(e *expression.Expression) (*document.Node, error) {
	if e == nil || len(e.References) != 1 || strings.TrimSpace(e.Source) != e.References[0].Name+"."+tableField {
		return nil, nil
	}
	p, err := v.get(valueKey{name: e.References[0].Name})
	if err != nil {
		return nil, err
	}
	return p.node.Get(tableField), nil
}

func (v *Values) evaluate(e *expression.Expression) (*document.Node, error) {
	var scope expression.Scope
	defer v.tally(&scope)
	if err := v.define(&scope, e); err != nil {
		return nil, err
	}
	return e.Evaluate(&scope)
}

// Holds works out a condition.
func (v *Values) Holds(e *expression.Expression) (bool, error) {
	result, err := v.evaluate(e)
	if err != nil {
		return false, err
	}
	if result.Kind != document.Bool {
		return false, fmt.Errorf("%s gives %s, not true or false; compare it with something", e, result.Kind)
	}
	return result.True(), nil
}

// Seen lists the values that a condition read, to show why it does not hold.
func (v *Values) Seen(e *expression.Expression) string {
	var seen []string
	for _, ref := range e.References {
		p, err := v.get(valueKey{name: ref.Name})
		name, value := ref.Name, p.node
		if err == nil && ref.Field != "" {
			name, value = name+"."+ref.Field, value.Get(ref.Field)
		}
		if err != nil || value == nil || ref.Field == tableField {
			continue
		}
		if told := name + " is " + document.Clip(string(value.JSON())); !slices.Contains(seen, told) {
			seen = append(seen, told)
		}
	}
	return strings.Join(seen, ", ")
}
