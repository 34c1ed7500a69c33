package model

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
)

const (
	halfCall  = `"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}}]`
	wholeCall = `"tool_calls":[{"index":0,"id":"b","function":{"name":"g","arguments":"{}"}}]`

	callAdded = `{"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"f"}}`
	callDone  = `{"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}}`
	textAdded = `{"type":"response.output_item.added","item":{"type":"message"}}`
	textDelta = `{"type":"response.output_text.delta","delta":"hi"}`
	completed = `{"type":"response.completed"}`
	overLimit = `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`
)

func TestStreams(t *testing.T) {
	hi := delta(`"content":"hi"`)
	for name, tc := range map[string]struct {
		api    API
		stream string
		want   Reply
	}{
		"many keep-alives":  {Chat, strings.Repeat(": wait\n\n", 1000) + sse(hi, "[DONE]"), Reply{Text: "hi"}},
		"byte order mark":   {Chat, "\ufeff" + sse(hi, "[DONE]"), Reply{Text: "hi"}},
		"text at the limit": {Chat, sse(hi, finish("length"), finish("stop")), Reply{Text: "hi", Truncated: true}},
		"bad arguments":     {Chat, sse(delta(halfCall), finish("tool_calls")), Reply{Calls: []Call{{"a", "f", `{"x":`}}}},
		"reused index": {
			Chat, sse(delta(wholeCall), delta(halfCall), delta(`"tool_calls":[{"index":0,"function":{"arguments":"1}"}}]`), "[DONE]"),
			Reply{Calls: []Call{{"b", "g", "{}"}, {"a", "f", `{"x":1}`}}},
		},
		"running usage": {
			Chat, sse(`{"usage":{"prompt_tokens":9,"completion_tokens":1}}`,
				`{"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":5}}}`, "[DONE]"),
			Reply{Usage: Usage{9, 5, 2}},
		},
		"two messages":       {Responses, sse(textAdded, textDelta, textAdded, textDelta, completed), Reply{Text: "hi\n\nhi"}},
		"a call":             {Responses, sse(callAdded, callDone, completed), Reply{Calls: []Call{{"a", "f", "{}"}}}},
		"response cut short": {Responses, sse(textDelta, overLimit), Reply{Text: "hi", Truncated: true}},
	} {
		reply, err := connect(t, Config{API: tc.api}, always(200, tc.stream)).Complete(t.Context(), hello(), nil)
		if diff := cmp.Diff(tc.want, reply); err != nil || diff != "" {
			t.Error(name, err, diff)
		}
	}
}

