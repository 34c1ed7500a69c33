package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

// reference matches the escape, a parameter with its name as the group, or a ${ that starts neither.
var reference = lazy.Regexp(`\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?`)

type param struct{ *jsonschema.Schema }

// newParam is stricter than the check of a call, which ignores what it cannot read: a mistyped limit must not be no limit.
func newParam(raw json.RawMessage) (param, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(raw, &s); err != nil {
		return param{}, errors.New("is not a JSON Schema; write one such as {type: string} or {enum: [staging, prod]}")
	}
	if len(s.Extra) > 0 {
		return param{}, fmt.Errorf("JSON Schema has no keyword %s; correct or remove it", document.Quote(slices.Min(slices.Collect(maps.Keys(s.Extra)))))
	}
	if s.Type == "" && s.Types == nil && s.Enum == nil {
		s.Type = "string"
	}
	for _, kind := range append([]string{s.Type}, s.Types...) {
		if !slices.Contains([]string{"", "string", "integer", "number", "boolean"}, kind) {
			return param{}, errors.New("a parameter is one argument, so its type must be string, integer, number or boolean")
		}
	}
	if _, err := s.Resolve(nil); err != nil {
		return param{}, errors.New("its pattern is not RE2, or its $ref leads nowhere; correct it")
	}
	if _, err := s.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true}); err != nil {
		return param{}, errors.New("its default does not fit its schema; change one of them")
	}
	return param{&s}, nil
}

func objectSchema(params map[string]param) (json.RawMessage, error) {
	object := struct {
		Type       string           `json:"type"`
		Properties map[string]param `json:"properties"`
		Required   []string         `json:"required,omitempty"`
		Others     bool             `json:"additionalProperties"`
	}{Type: "object", Properties: params}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if params[name].Default == nil {
			object.Required = append(object.Required, name)
		}
	}
	return json.Marshal(object)
}

// text is the parameter's value as it was written. Given is nil if the call leaves it out.
func (p param) text(given *document.Node) (text string, ok bool) {
	if given == nil {
		var err error
		if given, err = document.ParseJSON(p.Default); err != nil {
			return "", false
		}
	}
	return given.Text, given.Kind == document.String || given.Kind == document.Number || given.Kind == document.Bool
}

// signs lists what a value may not start an argument with. Some programs read
// flags from @file or take +command, so those need a schema that expects them.
func (p param) signs() string {
	if p.Enum != nil || p.Pattern != "" {
		return "-"
	}
	return "-+@"
}

// fill makes exactly one argument of each item of argv. A value is never expanded in turn.
func (c command) fill(args tool.Args) ([]string, error) {
	given, err := document.ParseJSON(args)
	if err != nil {
		return nil, fmt.Errorf("read the arguments: %w", err)
	}
	values := map[string]string{}
	for name, p := range c.params {
		var ok bool
		if values[name], ok = p.text(given.Get(name)); !ok {
			return nil, fmt.Errorf("argument %q must be text, a number, true or false", name)
		}
	}
	argv := make([]string, len(c.Argv))
	for i, template := range c.Argv {
		argv[i] = reference().ReplaceAllStringFunc(template, func(match string) string {
			if match == "$${" {
				return "${"
			}
			return values[match[len("${"):len(match)-1]]
		})
		// The first character may come from any of the parameters, or from after empty ones.
		for _, match := range reference().FindAllStringSubmatch(template, -1) {
			if p, ok := c.params[match[1]]; ok && strings.HasPrefix(template, "${") && strings.IndexAny(argv[i], p.signs()) == 0 {
				return nil, fmt.Errorf("argument %q would start with %q, which the program could take for a flag; give another value, or ./ before a path", match[1], argv[i][:1])
			}
		}
	}
	return argv, nil
}
