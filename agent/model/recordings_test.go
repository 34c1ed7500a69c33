package model

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/internal/testenv"
)

var splits = flag.Int("splits", 50, "the most places at which each recording is split in two")

func recording(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Data(t, "streams"), name))
	if err != nil {
		t.Fatal(err)
	}
	if name == "gemini-thought-signature.sse" { // an excerpt, with no ending
		data = append(data, "\n\ndata: [DONE]\n\n"...)
	}
	return data
}

func recordings(t *testing.T, suffix string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Data(t, "streams"), "*"+suffix))
	if len(paths) == 0 {
		t.Fatalf("no %s files: %v", suffix, err)
	}
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(filepath.Base(path), suffix)
	}
	return paths
}

type wantedCall struct {
	Name      string
	Arguments map[string]any
}

type wanted struct {
	Text  string
	Calls []wantedCall `json:"tool_calls"`
	Error string
}

func (want wanted) check(t *testing.T, c *Client) {
	t.Helper()
	var shown string
	reply, err := c.Complete(t.Context(), hello(), func(soFar string) { shown = soFar })
	switch {
	case want.Error == "" && err != nil:
		t.Fatal(err)
	case strings.HasPrefix(want.Error, "truncated tool call"):
		wantError(t, err, KindCut, "length limit")
	case want.Error != "":
		wantError(t, err, KindRejected, want.Error)
	}
	if shown != reply.Text || strings.Contains(shown, "think>") {
		t.Errorf("showed %q for the text %q", shown, reply.Text)
	}
	got := wanted{Text: unseal(reply.Reasoning, c.provider).Think + reply.Text, Error: want.Error}
	ids := idSet{"": true}
	for _, call := range reply.Calls {
		w := wantedCall{Name: call.Name}
		if err := json.Unmarshal([]byte(call.Args), &w.Arguments); err != nil || ids[call.ID] {
			t.Errorf("call %+v has bad arguments or an empty or repeated id", call)
		}
		got.Calls, ids[call.ID] = append(got.Calls, w), true
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
}

func TestRecordedStreams(t *testing.T) {
	for _, name := range recordings(t, ".sse") {
		t.Run(name, func(t *testing.T) {
			stream := recording(t, name+".sse")
			var want wanted
			if err := json.Unmarshal(recording(t, name+".want.json"), &want); err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				var body func() io.Reader
				c := connect(t, Config{}, &provider{answer: func(int, *http.Request) *http.Response { return response(200, body()) }})

				body = func() io.Reader { return iotest.OneByteReader(bytes.NewReader(stream)) } // every split at once
				want.check(t, c)
				for at := 0; at < len(stream); at += 1 + len(stream) / *splits { // at 0, it is whole
					body = func() io.Reader { return io.MultiReader(bytes.NewReader(stream[:at]), bytes.NewReader(stream[at:])) }
					want.check(t, c)
				}
			})
		})
	}
}

func TestAStreamCutAtAnyByteNeverGivesHalfACall(t *testing.T) {
	for _, name := range []string{"llamacpp-parallel", "alibaba-empty-id-continuation", "openrouter-repeated-name"} {
		stream := string(recording(t, name+".sse"))
		synctest.Test(t, func(t *testing.T) {
			c := connect(t, Config{}, always(200, stream))
			whole, err := c.Complete(t.Context(), hello(), nil)
			if err != nil || len(whole.Calls) == 0 {
				t.Fatal(whole, err)
			}
			for at := len("data:"); at < len(stream); at++ {
				c.transport = always(200, stream[:at])
				reply, err := c.Complete(t.Context(), hello(), nil)
				if err != nil {
					wantError(t, err, KindCut)
				} else if diff := cmp.Diff(whole.Calls, reply.Calls); diff != "" {
					t.Fatalf("%s cut at %d: %s", name, at, diff)
				}
			}
		})
	}
}

