package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/reprise/reprise/agent/tools/mcp/oauth"
)

const maxErrorBody = 64 << 10 // bytes

// remote carries one connection's HTTP requests. It adds the credentials, and
// tells a request that was turned away from one whose outcome is unknown.
type remote struct {
	server  *server
	base    *http.Transport
	client  *http.Client
	headers atomic.Pointer[map[string]string]
	// endpoint takes an SSE session's messages; empty on streamable HTTP.
	endpoint string
}

func (s *server) newRemote(ctx context.Context) (*remote, error) {
	r := &remote{server: s, base: http.DefaultTransport.(*http.Transport).Clone()}
	r.client = &http.Client{Transport: r, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if err := oauth.StayOnOrigin(next, via); err != nil {
			return fmt.Errorf("%w; set mcp.%s.url to the address that answers", err, s.Name)
		}
		return nil
	}}
	return r, r.fillHeaders(ctx)
}

func (r *remote) fillHeaders(ctx context.Context) error {
	headers, err := r.server.secrets.fillAll(ctx, r.server.Headers)
	if err != nil {
		return err
	}
	for name, value := range headers {
		if headers[name] = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(headers[name]) {
			return fmt.Errorf("the header %s holds a line break or a control character; remove it", name)
		}
	}
	r.headers.Store(&headers)
	return nil
}

// refusalError reports a request that the server did not act on.
type refusalError struct {
	error
	status int  // zero if it did not arrive
	stale  bool // the connection is of no more use
}

func (e *refusalError) Unwrap() error { return e.error }

// suggestsSSE reports whether err is how an SSE server answers streamable HTTP.
func suggestsSSE(err error) bool {
	refused, ok := errors.AsType[*refusalError](err)
	return ok && refused.status != 0 && refused.status <= http.StatusMethodNotAllowed && refused.status != http.StatusUnauthorized &&
		refused.status != http.StatusForbidden || errors.Is(err, transport.ErrLegacySSEServer)
}

// RoundTrip implements [http.RoundTripper].
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		defer request.Body.Close() // each attempt gets its own
	}
	response, err := r.authorised(request)
	if err == nil {
		if err = r.judge(request, response); err == nil {
			return response, nil
		}
		response.Body.Close()
	}
	if refused, ok := errors.AsType[*refusalError](err); ok && request.Header.Get("Last-Event-ID") != "" {
		return nil, refused.error // what was refused is the rest of the answer to a request that did arrive
	}
	return nil, err
}

// authorised sends request, and once more with renewed credentials if the first are refused.
func (r *remote) authorised(request *http.Request) (*http.Response, error) {
	ctx, refused := request.Context(), ""
	for first := true; ; first = false {
		var token string
		var err error
		if !first {
			err = r.fillHeaders(ctx)
		}
		if err == nil && r.server.oauth != nil {
			token, err = r.server.oauth.Token(ctx, refused)
		}
		if err != nil {
			return nil, &refusalError{error: err}
		}
		response, err := r.send(request, token)
		if err != nil || response.StatusCode != http.StatusUnauthorized || !first || token == "" && len(r.server.Headers) == 0 {
			return response, err
		}
		response.Body.Close()
		refused = token
	}
}

func (r *remote) send(original *http.Request, token string) (_ *http.Response, err error) {
	var connected atomic.Bool
	request := original.Clone(httptrace.WithClientTrace(original.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	if original.GetBody != nil {
		if request.Body, err = original.GetBody(); err != nil {
			return nil, err
		}
	}
	for name, value := range *r.headers.Load() {
		request.Header.Set(name, value)
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := r.base.RoundTrip(request)
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" || err != nil && !connected.Load() {
		return nil, &refusalError{error: fmt.Errorf("it cannot be reached: %w", err), stale: request.Context().Err() == nil}
	}
	return response, err
}

// judge returns the error that a response stands for, unless the transport should read it.
func (r *remote) judge(request *http.Request, response *http.Response) error {
	status, name := response.StatusCode, r.server.Name
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		demand := oauth.ParseChallenge(response.Header)
		if r.server.loginWouldHelp(status, demand) {
			r.server.oauth.Note(demand)
			return &refusalError{&LoginNeededError{Server: name, More: demand.Insufficient}, status, !demand.Insufficient}
		} else if status == http.StatusUnauthorized {
			return &refusalError{fmt.Errorf("it refused the credentials with HTTP 401; check mcp.%s.headers and the secrets that they name", name), status, true}
		}
	}
	if status < http.StatusBadRequest || request.Method != http.MethodPost {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status is enough
	inSession := r.endpoint != "" || request.Header.Get(transport.HeaderKeySessionID) != ""
	if status == http.StatusBadRequest && !inSession && gjson.GetBytes(body, "error.code").Exists() { // as when agreeing on a revision
		response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		return nil
	}
	err := fmt.Errorf("it answered HTTP %d: %s", status, cmp.Or(gjson.GetBytes(body, "error.message").Str, http.StatusText(status)))
	if status >= http.StatusInternalServerError {
		return err
	}
	// The protocol says 404 for a session that has ended. The reference servers say 400.
	return &refusalError{err, status, inSession && (status == http.StatusNotFound || status == http.StatusBadRequest)}
}

// post sends a message to which no answer is due in the response.
func (r *remote) post(ctx context.Context, address string, header http.Header, message []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(message))
	if err != nil {
		return oauth.Bare(err)
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := r.client.Do(request)
	if err != nil {
		return oauth.Bare(err)
	}
	return response.Body.Close()
}
