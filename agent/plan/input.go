package plan

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

const (
	maxOptions = 100
	maxMatched = 1024 // bytes of a value that has a pattern
)

var inputName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)

// Type is the type of an input.
type Type string

// The types, named as in JSON Schema.
const (
	String  Type = "string"
	Integer Type = "integer"
	Number  Type = "number"
	Boolean Type = "boolean"
	Array   Type = "array"
	Object  Type = "object"
)

var kinds = map[Type]document.Kind{
	String: document.String, Integer: document.Number, Number: document.Number,
	Boolean: document.Bool, Array: document.List, Object: document.Object,
}

// Input is a value that is given for each run.
type Input struct {
	Name        string
	Type        Type
	Description string
	Default     json.RawMessage // nil if there is none
	Enum        []json.RawMessage
	Pattern     string // which the whole value must match

	fallback *document.Node
	options  []*document.Node
	pattern  *regexp.Regexp
}

func (p *Plan) input(name string) *Input {
	if i := slices.IndexFunc(p.Inputs, func(in Input) bool { return in.Name == name }); i >= 0 {
		return &p.Inputs[i]
	}
	return nil
}

func (p *Plan) inputNames() (names []string) {
	for _, in := range p.Inputs {
		names = append(names, in.Name)
	}
	return names
}

func (r *reader) inputs(section document.Cursor) (inputs []Input) {
	if section.Given() && section.Node.Kind != document.Object {
		if section.Node.Kind != document.List || len(section.Node.Items) > 0 { // models write [] for none
			section.Fail("must map each name to its definition, as in: region: {type: string, default: eu}")
		}
		return nil
	}
	for name, c := range section.Fields {
		if len(inputs) == MaxInputs {
			section.Fail("there are more than %d; use fewer", MaxInputs)
			break
		}
		if !inputName().MatchString(name) {
			c.Fail("give the input a name such as dry_run: a letter, then up to 63 letters, digits and underscores")
		}
		inputs = append(inputs, r.input(name, c))
	}
	slices.SortFunc(inputs, func(a, b Input) int { return strings.Compare(a.Name, b.Name) })
	return inputs
}

func (r *reader) input(name string, c document.Cursor) Input {
	c.Object("type", "description", "default", "enum", "pattern")
	fallback, enum := c.Key("default"), c.Key("enum")
	in := Input{Name: name, Type: impliedType(fallback, enum), Description: prose(c.Key("description"), maxDescription)}
	if declared := c.Key("type"); declared.Given() {
		if in.Type = document.OneOf(declared, String, Integer, Number, Boolean, Array, Object); in.Type == "" {
			return in
		}
	}
	in.readEnum(enum)
	if r.stored { // it must open, whatever the budget was when it was made
		r.patterns = expression.Patterns{}
	}
	in.readPattern(c.Key("pattern"), &r.patterns)
	if fallback.Given() {
		var err error
		if in.fallback, err = in.accept(fallback.Node); err != nil {
			fallback.Fail("%v", err)
			return in
		}
		in.Default = in.fallback.JSON()
	}
	return in
}

// impliedType is that of an input which declares none.
func impliedType(fallback, enum document.Cursor) Type {
	example := fallback.Node
	if !fallback.Given() && enum.Given() && len(enum.Node.Items) > 0 {
		example = enum.Node.Items[0]
	}
	for _, t := range []Type{Number, Boolean, Array, Object} {
		if example != nil && example.Kind == kinds[t] {
			return t
		}
	}
	return String
}

func (in *Input) readPattern(c document.Cursor, patterns *expression.Patterns) {
	if in.Pattern = c.Text(); in.Pattern == "" {
		return
	}
	if in.Type != String || in.Enum != nil {
		c.Fail("needs type: string and no enum")
		return
	}
	var err error
	if in.pattern, err = patterns.Compile(in.Pattern); err != nil {
		c.Fail("%v", err)
		return
	}
	in.pattern.Longest() // so that a match of the whole value is found if there is one
}

func (in *Input) readEnum(c document.Cursor) {
	if !c.Is(document.List) {
		return
	}
	if n := len(c.Node.Items); n == 0 || n > maxOptions {
		c.Fail("must list from 1 to %d values", maxOptions)
		return
	}
	unlisted := *in
	for _, item := range c.Items {
		if option, err := unlisted.accept(item.Node); err != nil {
			item.Fail("%v", err)
		} else {
			in.options, in.Enum = append(in.options, option), append(in.Enum, option.JSON())
		}
	}
}