func TestRecordedErrors(t *testing.T) {
	wants := map[string]struct {
		kind     Kind
		attempts int
		words    []string
	}{
		"azure-429":                     {KindRateLimit, 4, []string{"limiting the rate", "Try again in 1s", "westeurope"}},
		"openrouter-429":                {KindRateLimit, 4, []string{"limiting the rate", "rate-limited upstream"}},
		"deepseek-context-too-long":     {KindOverflow, 1, []string{"too long for the model", "!new"}},
		"ollama-context-too-long":       {KindOverflow, 1, []string{"too long for the model"}},
		"llamacpp-context-too-long":     {KindOverflow, 1, []string{"too long for the model", "512 tokens"}},
		"groq-model-without-tools":      {KindNoTools, 1, []string{"cannot call tools", "REPRISE_MODEL"}},
		"llamacpp-tools-disabled":       {KindNoTools, 1, []string{"cannot call tools", "--jinja"}},
		"openai-bad-key":                {KindAuth, 1, []string{"OPENAI_API_KEY", "provided: [hidden]."}},
		"mistral-bad-key":               {KindAuth, 1, []string{"OPENAI_API_KEY", "It said: Invalid API Key"}},
		"openai-max-tokens-unsupported": {KindRejected, 1, []string{"model.max_completion_tokens"}},
	}
	for _, name := range recordings(t, ".error.json") {
		t.Run(name, func(t *testing.T) {
			file, want := gjson.ParseBytes(recording(t, name+".error.json")), wants[name]
			synctest.Test(t, func(t *testing.T) {
				p := &provider{answer: func(int, *http.Request) *http.Response {
					r := response(int(file.Get("status").Int()), strings.NewReader(file.Get("body").Raw))
					for key, value := range file.Get("headers").Map() {
						r.Header.Set(key, value.Str)
					}
					return r
				}}
				_, err := connect(t, Config{BaseURL: "https://model.test/v1", APIKey: "bad apiKey"}, p).Complete(t.Context(), hello(), nil)
				wantError(t, err, want.kind, want.words...)
				if len(p.requests) != want.attempts {
					t.Errorf("%d attempts, want %d", len(p.requests), want.attempts)
				}
			})
		})
	}
}

func TestReasoningGoesBackOnlyToItsProvider(t *testing.T) {
	for name, want := range map[string]struct{ path, prefix string }{
		"gemini-thought-signature":       {"tool_calls.0.extra_content", `{"google":{"thought_signature":"Eo123"}}`},
		"deepseek-reasoning-parallel":    {"reasoning_content", `"The`},
		"ollama-reasoning-tool":          {"reasoning", `"Okay`},
		"openrouter-reasoning-signature": {"reasoning_details.#.signature", `["signature_REDACTED_1"]`},
		"openrouter-gemini-parallel":     {"[reasoning_details.0.id,tool_calls.0.id]", `["tool_add_kZJN6iFNozVOBiXBMA2Y","tool_add_kZJN6iFNozVOBiXBMA2Y"]`},
	} {
		t.Run(name, func(t *testing.T) {
			p := always(200, string(recording(t, name+".sse")))
			request := hello()
			send := func(config Config) Reply {
				reply, err := connect(t, config, p).Complete(t.Context(), request, nil)
				if err != nil {
					t.Fatal(err)
				}
				return reply
			}
			request.Messages = append(request.Messages, answered(send(Config{}))...)

			send(Config{})
			if got := gjson.Get(p.last(), "messages.1").Get(want.path).Raw; !strings.HasPrefix(got, want.prefix) {
				t.Errorf("%s = %s, want %s", want.path, got, want.prefix)
			}
			for _, other := range []Config{{Name: "other"}, {BaseURL: "https://other.test/v1"}} {
				send(other)
				if body := p.last(); strings.Contains(body, "reasoning") || strings.Contains(body, "extra_content") {
					t.Errorf("%+v got another's reasoning: %s", other, body)
				}
			}
		})
	}
}

// answered is a reply as history, with a result for each call.
func answered(reply Reply) []Message {
	messages := []Message{{Role: Assistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning}}
	for _, call := range reply.Calls {
		messages = append(messages, Message{Role: Result, CallID: call.ID, Text: "result of " + call.Name})
	}
	return messages
}
