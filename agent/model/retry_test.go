package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestRetryWaitsAsLongAsAsked(t *testing.T) {
	for _, tc := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, 7 * time.Second},
		{http.Header{"Retry-After-Ms": {"40"}}, 40 * time.Millisecond},
		{http.Header{"Retry-After": {"3"}, "Retry-After-Ms": {"0"}}, 3 * time.Second},
		{http.Header{"Retry-After": {"Sat, 01 Jan 2000 00:00:20 GMT"}}, 20 * time.Second}, // the fake clock starts at midnight
		{http.Header{"Retry-After": {"NaN"}}, firstWait},
		{http.Header{}, firstWait},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := &provider{answer: func(attempt int, _ *http.Request) *http.Response {
				if attempt == 1 {
					return &http.Response{StatusCode: http.StatusTooManyRequests, Header: tc.header, Body: http.NoBody}
				}
				return response(200, strings.NewReader(sse(delta(`"content":"hi"`), "[DONE]")))
			}}
			start := time.Now()
			reply, err := connect(t, Config{}, p).Complete(t.Context(), hello(), nil)
			if waited := time.Since(start); err != nil || reply.Text != "hi" || waited < tc.want || waited > tc.want*5/4 {
				t.Errorf("%v: got %q, %v after %v, want a wait of %v", tc.header, reply.Text, err, waited, tc.want)
			}
			if p.bodies[0] != p.bodies[1] {
				t.Errorf("the retry differs: %q", p.bodies)
			}
		})
	}
}

func TestALongRetryAfterIsReportedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &provider{answer: func(int, *http.Request) *http.Response {
			return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"600"}}, Body: http.NoBody}
		}}
		_, err := connect(t, Config{}, p).Complete(t.Context(), hello(), nil)
		wantError(t, err, KindRateLimit, "Try again in 10m")
		if len(p.requests) != 1 {
			t.Errorf("%d attempts, want 1", len(p.requests))
		}
	})
}

func TestTextRestartsAfterARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		streams := []string{sse(delta(`"content":"Fir"`)), sse(delta(`"content":"Sec"`), delta(`"content":"ond"`), "[DONE]")}
		p := &provider{answer: func(n int, _ *http.Request) *http.Response { return response(200, strings.NewReader(streams[n-1])) }}
		var shown []string
		_, err := connect(t, Config{}, p).Complete(t.Context(), hello(), func(s string) { shown = append(shown, s) })
		if diff := cmp.Diff([]string{"Fir", "", "Sec", "Second"}, shown); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}

// slow sends a piece every half minute, and then nothing.
func slow(pieces ...string) *provider {
	return &provider{answer: func(_ int, r *http.Request) *http.Response {
		body, w := io.Pipe()
		context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
		go func() {
			for _, piece := range pieces {
				select {
				case <-time.After(30 * time.Second):
					fmt.Fprint(w, piece)
				case <-r.Context().Done():
					return
				}
			}
		}()
		return response(200, body)
	}}
}

func TestTimeoutMeasuresSilence(t *testing.T) {
	keepAlive := func(n int) []string { return strings.SplitAfter(strings.Repeat(": wait\n", n), "\n") }
	complete := func(t *testing.T, p *provider) (Reply, error) {
		return connect(t, Config{Timeout: time.Minute}, p).Complete(t.Context(), hello(), nil)
	}
	synctest.Test(t, func(t *testing.T) {
		reply, err := complete(t, slow(append(keepAlive(20), sse(delta(`"content":"hi"`), "[DONE]"))...))
		if err != nil || reply.Text != "hi" {
			t.Errorf("a slow but living stream gave %q, %v", reply.Text, err)
		}
		_, err = complete(t, slow(sse(delta(`"content":"hi"`))))
		wantError(t, err, KindUnavailable, "nothing for 1m", "model.timeout")
		_, err = complete(t, slow(keepAlive(100)...))
		wantError(t, err, KindUnavailable, "too long to finish")
	})
}

func TestCancellingReturnsTheContextsError(t *testing.T) {
	for name, p := range map[string]*provider{"streaming": slow(), "waiting to retry": always(503, "")} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), firstWait/2)
			defer cancel()
			if _, err := connect(t, Config{}, p).Complete(ctx, hello(), nil); !errors.Is(err, context.DeadlineExceeded) || len(p.requests) != 1 {
				t.Errorf("%s: %v after %d attempts", name, err, len(p.requests))
			}
		})
	}
}

func TestFailuresNameTheCause(t *testing.T) {
	for _, tc := range []struct {
		status   int
		body     string
		kind     Kind
		attempts int
		words    string
	}{
		{400, `[{"error":{"code":400,"message":"API key not valid."}}]`, KindAuth, 1, "It said: API key not valid."},
		{401, `{"error":{"message":"Incorrect API key provided: sk-te*****6789."}}`, KindAuth, 1, "provided: [hidden]"},
		{403, `{"error":"no\naccess\u001b"}`, KindAuth, 1, "It said: no access"},
		{429, `{"error":{"message":"quota","code":"insufficient_quota"}}`, KindRateLimit, 1, "out of credit"},
		{400, `{"error":{"message":"gemma does not support tools"}}`, KindNoTools, 1, "cannot call tools"},
		{400, `{"error":{"message":"Not supported in /v1/chat/completions. Use /v1/responses."}}`, KindRejected, 1, "model.api"},
		{404, "404 page not found", KindRejected, 1, "ends in /v1"},
		{307, "", KindRejected, 1, "redirects"},
		{502, "<html>Bad Gateway</html>", KindUnavailable, 4, "(HTTP 502)"},
		{400, strings.Repeat("é", 1<<20), KindRejected, 1, ": " + strings.Repeat("é", maxQuote) + "…"},
		{200, "<html>\n:root {}\nSign in</html>", KindRejected, 1, "OPENAI_BASE_URL"},
		{200, "{\n\"error\": {\"code\": 429, \"message\": \"slow down\"}\n}", KindRateLimit, 4, "slow down"},
		{200, sse(`{"error":{"type":"overloaded_error","message":"Overloaded"}}`), KindUnavailable, 4, "Overloaded"},
		{200, "event: error\ndata: out of memory\n\n", KindRejected, 1, "out of memory"},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := always(tc.status, tc.body)
			_, err := connect(t, Config{}, p).Complete(t.Context(), hello(), nil)
			wantError(t, err, tc.kind, tc.words)
			if len(p.requests) != tc.attempts {
				t.Errorf("%v: %d attempts, want %d", err, len(p.requests), tc.attempts)
			}
		})
	}
}

type unreachable struct{}

func (unreachable) RoundTrip(r *http.Request) (*http.Response, error) {
	return nil, fmt.Errorf("no route to %s with %s", r.URL, r.Header)
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, key := range []string{testKey, ""} {
			c := newClient(t, Config{BaseURL: "https://alice:hunter2@model.test/v1", APIKey: key})
			for _, c.transport = range []http.RoundTripper{unreachable{}, always(400, "no alice:hunter2 nor "+key)} {
				_, err := c.Complete(t.Context(), hello(), nil)
				for _, secret := range []string{testKey, "alice", "hunter2", "YWxpY2U6aHVudGVyMg"} {
					if !strings.Contains(err.Error(), "[hidden]") || strings.Contains(fmt.Sprintf("%#v", err), secret) {
						t.Errorf("%s is not hidden in %q", secret, err)
					}
				}
			}
		}
	})
}
