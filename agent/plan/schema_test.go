package plan

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reprise/reprise/internal/document"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestPublishedSchemaHasEveryKeyAndTakesTheExamples(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(must(os.ReadFile("../../docs/plan.schema.json")), &schema); err != nil {
		t.Fatal(err)
	}
	for part, k := range map[*jsonschema.Schema]keys{&schema: planKeys, schema.Defs["step"]: stepKeys} {
		if got := slices.Sorted(maps.Keys(part.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(k.known))) {
			t.Errorf("the schema has %v, and plans have %v", got, k.known)
		}
	}
	examples := must(filepath.Glob("../../examples/*.yaml"))
	for _, path := range examples {
		var example map[string]any
		err := json.Unmarshal(must(document.Parse(must(os.ReadFile(path)))).JSON(), &example)
		if err == nil {
			err = must(schema.Resolve(nil)).Validate(example)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if len(examples) < 5 {
		t.Errorf("examples: %v", examples)
	}
}
