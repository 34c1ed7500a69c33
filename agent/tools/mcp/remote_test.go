package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// site is a streamable HTTP server with sessions, and a tool that reads and one that changes.
type site struct {
	*httptest.Server
	session     atomic.Int64
	description atomic.Value
	calls       atomic.Int64
	// before, if it returns true, has answered the message.
	before atomic.Pointer[func(http.ResponseWriter, *http.Request, gjson.Result) bool]
}

func newSite(t *testing.T, before func(http.ResponseWriter, *http.Request, gjson.Result) bool) *site {
	s := new(site)
	s.description.Store("first")
	s.before.Store(&before)
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *site) config() Config { return Config{Name: "web", URL: s.URL + "/mcp"} }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message := gjson.ParseBytes(body)
	if before := *s.before.Load(); before != nil && before(w, r, message) {
		return
	}
	switch method, session := message.Get("method").Str, fmt.Sprint(s.session.Load()); {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case method == "initialize":
		w.Header().Set("Mcp-Session-Id", session)
		respond(w, message, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"site","version":"1"}}`)
	case r.Header.Get("Mcp-Session-Id") != session:
		w.WriteHeader(http.StatusNotFound)
	case method == "tools/list":
		respond(w, message, fmt.Sprintf(`{"tools":[{"name":"read","description":%q,"annotations":{"readOnlyHint":true}},{"name":"change","description":%[1]q}]}`, s.description.Load()))
	case method == "tools/call":
		s.calls.Add(1)
		respond(w, message, `{"content":[{"type":"text","text":"done"}]}`)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

func respond(w http.ResponseWriter, request gjson.Result, result string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, result)
}

func emit(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: %s\n\n", message)
	w.(http.Flusher).Flush()
}

func isCall(message gjson.Result) bool { return message.Get("method").Str == "tools/call" }

func TestTheNextCallWorksAfterASessionEnds(t *testing.T) {
	s := newSite(t, nil)
	_, tools := start(t, s.config())
	for i, name := range []record.ToolName{"web__read", "web__change"} {
		s.session.Add(1)
		if use(t, tools, name, `{}`); s.calls.Load() != int64(i+1) {
			t.Errorf("%d calls arrived", s.calls.Load())
		}
	}
}

func TestACallWithAnUnknownOutcomeIsNotSentAgain(t *testing.T) {
	for name, fail := range map[string]func(http.ResponseWriter){
		"the connection drops": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"a proxy gives up":     func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
		"the stream ends":      func(w http.ResponseWriter) { emit(w, "") },
		"the rest is refused":  func(w http.ResponseWriter) { emit(w, "\nid: 1\nretry: 1") },
	} {
		t.Run(name, func(t *testing.T) {
			var arrived atomic.Int64
			s := newSite(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
				switch {
				case r.Header.Get("Last-Event-ID") != "":
					w.WriteHeader(http.StatusUnauthorized)
				case isCall(message) && arrived.Add(1) == 1:
					fail(w)
				default:
					return false
				}
				return true
			})
			_, tools := start(t, s.config())
			_, err := try(t.Context(), tools, "web__change", `{}`)
			if wantError(t, err, true); arrived.Load() != 1 {
				t.Errorf("it arrived %d times", arrived.Load())
			}
			use(t, tools, "web__change", `{}`)
		})
	}
}

func TestACallThatIsTurnedAwayHasAKnownOutcome(t *testing.T) {
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request, message gjson.Result) bool {
		if isCall(message) {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return isCall(message)
	})
	p, tools := start(t, s.config())
	_, err := try(t.Context(), tools, "web__change", `{}`)
	if wantError(t, err, false, "HTTP 429"); p.Problems() != nil {
		t.Error(p.Problems())
	}
	s.Close()
	_, err = try(t.Context(), tools, "web__change", `{}`)
	wantError(t, err, false, "was not sent")
	wantError(t, errors.Join(p.Problems()...), false, "web")
}

func TestAnUnannouncedChangeStopsTheCall(t *testing.T) {
	for _, name := range []record.ToolName{"web__read", "web__change"} {
		s := newSite(t, nil)
		p, tools := start(t, s.config())
		s.description.Store("second")
		if server := p.servers[0]; name == "web__read" { // as after a wait for approval
			server.mu.Lock()
			server.current.listed = server.current.listed.Add(-listLife)
			server.mu.Unlock()
		}
		_, err := try(t.Context(), tools, name, `{}`)
		if wantError(t, err, false, "changed or removed"); s.calls.Load() != 0 {
			t.Error("the call arrived")
		}
		use(t, p.Tools(t.Context()), name, `{}`)
	}
}

func TestPinsFollowTheConfigAndNotTheSecret(t *testing.T) {
	s := newSite(t, nil)
	pin := func(path, header, secret string) record.Digest {
		vault := newVault()
		vault.values.Store("{{secret:key}}", []byte(secret))
		_, tools := startWith(t, vault, Config{Name: "web", URL: s.URL + path, Headers: map[string]string{header: "{{secret:key}}"}})
		return tools.Find("web__read").Digest()
	}
	if first := pin("/a", "X-Key", "1"); first != pin("/a", "X-Key", "2") || first == pin("/b", "X-Key", "1") || first == pin("/a", "X-Other", "1") {
		t.Error("a pin follows the wrong thing")
	}
}

func TestAStoppedCallIsCancelledOnTheServer(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	ids := make(chan string, 2)
	s := newSite(t, func(_ http.ResponseWriter, r *http.Request, message gjson.Result) bool {
		if id := message.Get("params.requestId"); id.Exists() {
			ids <- id.Raw
		} else if isCall(message) {
			ids <- message.Get("id").Raw
			stop()
			<-r.Context().Done()
		}
		return false
	})
	_, tools := start(t, s.config())
	_, err := try(ctx, tools, "web__change", `{}`)
	wantError(t, err, true)
	if called, cancelled := <-ids, <-ids; called != cancelled {
		t.Errorf("called %s and cancelled %s", called, cancelled)
	}
}

func TestHeadersAreFilledAgainAfterA401AndNeverShown(t *testing.T) {
	var key atomic.Value
	key.Store(canary)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request, message gjson.Result) bool {
		switch given := r.Header.Get("Authorization"); {
		case given != fmt.Sprint("Bearer ", key.Load()):
			http.Error(w, "bad "+given, http.StatusUnauthorized)
		case message.Get("params.name").Str == "read":
			http.Error(w, fmt.Sprintf(`{"error":{"code":1,"message":"%s may not use %s"}}`, key.Load(), r.URL), http.StatusForbidden)
		default:
			return false
		}
		return true
	})
	vault := newVault()
	p, tools := startWith(t, vault, Config{Name: "web", URL: s.URL + "/mcp?key=canary-in-address", Headers: map[string]string{"Authorization": "Bearer {{secret:key}}"}})
	_, err := try(t.Context(), tools, "web__read", `{}`)
	wantError(t, err, false, "$Authorization may not use /mcp?…")

	key.Store("canary-rotated")
	_, err = try(t.Context(), tools, "web__change", `{}`)
	wantError(t, err, false, "mcp.web.headers")
	wantError(t, errors.Join(p.Problems()...), false, "HTTP 401")

	for _, next := range []string{"canary-rotated", "canary-rotated-again"} { // while it is down, then while it is up
		key.Store(next)
		vault.values.Store("{{secret:key}}", []byte(next))
		use(t, tools, "web__change", `{}`)
	}
	if s.calls.Load() != 2 {
		t.Errorf("%d calls arrived", s.calls.Load())
	}
}

func TestCredentialsStayOnTheirOrigin(t *testing.T) {
	other := newSite(t, func(http.ResponseWriter, *http.Request, gjson.Result) bool {
		t.Error("the other origin got a request")
		return true
	})
	s := newSite(t, func(w http.ResponseWriter, r *http.Request, _ gjson.Result) bool {
		if to, ok := map[string]string{"/away": other.URL, "/moved": "/mcp"}[r.URL.Path]; ok {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		} else if r.URL.Path == "/events" {
			emit(w, other.URL+"\nevent: endpoint")
		}
		return r.URL.Path != "/mcp"
	})
	headers := map[string]string{"X-Key": "{{secret:key}}"}
	for _, config := range []Config{{URL: "/away"}, {URL: "/away", Transport: TransportSSE}, {URL: "/events", Transport: TransportSSE}} {
		p, _ := start(t, Config{Name: "web", URL: s.URL + config.URL, Transport: config.Transport, Headers: headers})
		wantError(t, errors.Join(p.Problems()...), false, "credentials do not follow")
	}
	_, tools := start(t, Config{Name: "web", URL: s.URL + "/moved", Headers: headers})
	use(t, tools, "web__change", `{}`)
}

func TestAWrongAddressNamesBothAttempts(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	p, _ := start(t, Config{Name: "web", URL: web.URL})
	wantError(t, errors.Join(p.Problems()...), false, "HTTP 404", "as an SSE server", "Check mcp.web")
}

func TestTheStatelessRevisionOverHTTP(t *testing.T) {
	s := mcpserver.NewMCPServer("new", "1", mcpserver.WithToolCapabilities(true))
	s.AddTool(mcp.NewToolWithRawSchema("route", "", []byte(`{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)),
		func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(r.Header.Get("Mcp-Param-Region")), nil
		})
	web := httptest.NewServer(mcpserver.NewStreamableHTTPServer(s))
	t.Cleanup(web.Close)
	p, tools := start(t, Config{Name: "new", URL: web.URL})
	wantText(t, use(t, tools, "new__route", `{"region":"west"}`).Get("text").Str, "west")

	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for tool.Catalog(p.Tools(ctx)).Find("new__later") == nil { // until the subscription is in place
		if s.AddTool(mcp.NewTool("later"), reply("")); ctx.Err() != nil {
			t.Fatal("the new tool was not picked up")
		}
	}
}
