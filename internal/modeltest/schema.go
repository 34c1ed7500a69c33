package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// checkSchema applies OpenAI's rules for a function's parameters.
func checkSchema(raw json.RawMessage) error {
	var root jsonschema.Schema
	switch err := json.Unmarshal(raw, &root); {
	case err != nil:
		return fmt.Errorf("not a JSON Schema: %w", err)
	case root.Type != "object":
		return errors.New(`the root must have type "object"`)
	case root.Properties == nil:
		return errors.New("the root has no properties")
	case root.OneOf != nil || root.AnyOf != nil || root.AllOf != nil || root.Enum != nil || root.Not != nil:
		return errors.New("the root must not have oneOf, anyOf, allOf, enum or not")
	}
	return checkArrays(&root)
}

func checkArrays(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	if (s.Type == "array" || slices.Contains(s.Types, "array")) && s.Items == nil {
		return errors.New("an array has no items")
	}
	children := slices.Concat([]*jsonschema.Schema{s.Items, s.AdditionalProperties}, s.PrefixItems, s.AnyOf, s.OneOf, s.AllOf)
	for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		children = slices.AppendSeq(children, maps.Values(named))
	}
	for _, child := range children {
		if err := checkArrays(child); err != nil {
			return err
		}
	}
	return nil
}
