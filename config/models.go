package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/internal/document"
)

func (r *reader) models(c document.Cursor, config *Config) {
	main := c.Key("model")
	config.Model = r.model(main)
	// Another model shares the main one's key only along with its address.
	beside := func(c document.Cursor) Model {
		m := r.model(c)
		if c.Given() && m.Name == "" {
			c.Key("name").Fail("is missing; give the provider's name for the model")
		}
		if c.Given() && m.BaseURL == "" {
			m.BaseURL, m.APIKey = config.Model.BaseURL, cmp.Or(m.APIKey, config.Model.APIKey)
		}
		return m
	}
	config.Embedding = beside(c.Key("embedding_model"))
	places, all := map[string]document.Cursor{turn.Default: main}, map[string]Model{turn.Default: config.Model}
	for name, other := range c.Key("models").Fields {
		if name == turn.Default || config.Model.Name == "" {
			other.Fail("is one more model, and the default one goes under model; set that, and name this something else")
		}
		places[name], all[name] = other, beside(other)
	}

	budgets := c.Key("budgets")
	object(budgets, "budgets.")
	config.Budgets = turn.Budgets{Turn: budget(budgets.Key("turn")), Person: budget(budgets.Key("person")), Channel: budget(budgets.Key("channel"))}
	costed := config.Budgets.Turn.Cost+config.Budgets.Person.Cost+config.Budgets.Channel.Cost > 0
	names := slices.Sorted(maps.Keys(all))
	for _, name := range names {
		m := all[name]
		if _, known := all[m.Fallback]; m.Fallback != "" && !known {
			places[name].Key("fallback").Fail("must be one of: %s", document.Join(names))
		}
		if costed && m.Name != "" && !places[name].Key("price").Given() {
			places[name].Key("price").Fail("is needed for a budget's cost; give that of a million tokens, as in {input: 1.25, output: 10}, or {} if it is free")
		}
	}
	if delete(all, turn.Default); len(all) > 0 {
		config.Models = all
	}
}

func (r *reader) model(c document.Cursor) Model {
	object(c, "model.")
	m := Model{Name: r.setting(c.Key("name")), BaseURL: r.setting(c.Key("base_url")), APIKey: r.setting(c.Key("api_key"))}
	price := c.Key("price")
	object(price, "model.price.")
	m.API = document.OneOf(c.Key("api"), "chat", "responses")
	m.AzureAPIVersion, m.ReasoningEffort = r.text(c.Key("azure_api_version")), r.text(c.Key("reasoning_effort"))
	m.MaxTokens, m.MaxCompletionTokens = c.Key("max_tokens").Count(), c.Key("max_completion_tokens").Count()
	m.Timeout, m.Context = c.Key("timeout").Duration(), c.Key("context").Count()
	m.Blind, m.Fallback = c.Key("images").Given() && !c.Key("images").Bool(), c.Key("fallback").Text()
	m.Price = turn.Price{Input: amount(price.Key("input")), Cached: amount(price.Key("cached")), Output: amount(price.Key("output"))}
	return m
}

func budget(c document.Cursor) turn.Budget {
	object(c, "budgets.turn.")
	return turn.Budget{Tokens: int64(c.Key("tokens").Count()), Cost: amount(c.Key("cost"))}
}
