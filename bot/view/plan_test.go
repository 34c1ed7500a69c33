package view

import (
	"testing"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/storage/record"
)

func TestOutlineCountsChanges(t *testing.T) {
	read, write := record.Review{Effect: record.EffectRead}, record.Review{Effect: record.EffectWrite}
	for want, c := range map[string]struct {
		main  int
		steps []record.Review
	}{
		"1 step · only reads":                {1, []record.Review{read}},
		"2 steps · 1 changes things":         {2, []record.Review{read, write}},
		"2 steps · 2 change things":          {2, []record.Review{write, write}},
		"1 step · changes things on failure": {1, []record.Review{read, write}},
	} {
		if got := outline(&plan.Plan{Main: c.main}, &record.Offer{Steps: c.steps}).String(); got != want+" · replays without a model" {
			t.Errorf("%q, want %q", got, want)
		}
	}
}

func TestASignerSeesASecretHoweverItIsSpelt(t *testing.T) {
	for value, want := range map[string]bool{"{{secret:KEY}}": true, "{{ secret : KEY }}": true, "{{ secretfile:KEY }}": true, "{{secretary}}": false} {
		if got := handlesSecret("http_request", []byte(`{"headers":{"X-Key":"`+value+`"}}`)); got != want {
			t.Errorf("%s: %t", value, got)
		}
	}
}
