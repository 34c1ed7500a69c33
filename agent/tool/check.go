package tool

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

func compile(raw json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

// Check reports why args do not fit the tool's schema, if they do not.
func (t *Tool) Check(args Args) error {
	schema, err := t.schema()
	if err != nil {
		return fmt.Errorf("the schema of %s is not valid: %w", t.Name, err)
	}
	var object map[string]any
	if err := json.Unmarshal(args, &object); err != nil {
		return fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	return schema.Validate(object)
}
