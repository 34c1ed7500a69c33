package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/storage/record"
)

// definition is what is worked out once from a Spec.
type definition struct {
	digest record.Digest
	schema func() (*jsonschema.Resolved, error)
}

// New makes a tool. It fails if the schema is not JSON.
func New(spec Spec, run func(context.Context, Call) (Outcome, error)) (*Tool, error) {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, fmt.Errorf("define tool %s: %w", spec.Name, err)
	}
	return &Tool{Spec: spec, Run: run, definition: definition{
		digest: record.DigestOf(encoded),
		schema: sync.OnceValues(func() (*jsonschema.Resolved, error) { return compile(spec.Schema) }),
	}}, nil
}

// Variables is an argument that holds text by name. A number or a boolean counts as the text that spells it.
type Variables map[string]string

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Variables) UnmarshalJSON(object []byte) error {
	*v = Variables{}
	for name, value := range gjson.ParseBytes(object).ForEach {
		if (*v)[name.Str] = value.Raw; value.Type == gjson.String {
			(*v)[name.Str] = value.Str
		}
	}
	return nil
}

// Typed makes a built-in tool whose schema and output fields come from the structs In and Out.
func Typed[In, Out any](spec Spec, run func(context.Context, Call, In) (Out, error)) *Tool {
	for field := range reflect.TypeFor[Out]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			spec.Outputs = append(spec.Outputs, name)
		}
	}
	return Define(spec, func(ctx context.Context, call Call, in In) (Outcome, error) {
		out, err := run(ctx, call, in)
		if err != nil {
			return Outcome{}, err
		}
		outcome, err := Result(out)
		if f, ok := any(out).(interface{ Failure() string }); ok {
			outcome.Output.Failure = f.Failure()
		}
		return outcome, err
	})
}

// Define makes a built-in tool whose schema comes from the struct In. It panics if that has none, which is a programming error.
func Define[In any](spec Spec, run func(context.Context, Call, In) (Outcome, error)) *Tool {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Variables](): {Type: "object", AdditionalProperties: &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}},
	}})
	if err == nil {
		spec.Schema, err = json.Marshal(schema)
	}
	if err != nil {
		panic(err)
	}
	t, err := New(spec, func(ctx context.Context, call Call) (Outcome, error) {
		var in In
		if err := json.Unmarshal(call.Args, &in); err != nil {
			return Outcome{}, fmt.Errorf("read the arguments: %w", err)
		}
		return run(ctx, call, in)
	})
	if err != nil {
		panic(err)
	}
	return t
}

// Digest names the tool's definition. Approvals and plans pin it.
func (t *Tool) Digest() record.Digest { return t.digest }

// Access says what call would do.
func (t *Tool) Access(call Call) Access {
	var access Access
	if t.Assess != nil {
		access = t.Assess(call)
	}
	if access.Effect == "" {
		access.Effect = t.Effect
	}
	return access
}
