package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestPortableSchema(t *testing.T) {
	const root = `{"type":"object","properties":`
	for _, tc := range []struct {
		in, want string
		style    schemaStyle
	}{
		{in: ``, want: root + `{}}`},
		{in: `null`, want: root + `{}}`},
		{
			in:   `{"$schema":"x", "title":"T", "properties":{"z":{"title":"Z","maximum":12345678901234567890},"title":true},"additionalProperties":false}`,
			want: root + `{"z":{"maximum":12345678901234567890},"title":{}}}`,
		},
		{
			in:   `{"properties":{"a":{"anyOf":[{"type":["null","array"]},{"const":"x"}],"default":{"title":"kept"}}}}`,
			want: root + `{"a":{"anyOf":[{"type":["null","array"],"items":{}},{"enum":["x"]}],"default":{"title":"kept"}}}}`,
		},
		{
			in:   `{"oneOf":[{"properties":{"a":{}}},{"$ref":"#/$defs/B"}],"not":{},"$defs":{"B":{"properties":{"a":{},"b":{}}}}}`,
			want: root + `{"a":{},"b":{}},"$defs":{"B":{"properties":{"a":{},"b":{}}}}}`,
		},
		{in: `{"properties":{"u":{"format":"uri"}}}`, want: root + `{"u":{"format":"uri"}}}`},
		{in: `{"properties":{"u":{"format":"uri"}}}`, want: root + `{"u":{}}}`, style: schemaStyle{gemini: true}},
		{
			in:   `{"properties":{"description":{"type":["null","array"],"description":"Gone","items":{"type":"string"}}},"additionalProperties":true}`,
			want: root + `{"description":{"type":"array","items":{"type":"string"}}},"additionalProperties":true}`, style: schemaStyle{bare: true},
		},
	} {
		if got, err := portableSchema([]byte(tc.in), tc.style); err != nil || string(got) != tc.want {
			t.Errorf("%s\n got %s, %v\nwant %s", tc.in, got, err, tc.want)
		}
	}
}

func TestBadToolsAreRefusedBeforeSending(t *testing.T) {
	var many []Tool
	for i := range maxTools + 1 {
		many = append(many, Tool{Name: fmt.Sprint("t", i)})
	}
	deep := strings.Repeat(`{"items":`, 100) + "{}" + strings.Repeat("}", 100)
	for want, tools := range map[string][]Tool{
		"at most 128": many,
		`"a.b"`:       {{Name: "a.b"}},
		"not JSON":    {{Name: "a", Schema: []byte("{")}},
		"64 deep":     {{Name: "a", Schema: []byte(deep)}},
	} {
		_, err := connect(t, Config{}, always(200, sse("[DONE]"))).Complete(t.Context(), Request{Tools: tools}, nil)
		wantError(t, err, KindRejected, want)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add([]byte(`{"anyOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"properties":{"b":{"type":"array","const":1}}}}}`))
	f.Fuzz(func(t *testing.T, schema []byte) {
		once, err := portableSchema(schema, schemaStyle{})
		if err != nil {
			if !strings.HasPrefix(err.Error(), "its schema") {
				t.Fatalf("the rewritten schema is not JSON: %v", err)
			}
			return
		}
		if twice, err := portableSchema(once, schemaStyle{}); err != nil || string(twice) != string(once) || gjson.GetBytes(once, "type").Str != "object" {
			t.Fatalf("%s became %s, %v", once, twice, err)
		}
	})
}
