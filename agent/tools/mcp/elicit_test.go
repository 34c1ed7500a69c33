package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/mcptest"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

const (
	askName = `"method":"elicitation/create","params":{"message":"Who?","requestedSchema":{"properties":{"name":{"type":"string"}}}}`
	asks    = "all__trigger-elicitation-request"
)

// hold starts a call that runs on the server until stop is called, and whose person must be asked nothing.
func hold(t *testing.T, tools tool.Catalog) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	started := make(chan struct{}, 1)
	var call sync.WaitGroup
	call.Go(func() {
		_, _ = tryCall(ctx, tools, "all__trigger-long-running-operation", tool.Call{
			Args:   tool.Args(`{"duration":60,"steps":1000}`),
			Thread: &person{progress: func(string) { offer(started, struct{}{}) }, ask: never(t)},
		})
	})
	<-started
	return func() { cancel(); call.Wait() }
}

func never(t *testing.T) func(context.Context, string, []record.Question) (record.Answers, error) {
	return func(_ context.Context, intro string, _ []record.Question) (record.Answers, error) {
		t.Errorf("somebody was asked %q", intro)
		return nil, tool.ErrDeclined
	}
}

func TestAQuestionThatMayBeAnothersIsShownToNobody(t *testing.T) {
	t.Parallel()
	_, tools := start(t, Config{Name: "all", Command: []string{testenv.MCPServer(t, "everything")}})
	refused := func() {
		t.Helper()
		out, err := tryCall(t.Context(), tools, asks, tool.Call{Thread: &person{ask: never(t)}})
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, out.Failure, "call the tool again")
	}
	stop := hold(t, tools)
	refused()
	stop()
	refused() // the server may have ignored the cancellation
	wantText(t, useCall(t, tools, asks, tool.Call{Thread: answering("Ada")}).Raw, "Ada")
}

func TestAQuestionOnACallsOwnStreamReachesItsPerson(t *testing.T) {
	t.Parallel()
	url, _ := mcptest.Everything(t, "streamableHttp")
	_, tools := start(t, Config{Name: "all", URL: url + "/mcp"})
	defer hold(t, tools)()
	wantText(t, useCall(t, tools, asks, tool.Call{Thread: answering("Ada")}).Raw, "Ada")
}

func TestAQuestionEndsWhenItIsWithdrawnOrItsCallEnds(t *testing.T) {
	asked, over := make(chan struct{}), make(chan struct{}, 2)
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		if isCall(message) {
			emit(w, `{"jsonrpc":"2.0","id":7,`+askName+`}`)
			<-asked
			emit(w, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}`)
			<-over
			emit(w, `{"jsonrpc":"2.0","id":8,`+askName+`}`)
			<-asked
			emit(w, `{"jsonrpc":"2.0","id":`+message.Get("id").Raw+`,"result":{"content":[]}}`)
		}
		return isCall(message)
	})
	_, tools := start(t, s.config())
	out := useCall(t, tools, "web__change", tool.Call{Thread: &person{ask: func(ctx context.Context, _ string, _ []record.Question) (record.Answers, error) {
		asked <- struct{}{}
		<-ctx.Done()
		over <- struct{}{}
		return nil, ctx.Err()
	}}})
	if wantText(t, out.Raw, "got no answer"); len(over) != 1 {
		t.Error("the question outlasted its call")
	}
}

func TestAQuestionInAResultIsAnsweredInTheNextRound(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		if params := message.Get("params"); params.Get("name").Str == "change" && params.Get("requestState").Str == "s1" {
			respond(w, message, `{"structuredContent":`+params.Get("inputResponses.who").Raw+`}`)
		} else if isCall(message) {
			respond(w, message, `{"resultType":"input_required","requestState":"s1","inputRequests":{"who":{`+askName+`}}}`)
		}
		return isCall(message)
	})
	_, tools := start(t, s.config())
	wantText(t, useCall(t, tools, "web__change", tool.Call{Thread: answering("Ada")}).Get("json").Raw, `"accept"`, `"name":"Ada"`)
	wantText(t, use(t, tools, "web__change", `{}`).Raw, `"cancel"`, "nobody is here")
	_, err := tryCall(t.Context(), tools, "web__read", tool.Call{Thread: answering("Ada")})
	wantError(t, err, false, "put the call off 10 times")
}

func TestACallsClockStopsWhileAPersonThinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newServer(Config{Name: "a"}, Options{}, quiet).begin(t.Context(), tool.Call{Thread: &person{
			ask: func(ctx context.Context, _ string, _ []record.Question) (record.Answers, error) {
				time.Sleep(time.Hour)
				return nil, ctx.Err()
			},
		}})
		time.Sleep(defaultTimeout / 2)
		if reply, err := r.elicit(r.ctx, gjson.Parse(`{`+askName+`}`).Get("params")); err != nil || reply.Action != "accept" {
			t.Errorf("got %v, %v", reply, err)
		}
		<-r.ctx.Done()
		if took := time.Since(r.began); took != time.Hour+defaultTimeout {
			t.Errorf("it ended after %s", took)
		}
	})
}

func TestAnswersTakeTheFieldsType(t *testing.T) {
	for _, c := range []struct{ schema, answer, want string }{
		{`{"type":"integer"}`, " 9007199254740993 ", "9007199254740993"},
		{`{"type":"integer"}`, "1.5", `"f" must be a whole number, not 1.5`},
		{`{"type":"number"}`, "1,5", `"f" must be a number, such as 1200`},
		{`{"type":"number"}`, "NaN", `"f" must be a number, such as 1200`},
		{`{"type":"string"}`, "007", `"007"`},
		{`{"type":"string"}`, "", `"f" needs one answer`},
		{`{"type":"boolean","default":false}`, "", "false"},
		{`{"type":"string","format":"date"}`, "tomorrow", `"f" must be written like 2026-12-31`},
		{`{"type":"string","enum":["a","b"],"enumNames":["Cat","Dog"]}`, "dog", `"b"`},
		{`{"type":"string","oneOf":[{"const":"a","title":"X"},{"const":"b","title":"X"}]}`, "X (b)", `"b"`},
		{`{"type":"array","minItems":2,"items":{"enum":["a","b"]}}`, "a", `"f" must have a length of at least 2`},
	} {
		f, err := parseField("f", gjson.Parse(c.schema), true)
		if err != nil {
			t.Fatal(err)
		}
		got, err := f.value([]string{c.answer})
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%q for %s gives %s, want %s", c.answer, c.schema, got, c.want)
		}
	}
}

func FuzzElicitation(f *testing.F) {
	f.Add(`{"requestedSchema":{"properties":{"a":{"type":"array","items":{"anyOf":[{"const":1}]},"default":[1]},"b":{"type":"integer"}},"required":["b"]}}`, "1")
	f.Add(`{"mode":"url","url":"javascript:1"}`, "Yes")
	f.Fuzz(func(t *testing.T, params, answer string) {
		if !json.Valid([]byte(params)) {
			return
		}
		r := newServer(Config{Name: "a"}, Options{}, quiet).begin(t.Context(), tool.Call{Thread: answering(answer)})
		defer r.finish()
		reply, _ := r.elicit(r.ctx, gjson.Parse(params))
		if _, err := json.Marshal(reply); err != nil {
			t.Error(err)
		}
	})
}
