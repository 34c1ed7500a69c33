package tool_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reprise/reprise/agent/tool"
)

const schema = `{
	"type": "object", "required": ["path"], "additionalProperties": false,
	"properties": {
		"path": {"type": "string", "minLength": 1},
		"count": {"type": "integer", "minimum": 1, "exclusiveMaximum": 10, "multipleOf": 2},
		"mode": {"enum": ["fast", "safe", "1"]},
		"tag": {"type": ["null", "string"], "pattern": "^v"},
		"edits": {"type": "array", "maxItems": 2, "items": {"$ref": "#/$defs/edit"}},
		"either": {"anyOf": [{"type": "boolean"}, {"$ref": "#/$defs/edit"}]},
		"env": {"type": "object", "additionalProperties": {"type": "string"}}
	},
	"$defs": {"edit": {"type": "object", "required": ["old"], "properties": {"old": {"type": "string"}}}}
}`

func define(t testing.TB, schema string) *tool.Tool {
	t.Helper()
	defined, err := tool.New(tool.Spec{Name: "t", Schema: json.RawMessage(schema)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return defined
}

func check(t *testing.T, schema, args, want string) {
	t.Helper()
	err := define(t, schema).Check(tool.Args(args))
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", args, err, want)
	}
}

var checks = map[string]string{
	`{"path":"a","count":2,"mode":"safe","tag":null,"edits":[{"old":"","more":1}],"either":true,"env":{"A":"b"}}`: "",

	`{"path":`:                         "cannot be read",
	`{"path":"a"} {}`:                  "cannot be read",
	`{"path":"a","path":"b"}`:          `"path" is given twice`,
	`null`:                             "must be an object, not null",
	`{"paht":"a"}`:                     "unknown argument \"paht\" (did you mean \"path\"?)\nargument \"path\" is missing",
	`{"path":1,"count":"2"}`:           "must be text, not 1; put it in quotes\nargument \"count\" must be a whole number, not text",
	`{"path":""}`:                      "have a length of at least 1",
	`{"path":"a","count":1.5}`:         "must be a whole number, not 1.5",
	`{"path":"a","count":0}`:           "be at least 1",
	`{"path":"a","count":10}`:          "be less than 10",
	`{"path":"a","count":3}`:           "multipleOf",
	`{"path":"a","mode":"fsat"}`:       `did you mean "fast"`,
	`{"path":"a","mode":1}`:            "but not as a number",
	`{"path":"a","tag":"1"}`:           "match the pattern ^v",
	`{"path":"a","edits":[{"old":1}]}`: `"edits[0].old" must be text`,
	`{"path":"a","edits":[1,2,3]}`:     "at most 2",
	`{"path":"a","either":{}}`:         `"either.old" is missing`,
	`{"path":"a","env":{"PORT":80}}`:   `"env.PORT" must be text`,
}

func TestCheck(t *testing.T) {
	for args, want := range checks {
		check(t, schema, args, want)
	}
}

// What an approver reads, what a rule tests and what the tool receives must be the same argument.
func TestLookalikeNamesAreRefused(t *testing.T) {
	const open = `{"type":"object","properties":{"path":{},"dryRun":{}}}`
	check(t, open, `{"path":"a","PATH":"b"}`, `unknown argument "PATH"`)
	check(t, open, `{"dry_run":true}`, `did you mean "dryRun"`)
	check(t, open, `{"other":true}`, "")
}

func TestSchemasAsServersWriteThem(t *testing.T) {
	for _, schema := range []string{
		`{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"a":{"type":"number","required":true,"minimum":0,"exclusiveMinimum":true}}}`,
		`{"$schema":"https://json-schema.org/draft/2019-09/schema","$id":"tool","properties":{"a":{"type":"number"},"b":{"pattern":"^(?!x)"}}}`,
		`{"properties":{"a":{"type":"number"},"b":{"$ref":"other.json"}}}`,
		`{"properties":{"b":{"$ref":"#"},"a":{"$ref":"#/definitions/pattern"}},"definitions":{"pattern":{"type":"number"}}}`,
	} {
		check(t, schema, `{"a":1,"b":"y"}`, "")
		check(t, schema, `{"a":"1"}`, "must be a number")
	}
	check(t, `{"properties":{"a":{"$ref":"#/$defs/gone"}}}`, `{}`, "the schema of t is not valid")
	check(t, `{"allOf":[{"$ref":"#"}]}`, `{}`, "cycle")
	check(t, `{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"$ref":"#/properties/a"}]}}}`, `{"a":1}`, "cycle")
}

func FuzzCheckAgreesWithTheValidator(f *testing.F) {
	for args := range checks {
		f.Add(args)
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal([]byte(schema), &parsed); err != nil {
		f.Fatal(err)
	}
	validator, err := parsed.Resolve(nil)
	if err != nil {
		f.Fatal(err)
	}
	defined := define(f, schema)
	f.Fuzz(func(t *testing.T, args string) {
		var value any
		valid := json.Unmarshal([]byte(args), &value) == nil && validator.Validate(value) == nil
		err := defined.Check(tool.Args(args))
		stricter := err != nil && (strings.Contains(err.Error(), "cannot be read") || strings.Contains(err.Error(), "unknown argument"))
		if valid != (err == nil) && !stricter {
			t.Errorf("the validator says %t, and Check %v", valid, err)
		}
	})
}
