package model

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestBadSettingsNameTheFix(t *testing.T) {
	const local = "http://model.test/v1"
	for want, config := range map[string]Config{
		"Set REPRISE_MODEL":               {APIKey: "k"},
		"Set OPENAI_API_KEY":              {Name: "m"},
		"RESOURCE.openai.azure.com":       {Name: "m", APIKey: "k", AzureAPIVersion: "2024-10-21"},
		"Copy the key again":              {Name: "m", APIKey: "hunter2\nx"},
		"not an http or https URL":        {Name: "m", BaseURL: "model.test:11434"},
		"percent-encode":                  {Name: "m", BaseURL: "https://me:hunter2%@model.test"},
		"has a query":                     {Name: "m", BaseURL: local + "?key=hunter2"},
		"Use chat or responses":           {Name: "m", BaseURL: local, API: "rest"},
		"model.timeout":                   {Name: "m", BaseURL: local, Timeout: -1},
		"cannot be negative":              {Name: "m", BaseURL: local, MaxTokens: -1},
		"the same limit":                  {Name: "m", BaseURL: local, MaxTokens: 1, MaxCompletionTokens: 1},
		"Use model.max_completion_tokens": {Name: "o3", BaseURL: local, MaxTokens: 1},
		"Set it to responses":             {Name: "gpt-6-astra", BaseURL: local, API: Chat},
		"model.reasoning_effort":          {Name: "gpt-6-astra", BaseURL: local, API: Chat, ReasoningEffort: "none"},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("New(%+v) = %v, want it to say %q", config, err, want)
		}
	}
}

func sent(t *testing.T, config Config) (*http.Request, string) {
	t.Helper()
	c, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	p := always(200, sse(completed, "[DONE]"))
	c.transport = p
	if _, err := c.Complete(t.Context(), hello(), nil); err != nil {
		t.Fatal(err)
	}
	return p.requests[0], p.last()
}

func TestAddresses(t *testing.T) {
	const azure = "https://r.openai.azure.com"
	for _, tc := range []struct{ base, name, version, want, header string }{
		{"", "gpt-4o", "", "https://api.openai.com/v1/chat/completions", "Authorization"},
		{"", "gpt-5.6", "", "https://api.openai.com/v1/responses", "Authorization"},
		{"", "gpt-6-astra", "", "https://api.openai.com/v1/responses", "Authorization"},
		{"", "gpt-5-codex", "", "https://api.openai.com/v1/responses", "Authorization"},
		{" http://h.test:1/v1/\n", "openai/gpt-5.6", "", "http://h.test:1/v1/chat/completions", "Authorization"},
		{"http://h.test/v1/chat/completions", "m", "", "http://h.test/v1/chat/completions", "Authorization"},
		{azure, "gpt-35-turbo", "", azure + "/openai/v1/chat/completions", "Authorization"},
		{azure + "/openai/v1/", "d", "preview", azure + "/openai/v1/chat/completions?api-version=preview", "Authorization"},
		{azure + "/", "d-3.5", "V", azure + "/openai/deployments/d-3.5/chat/completions?api-version=V", "api-key"},
		{azure + "/openai", "gpt-6-sol", "V", azure + "/openai/responses?api-version=V", "api-key"},
		{azure + "/openai/deployments/d/chat/completions?api-version=V", "gpt-4o", "", azure + "/openai/deployments/d/chat/completions?api-version=V", "api-key"},
	} {
		r, _ := sent(t, Config{BaseURL: tc.base, Name: tc.name, AzureAPIVersion: tc.version, APIKey: testKey + "\n"})
		if r.URL.String() != tc.want || strings.TrimPrefix(r.Header.Get(tc.header), "Bearer ") != testKey {
			t.Errorf("%+v: sent to %s with %v", tc, r.URL, r.Header)
		}
	}
}

func TestSettingsReachTheWire(t *testing.T) {
	const fields = "[max_tokens,max_completion_tokens,max_output_tokens,reasoning_effort,reasoning]"
	for want, config := range map[string]Config{
		`[]`:                   {},
		`[7,"low"]`:            {MaxTokens: 7, ReasoningEffort: "low"},
		`[8]`:                  {MaxCompletionTokens: 8},
		`[9,{"effort":"low"}]`: {API: Responses, MaxTokens: 9, ReasoningEffort: "low"},
	} {
		config.Name, config.BaseURL = "m", "http://model.test/v1"
		if _, body := sent(t, config); gjson.Get(body, fields).Raw != want {
			t.Errorf("%+v sent %s", config, body)
		}
	}
}
