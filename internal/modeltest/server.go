// Package modeltest is a scripted stand-in for a model provider.
//
// It serves chat completions, /responses and embeddings on loopback. A request that
// OpenAI or a stricter provider would refuse is refused, and fails the test.
package modeltest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// The key that the server wants, the model that [Server.Env] names, and a second one.
const (
	Key   = "sk-modeltest-4f9a71c2"
	Name  = "test-model"
	Other = "other-model"
)

// Reply is the answer to one request.
type Reply struct {
	Text  string
	Calls []Call
	// Status, if set, fails the request with Text as the message. A client
	// retries 429 and 5xx at once, and each retry takes another reply.
	Status int
	// Hold, if set, pauses the stream after Text until it yields or is closed.
	Hold <-chan struct{}
	// Usage, if set, is reported in place of a count by size.
	Usage Usage
}

// Usage is a count of tokens. Input includes Cached.
type Usage struct{ Input, Cached, Output int }

// Call is a tool call. Args is sent as it is, JSON or not.
type Call struct{ Name, Args string }

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	t   testing.TB
	url string

	mu       sync.Mutex
	queue    []Reply
	script   func(Request) Reply
	requests []Request
	arrived  chan struct{} // closed and replaced by each request
}

// New starts a server that lasts as long as the test.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, arrived: make(chan struct{})}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.url = server.URL + "/v1"
	t.Cleanup(func() {
		server.CloseClientConnections() // ends held replies
		server.Close()
	})
	return s
}

// URL is the base URL, ending in /v1.
func (s *Server) URL() string { return s.url }

// Env is the environment that points the bot at the server.
func (s *Server) Env() []string {
	return []string{"OPENAI_BASE_URL=" + s.url, "OPENAI_API_KEY=" + Key, "REPRISE_MODEL=" + Name}
}

// Queue adds replies, each of which answers one request.
func (s *Server) Queue(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, replies...)
}

// Script has f, which may run concurrently, answer whenever the queue is empty.
// With no script, such a request fails the test.
func (s *Server) Script(f func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = f
}

// Requests returns the valid requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Pending counts the queued replies that no request has taken.
func (s *Server) Pending() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue)
}

// WaitRequests waits until n valid requests have arrived in all.
func (s *Server) WaitRequests(ctx context.Context, n int) error {
	for {
		s.mu.Lock()
		have, arrived := len(s.requests), s.arrived
		s.mu.Unlock()
		if have >= n {
			return nil
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return fmt.Errorf("the model has had %d of %d requests: %w", have, n, ctx.Err())
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client was stopped or killed
	}
	reject := func(status int, message string) {
		s.t.Errorf("modeltest: %s\n%s %s\n%.4000s", message, r.Method, r.URL.Path, body)
		writeError(w, status, message)
	}
	parse, send := parseChat, sendChat
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/chat/completions", "POST /v1/embeddings":
	case "POST /v1/responses":
		parse, send = parseResponses, sendResponses
	default:
		reject(http.StatusNotFound, "Unknown request URL.")
		return
	}
	if r.Header.Get("Authorization") != "Bearer "+Key {
		reject(http.StatusUnauthorized, "Incorrect API key provided.")
		return
	}
	if r.URL.Path == "/v1/embeddings" {
		if err := embed(w, body); err != nil {
			reject(http.StatusBadRequest, "Invalid request: "+err.Error())
		}
		return
	}
	request, err := parse(body)
	if err != nil {
		reject(http.StatusBadRequest, "Invalid request: "+err.Error())
		return
	}
	switch reply, serial, ok := s.next(request); {
	case !ok:
		reject(http.StatusBadRequest, fmt.Sprintf("No reply is queued or scripted for request %d.", serial))
	case reply.Status != 0:
		writeError(w, reply.Status, reply.Text)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		reply.Usage = cmp.Or(reply.Usage, Usage{Input: tokens(len(body)), Output: tokens(len(reply.Text))})
		send(stream{w: w, gone: r.Context().Done(), serial: serial, model: request.Model}, reply)
	}
}

// next records a request and chooses its reply.
func (s *Server) next(request Request) (reply Reply, serial int, ok bool) {
	s.mu.Lock()
	s.requests = append(s.requests, request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	serial, script := len(s.requests), s.script
	if ok = len(s.queue) > 0; ok {
		reply, s.queue = s.queue[0], s.queue[1:]
	}
	s.mu.Unlock()
	if !ok && script != nil {
		return script(request), serial, true
	}
	return reply, serial, ok
}
