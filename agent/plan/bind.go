package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/suggest"
)

// MaxInputBytes is the size of one run's inputs together, as JSON.
const MaxInputBytes = 64 << 10

var errInputSize = fmt.Errorf("the inputs are larger than the limit of %d KiB; put large values in a file that a step reads", MaxInputBytes>>10)

// Bind checks the values that someone typed, fills in defaults, and returns one
// JSON object with every input. Its error lists all that is wrong.
func (p *Plan) Bind(typed map[string]string) (json.RawMessage, error) {
	var problems document.Problems
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		if p.input(name) == nil && !problems.Full() {
			problems.Add(0, "", "the plan has no input %s%s", document.Quote(name), document.Alternatives(name, "its inputs", p.inputNames()))
		}
	}
	bound := newObject()
	for _, in := range p.Inputs {
		value, err := in.fallback, error(nil)
		if text, given := typed[in.Name]; given {
			value, err = in.accept(in.Type.read(text))
		} else if value == nil {
			err = fmt.Errorf("has no value; run the plan with %s=VALUE, or give the input a default", in.Name)
		}
		if err != nil {
			problems.Add(0, "input "+in.Name, "%v", err)
		}
		bound.Add(in.Name, value)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	inputs := bound.JSON()
	if len(inputs) > MaxInputBytes {
		return nil, errInputSize
	}
	if err := p.checkSize(inputs); err != nil {
		return nil, err
	}
	return inputs, nil
}

// accept converts a typed value, a default or an option to the input's type, and checks it.
func (in Input) accept(given *document.Node) (*document.Node, error) {
	if len(given.Text) > MaxInputBytes {
		return nil, errInputSize
	}
	if !utf8.ValidString(given.Text) {
		return nil, errors.New("is not UTF-8 text")
	}
	value := in.Type.convert(given)
	if value == nil {
		return nil, fmt.Errorf("must be %s, not %s", examples[in.Type], document.Clip(string(given.JSON())))
	}
	if in.pattern != nil && len(value.Text) > maxMatched {
		return nil, fmt.Errorf("is longer than the %d bytes that a value with a pattern may have", maxMatched)
	}
	if in.pattern != nil && !slices.Equal(in.pattern.FindStringIndex(value.Text), []int{0, len(value.Text)}) {
		return nil, fmt.Errorf("the whole of %s must match the pattern %s", document.Quote(value.Text), document.Clip(in.Pattern))
	}
	encoded := value.JSON()
	if in.Enum != nil && !slices.ContainsFunc(in.Enum, func(option json.RawMessage) bool { return bytes.Equal(option, encoded) }) {
		var names []string
		for _, option := range in.Enum {
			names = append(names, strings.Trim(string(option), `"`))
		}
		return nil, fmt.Errorf("must be one of %s%s", document.Join(names), suggest.Hint(value.Text, names))
	}
	return value, nil
}

var examples = map[Type]string{
	String: "text", Integer: "a whole number such as 1200", Number: "a number such as 1200.5", Boolean: "true or false",
	Array: `a list such as ["a", "b"]`, Object: `an object such as {"a": 1}`,
}

// read takes a typed list or object as YAML or JSON, and anything else as text.
func (t Type) read(typed string) *document.Node {
	if t == Array || t == Object {
		if n, err := document.Parse([]byte(typed)); err == nil {
			return n
		}
	}
	return document.Text(typed)
}

// convert returns n as a value of the type, or nil. Text stays exactly as it was written.
func (t Type) convert(n *document.Node) *document.Node {
	text := strings.TrimSpace(n.Text)
	switch t {
	case String:
		if n.Kind == document.String || n.Kind == document.Number || n.Kind == document.Bool {
			return document.Text(n.Text)
		}
	case Integer, Number:
		if document.IsNumber(text) && !document.Oversized(text) && (t == Number || !strings.ContainsAny(text, ".eE")) {
			return &document.Node{Kind: document.Number, Text: text}
		}
	case Boolean:
		if value, ok := document.ParseBool(text); ok {
			return document.Boolean(value)
		}
	case Array, Object:
		if n.Kind == kinds[t] {
			n.Sort()
			return n
		}
	}
	return nil
}

// Lacks reports whether some input has neither a typed value nor a default.
func (p *Plan) Lacks(typed map[string]string) bool {
	return slices.ContainsFunc(p.Inputs, func(in Input) bool {
		_, given := typed[in.Name]
		return !given && in.Default == nil
	})
}
