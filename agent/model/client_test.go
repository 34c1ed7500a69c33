package model

import (
	"context"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/reprise/reprise/internal/modeltest"
)

func eachAPI(t *testing.T, test func(*testing.T, *Client, *modeltest.Server)) {
	t.Helper()
	for _, api := range []API{Chat, Responses} {
		t.Run(string(api), func(t *testing.T) {
			s := modeltest.New(t)
			test(t, newClient(t, Config{BaseURL: s.URL(), APIKey: modeltest.Key, API: api}), s)
		})
	}
}

func TestARoundOfCallsAndItsAnswer(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *Client, s *modeltest.Server) {
		calls := []modeltest.Call{{Name: "read", Args: `{"path":"é.txt"}`}, {Name: "list", Args: `{}`}}
		s.Queue(modeltest.Reply{Status: 503}, modeltest.Reply{Text: "Looking.", Calls: calls}, modeltest.Reply{Text: "Done."})
		request := hello()
		request.System, request.Tools = "Be brief.", []Tool{{Name: "read"}, {Name: "list"}}
		reply, err := c.Complete(t.Context(), request, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Messages, request.NoCalls = append(request.Messages, answered(reply)...), true
		if reply, err = c.Complete(t.Context(), request, nil); err != nil || reply.Text != "Done." || reply.Usage.Input == 0 {
			t.Fatal(reply, err)
		}
		got := s.Requests()[2]
		want := modeltest.Request{
			Model: "m", Body: got.Body, System: "Be brief.", Tools: []string{"list", "read"}, NoCalls: true, Messages: []modeltest.Message{
				{Role: "user", Text: "hello"},
				{Role: "assistant", Text: "Looking.", Calls: calls},
				{Role: "tool", Text: "result of read"},
				{Role: "tool", Text: "result of list"},
			}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if c.config.API == Responses && gjson.GetBytes(got.Body, "input.1.encrypted_content").Str == "" {
			t.Errorf("the reasoning did not go back: %s", got.Body)
		}
	})
}

func TestRequestBytes(t *testing.T) {
	own := reasoning{chatReasoning: chatReasoning{Content: growing("hm")}}
	p := always(200, sse("[DONE]"))
	c := connect(t, Config{}, p)
	_, err := c.Complete(t.Context(), Request{System: "s", Tools: []Tool{{Name: "f"}}, Messages: []Message{
		{Role: User, Text: "a<b"}, {Role: Assistant}, {Role: User, Text: "c"},
		{Role: Assistant, Calls: []Call{{"0", "f", "{oops"}}}, {Role: Result, CallID: "0"},
		{Role: Assistant, Calls: []Call{{"x", "f", "{}"}}, Reasoning: own.seal(c.provider)}, {Role: Result, CallID: "x", Text: "r"},
		{Role: User, Text: "d"},
	}}, nil)
	want := `{"model":"m","messages":[{"role":"system","content":"s"},{"role":"user","content":"a<b\n\nc"},` +
		`{"role":"assistant","tool_calls":[{"id":"c00000001","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"tool","content":"(no output)","tool_call_id":"c00000001"},` +
		`{"role":"assistant","tool_calls":[{"id":"x","type":"function","function":{"name":"f","arguments":"{}"}}],"reasoning_content":"hm"},` +
		`{"role":"tool","content":"r","tool_call_id":"x"},` +
		`{"role":"assistant","content":"(results received)","reasoning_content":""},{"role":"user","content":"d"}],"stream":true,` +
		`"tools":[{"function":{"name":"f","parameters":{"type":"object","properties":{}}},"type":"function"}],"stream_options":{"include_usage":true}}`
	if diff := cmp.Diff(want, p.last()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestARepeatedCallIDIsReplaced(t *testing.T) {
	c := connect(t, Config{}, always(200, sse(delta(`"tool_calls":[{"id":"0","function":{"name":"f"}}]`), "[DONE]")))
	request, seen := hello(), idSet{}
	for range 3 {
		reply, err := c.Complete(t.Context(), request, nil)
		if err != nil || seen[reply.Calls[0].ID] {
			t.Fatal(reply, err)
		}
		seen[reply.Calls[0].ID], request.Messages = true, append(request.Messages, answered(reply)...)
	}
}

// untidyTurn is a user message, or a reply with its results.
func untidyTurn(provider string) *rapid.Generator[[]Message] {
	text := rapid.SampledFrom([]string{"", " \n", "word", "\xff<b>"})
	call := rapid.Custom(func(t *rapid.T) Call {
		return Call{
			ID:   rapid.SampledFrom([]string{"0", "c00000002", "f.x:1", strings.Repeat("i", 99)}).Draw(t, "id"),
			Name: rapid.SampledFrom([]string{"f", "multi.tool é", strings.Repeat("n", 99)}).Draw(t, "name"),
			Args: rapid.SampledFrom([]string{`{"a":1}`, "", "{", "null", "[]"}).Draw(t, "args"),
		}
	})
	return rapid.Custom(func(t *rapid.T) []Message {
		if rapid.Bool().Draw(t, "user") {
			return []Message{{Role: User, Text: text.Draw(t, "text")}}
		}
		from := rapid.SampledFrom([]string{provider, "another"}).Draw(t, "provider")
		return answered(Reply{
			Text: text.Draw(t, "text"), Calls: rapid.SliceOfN(call, 0, 3).Draw(t, "calls"),
			Reasoning: reasoning{Encrypted: []string{"sealed-1"}}.seal(from),
		})
	})
}

func TestAnyPairedHistoryIsAccepted(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *Client, s *modeltest.Server) {
		s.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "ok"} })
		histories := rapid.SliceOfN(untidyTurn(c.provider), 0, 8)
		for seed := range 200 {
			var request Request
			var words int
			for _, turn := range histories.Example(seed) {
				request.Messages = append(request.Messages, turn...)
				words += strings.Count(turn[0].Text, "word")
			}
			if _, err := c.Complete(t.Context(), request, nil); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if body := string(s.Requests()[seed].Body); strings.Count(body, "word") != words {
				t.Fatalf("seed %d: want %d words in %s", seed, words, body)
			}
		}
	})
}

func TestConnectionsAreKeptAfterABurst(t *testing.T) {
	const burst = 200
	eachAPI(t, func(t *testing.T, c *Client, s *modeltest.Server) {
		var dialled atomic.Int32
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(_, _ string) { dialled.Add(1) }})
		for wave := 1; wave <= 2; wave++ {
			hold := make(chan struct{})
			s.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "hi", Hold: hold} })
			var turns sync.WaitGroup
			for range burst {
				turns.Go(func() {
					if _, err := c.Complete(ctx, hello(), nil); err != nil {
						t.Error(err)
					}
				})
			}
			if err := s.WaitRequests(ctx, wave*burst); err != nil {
				t.Error(err)
			}
			close(hold)
			turns.Wait()
		}
		if n := dialled.Load(); n > burst*3/2 {
			t.Errorf("two bursts of %d dialled %d times", burst, n)
		}
	})
}

func TestTextArrivesBeforeTheReplyEnds(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *Client, s *modeltest.Server) {
		s.Queue(modeltest.Reply{Text: "Thinking it over", Hold: make(chan struct{})})
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		_, err := c.Complete(ctx, hello(), func(soFar string) {
			if soFar == "Thinking it over" {
				stop()
			}
		})
		if err != context.Canceled { //nolint:errorlint // it must be the context's own error
			t.Errorf("error = %v", err)
		}
	})
}