func TestBrokenStreams(t *testing.T) {
	mebibyte := sse(delta(`"reasoning":"` + strings.Repeat("x", 1<<20) + `"`))
	for name, tc := range map[string]struct {
		api    API
		stream string
		kind   Kind
		words  string
	}{
		"empty":               {Chat, "", KindCut, "cut off"},
		"garbled":             {Chat, sse("{oops", "[DONE]"), KindCut, "garbled"},
		"half call, [DONE]":   {Chat, sse(delta(halfCall), "[DONE]"), KindCut, "cut off"},
		"cut after an ending": {Chat, sse(delta(wholeCall), finish("tool_calls"), delta(halfCall)), KindCut, "cut off"},
		"aborted":             {Chat, sse(delta(halfCall), finish("error"), "[DONE]"), KindCut, "cut off"},
		"filtered":            {Chat, sse(delta(halfCall), finish("content_filter")), KindRejected, "content filter"},
		"huge event":          {Chat, "data: " + strings.Repeat("x", maxEvent), KindCut, "over the limit"},
		"huge reply":          {Chat, strings.Repeat(mebibyte, 5), KindCut, "4 MiB"},
		"too many calls":      {Chat, strings.Repeat(sse(delta(`"tool_calls":[{"function":{"name":"f"}}]`)), maxCalls+1), KindCut, "1024 tool calls"},
		"never completed":     {Responses, sse(textDelta), KindCut, "cut off"},
		"call never done":     {Responses, sse(callAdded, completed), KindCut, "cut off"},
		"call at the limit":   {Responses, sse(callAdded, overLimit), KindCut, "length limit"},
		"error event":         {Responses, sse(`{"type":"error","code":"rate_limit_exceeded","message":"slow"}`), KindRateLimit, "slow"},
		"failed":              {Responses, sse(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"big"}}}`), KindOverflow, "big"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				reply, err := connect(t, Config{API: tc.api}, always(200, tc.stream)).Complete(t.Context(), hello(), nil)
				wantError(t, err, tc.kind, tc.words)
				for _, call := range reply.Calls {
					if call.Name != "g" {
						t.Fatalf("half a call came back: %+v", call)
					}
				}
			})
		})
	}
}

func TestNoCallsHoldsWhenTheProviderIgnoresIt(t *testing.T) {
	request := hello()
	request.Tools, request.NoCalls = []Tool{{Name: "g"}}, true
	p := always(200, sse(delta(`"content":"hi",`+wholeCall), "[DONE]"))
	reply, err := connect(t, Config{}, p).Complete(t.Context(), request, nil)
	if err != nil || reply.Text != "hi" || reply.Calls != nil || !strings.Contains(p.last(), `"tool_choice":"none"`) {
		t.Errorf("got %+v, %v for %s", reply, err, p.last())
	}
}

func TestLeadingThinkTagsAreHidden(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>a</b></think>\n\nyes": "yes",
		"<think>only</think>\n":         "",
		"<think>never closed":           "<think>never closed",
		"use <think>x</think> tags":     "use <think>x</think> tags",
		"  <thing>":                     "  <thing>",
		"<":                             "<",
	} {
		var a answer
		for _, r := range text {
			if a.add(string(r)); !strings.HasPrefix(want, a.visible()) {
				t.Errorf("%q showed %q on the way", text, a.visible())
			}
		}
		if a.release(); a.visible() != want || a.hidden()+want != text {
			t.Errorf("%q hides %q and shows %q, want %q", text, a.hidden(), a.visible(), want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add([]byte(sse(delta(`"content":"<think>a</think>b",`+wholeCall), delta(halfCall), finish("stop"), "[DONE]")), false)
	f.Add([]byte(sse(delta(`"content":[{"type":"text","text":"a"}],"reasoning_details":[{"text":"b"}]`), finish("length"))), false)
	f.Add([]byte(": wait\r\nevent: error\r\n"+sse(`{"error":{"code":429,"message":"`+testKey+`"}}`)), false)
	f.Add([]byte(sse(textAdded, textDelta, callAdded, callDone, completed)), true)
	c := newClient(f, Config{})
	f.Fuzz(func(t *testing.T, stream []byte, responses bool) {
		run := func(body io.Reader) (Reply, string) {
			var shown string
			d := draft{onText: func(s string) {
				if !strings.HasPrefix(s, shown) {
					t.Fatalf("%q became %q", shown, s)
				}
				shown = s
			}}
			read := d.readChat
			if responses {
				read = d.readResponses
			}
			var message string
			if err := d.readStream(body, read); err != nil {
				message = c.explain(err).Error()
			}
			return d.reply(c.provider, nil), message
		}
		reply, message := run(bytes.NewReader(stream))
		split, splitMessage := run(iotest.OneByteReader(bytes.NewReader(stream)))
		if diff := cmp.Diff(reply, split); diff != "" || message != splitMessage {
			t.Fatal("splitting changed the result: ", diff, message, splitMessage)
		}
		if strings.Contains(message, testKey) || strings.Contains(message, "\n") {
			t.Fatalf("bad message %q", message)
		}
		ids := idSet{"": true}
		for _, call := range reply.Calls {
			if ids[call.ID] || call.Name == "" || call.Args == "" {
				t.Fatalf("bad call %+v", call)
			}
			ids[call.ID] = true
		}
	})
}

func BenchmarkComplete(b *testing.B) {
	request := hello()
	for i := range 10 {
		request.Tools = append(request.Tools, Tool{
			Name: fmt.Sprint("tool", i), Description: "Reads a file in the workspace.",
			Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
		})
	}
	for _, deltas := range []int{10, 1000, 100_000} {
		b.Run(fmt.Sprint(deltas, "deltas"), func(b *testing.B) {
			stream := strings.Repeat(sse(delta(`"content":"word "`)), deltas) + sse("[DONE]")
			c := newClient(b, Config{})
			b.ReportAllocs()
			for b.Loop() {
				c.transport = always(200, stream)
				if _, err := c.Complete(b.Context(), request, func(string) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
