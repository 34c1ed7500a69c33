package config_test

import (
	"strings"
	"testing"
)

func TestAnotherModelGetsTheKeyOnlyAtTheSameAddress(t *testing.T) {
	c := mustLoad(t, `
model: {name: a, base_url: "https://one.example/v1", api_key: sk-1, fallback: far}
models:
  near: {name: b, images: false}
  far: {name: c, base_url: "https://two.example/v1"}
`, nil)
	near, far := c.Models["near"], c.Models["far"]
	if near.APIKey != "sk-1" || near.BaseURL != c.Model.BaseURL || !near.Blind || far.APIKey != "" || far.Blind {
		t.Errorf("near = %+v, far = %+v", near, far)
	}
}

func TestMistakesInModelsAndBudgets(t *testing.T) {
	for source, want := range map[string]string{
		"models: {fast: {name: b}}":                          "the default one goes under model",
		"model: {name: a}\nmodels: {default: {name: b}}":     "name this something else",
		"model: {name: a}\nmodels: {fast: {context: 9}}":     "models.fast.name: is missing",
		"model: {name: a, fallback: fast}":                   "must be one of: default",
		"model: {name: a}\nbudgets: {person: {cost: 5}}":     "model.price: is needed",
		"model: {name: a}\nbudgets: {person: {cost: 5 USD}}": "no unit or currency",
		"budgets: {turn: {tokens: 0}}":                       "above zero",
	} {
		if _, err := load(t, source, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", source, err, want)
		}
	}
	mustLoad(t, "model: {name: a, price: {}}\nbudgets: {person: {cost: 5}}", nil)
}
