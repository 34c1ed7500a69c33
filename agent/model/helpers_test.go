package model

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
)

const testKey = "sk-test-0123456789"

// provider answers a client in memory, so that tests can run on a fake clock.
type provider struct {
	answer   func(attempt int, r *http.Request) *http.Response
	requests []*http.Request
	bodies   []string
}

func (p *provider) RoundTrip(r *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	p.requests, p.bodies = append(p.requests, r), append(p.bodies, string(body))
	return p.answer(len(p.requests), r), err
}

func (p *provider) last() string { return p.bodies[len(p.bodies)-1] }

func connect(t testing.TB, config Config, p *provider) *Client {
	t.Helper()
	c := newClient(t, config)
	c.transport = p
	return c
}

func newClient(t testing.TB, config Config) *Client {
	t.Helper()
	if config.Name == "" {
		config.Name = "m"
	}
	if config.BaseURL == "" {
		config.BaseURL, config.APIKey = "https://model.test/v1", testKey
	}
	c, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func response(status int, body io.Reader) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body)}
}

// always gives every request the same answer.
func always(status int, body string) *provider {
	return &provider{answer: func(int, *http.Request) *http.Response { return response(status, strings.NewReader(body)) }}
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func finish(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }

func hello() Request { return Request{Messages: []Message{{Role: User, Text: "hello"}}} }

func wantError(t testing.TB, err error, kind Kind, words ...string) {
	t.Helper()
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("error = %#v, want kind %d", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}
