package tool

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reprise/reprise/internal/document"
)

// compile reads a schema of any draft, without loading another.
func compile(raw json.RawMessage) (*jsonschema.Resolved, error) {
	root, err := document.ParseJSON(raw)
	if err != nil {
		return nil, err
	}
	dropUncheckable(root)
	var schema jsonschema.Schema
	if err := json.Unmarshal(root.JSON(), &schema); err != nil {
		return nil, err
	}
	// The validator knows two drafts, each by an exact name.
	older := strings.Contains(schema.Schema, "draft-0") || strings.Contains(schema.Schema, "2019-09")
	if schema.Schema = ""; older {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	}
	return schema.Resolve(nil)
}

// dropUncheckable removes the keywords that would make the validator refuse a
// whole schema. The server that wrote them still enforces them.
func dropUncheckable(schema *document.Node) {
	schema.Fields = slices.DeleteFunc(schema.Fields, func(f document.Field) bool {
		switch f.Key {
		case "$id":
			return true
		case "$ref":
			return f.Value.Text != "#" && !strings.HasPrefix(f.Value.Text, "#/")
		case "pattern": // JavaScript's have lookaheads
			_, err := regexp.Compile(f.Value.Text)
			return err != nil
		case "exclusiveMinimum", "exclusiveMaximum", "required": // flags before draft 6
			return f.Value.Kind == document.Bool
		}
		return false
	})
	for _, item := range schema.Items {
		dropUncheckable(item)
	}
	for _, f := range schema.Fields {
		switch f.Key {
		case "const", "enum", "default", "examples":
		case "properties", "patternProperties", "$defs", "definitions":
			for _, named := range f.Value.Fields {
				dropUncheckable(named.Value)
			}
		default:
			dropUncheckable(f.Value)
		}
	}
}
