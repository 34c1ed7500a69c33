package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

// maxMisfits is the most that one check reports.
const maxMisfits = 10

// Check reports why args do not fit the tool's schema, if they do not.
func (t *Tool) Check(args Args) error {
	root, err := document.ParseJSON(args)
	if err != nil {
		return fmt.Errorf("the arguments cannot be read: %w", err)
	}
	var texts []string
	for _, misfit := range t.Misfits(root, nil) {
		texts = append(texts, misfit.Text)
	}
	if len(texts) > 0 {
		return errors.New(strings.Join(texts, "\n"))
	}
	return nil
}

// Misfits lists what is wrong with arguments of which some are not known yet.
// Of a value in open only the kind is checked, and not even that if it is null.
func (t *Tool) Misfits(args *document.Node, open map[*document.Node]bool) []document.Problem {
	schema, err := t.schema()
	if err != nil {
		return misfit(args.Line, "the schema of %s is not valid: %v", t.Name, err)
	}
	if args.Kind != document.Object {
		return misfit(args.Line, "the arguments must be an object, not %s", args.Kind)
	}
	if t.Captures() && args.Get(Capture) != nil {
		own := *args
		own.Fields = slices.DeleteFunc(slices.Clone(args.Fields), func(f document.Field) bool { return f.Key == Capture })
		args = &own
	}
	// The explainer words the common faults and finds them all. The validator
	// knows every keyword, but stops at the first fault and needs every value.
	found := explainer{schema.Schema(), open}.value(schema.Schema(), args, "", nil)
	if len(found) > 0 || len(open) > 0 {
		return found[:min(len(found), maxMisfits)]
	}
	var object map[string]any
	if err = json.Unmarshal(args.JSON(), &object); err == nil {
		err = schema.Validate(object)
	}
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "validating root: ")
		return misfit(args.Line, "the arguments do not fit the schema: %.300s", cause)
	}
	return nil
}

func misfit(line int, format string, args ...any) []document.Problem {
	return []document.Problem{{Line: line, Text: fmt.Sprintf(format, args...)}}
}
