package web

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// site is a loopback server that notes what it is sent.
type site struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func serve(t *testing.T, handle http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.seen = append(s.seen, strings.Join(strings.Fields(fmt.Sprintln(r.Method, r.URL.Path, r.Header.Get("X-Key"), r.Header.Get("Content-Type"), r.Referer(), string(body))), " "))
		s.mu.Unlock()
		handle(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) saw(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got, want := strings.Join(s.seen, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("the server saw:\n%s\nwant:\n%s", got, want)
	}
	s.seen = nil
}

func answer(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func allowing(t *testing.T, allow ...string) *tool.Tool {
	t.Helper()
	network, err := confine.NewNetwork(allow)
	if err != nil {
		t.Fatal(err)
	}
	return Tool(network)
}

func try(t *testing.T, web *tool.Tool, timeout time.Duration, args string) (out output, err error) {
	t.Helper()
	if err := web.Check(tool.Args(args)); err != nil {
		return out, err
	}
	outcome, err := web.Run(t.Context(), tool.Call{Args: tool.Args(args), Timeout: timeout})
	if err != nil {
		return out, err
	}
	out.failure = outcome.Output.Failure
	return out, json.Unmarshal(outcome.Output.Fields, &out)
}

func send(t *testing.T, web *tool.Tool, format string, args ...any) output {
	t.Helper()
	out, err := try(t, web, 0, fmt.Sprintf(format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestJSONKeepsEveryDigitBothWays(t *testing.T) {
	const body = `{"id":12345678901234567890123,"x":1.10}`
	s := serve(t, answer("application/json", body))
	out := send(t, allowing(t, s.URL), `{"method":"POST","url":%q,"headers":{"x-key":10000000000000000001},"body":%s}`, s.URL, body)
	s.saw(t, "POST / 10000000000000000001 application/json "+body)
	if out.Status != 200 || string(out.JSON) != body || out.Text != body || out.failure != "" || out.Headers["content-type"] != "application/json" {
		t.Errorf("got %+v", out)
	}
}

func TestAssess(t *testing.T) {
	web := allowing(t, "a.test")
	for args, want := range map[string]string{
		`{"url":"https://A.test./x"}`:                                            "read, GET to a.test:443",
		`{"method":"HEAD","url":"http://a.test"}`:                                "read, HEAD to a.test:80",
		`{"method":"POST","url":"https://a.test"}`:                               "destructive, POST to a.test:443",
		`{"url":"https://a.test:8443"}`:                                          "read, GET to a.test:8443, asks",
		`{"url":"https://a.test.b.test"}`:                                        "read, GET to a.test.b.test:443, asks",
		`{"url":"https://a.test/${inputs.x % 2}"}`:                               "read, GET to a.test:443",
		`{"url":"https://b.test?q=${inputs.x}"}`:                                 "read, GET to b.test:443, asks",
		`{"url":"https://a.test${inputs.x}/"}`:                                   "read, once, asks",
		`{"url":"https://${inputs.x}.a.test/"}`:                                  "read, once, asks",
		`{"url":"${inputs.base}/x"}`:                                             "read, once, asks",
		`{"method":"${inputs.m}","url":"https://a.test"}`:                        "destructive, once",
		`{"url":"https://a.test","headers":{"X-HTTP-Method-Override":"DELETE"}}`: "destructive, once",
		`{"url":"nonsense"}`:                                                     "read, once",
	} {
		access := web.Access(tool.Call{Args: tool.Args(args)})
		got := string(access.Effect) + ", " + access.Scope
		if access.Once {
			got += "once"
		}
		if access.Caution != "" {
			got += ", asks"
		}
		if got != want || access.URL == "" {
			t.Errorf("%s: got %q to %q, want %q", args, got, access.URL, want)
		}
	}
	if web.Effect != record.EffectRead || !strings.Contains(web.Hint, "a.test") {
		t.Errorf("the effect is %s and the hint %q", web.Effect, web.Hint)
	}
	if size := len(web.Name) + len(web.Description) + len(web.Schema); size >= 450 {
		t.Errorf("the definition takes %d bytes of every model request", size)
	}
}
