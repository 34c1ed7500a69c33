package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/mcp/oauth"
)

// exchange is what became of one request.
type exchange struct {
	sent     bool // the server may have acted on it
	response *transport.JSONRPCResponse
}

type exchangeKey struct{}

// tap records a request's [exchange], because mcp-go's client hides three
// things: whether a failed request was sent, a schema's exact numbers, and the
// rest of a result in which one hint or one kind of content is new to it.
type tap struct {
	transport.BidirectionalInterface
	conn *connection
}

// SetProtocolVersion also makes mcp-go leave cancellations to the tap. It would send none over HTTP.
func (t tap) SetProtocolVersion(version string) {
	if web, ok := t.BidirectionalInterface.(transport.HTTPConnection); ok {
		web.SetProtocolVersion(version)
	}
}

// SetRequestHandler has the connection answer the server's requests.
func (t tap) SetRequestHandler(transport.RequestHandler) {
	t.BidirectionalInterface.SetRequestHandler(t.conn.requested)
}

// SendNotification returns when ctx ends, even while the server is not reading.
func (t tap) SendNotification(ctx context.Context, n mcp.JSONRPCNotification) error {
	_, err := within(ctx, t.conn, func(ctx context.Context) (any, error) { return nil, t.BidirectionalInterface.SendNotification(ctx, n) })
	return err
}

// SendRequest returns when ctx ends, even while the server is not reading.
func (t tap) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	if request.Method == string(mcp.MethodToolsList) {
		params, err := json.Marshal(request.Params)
		if err != nil {
			return nil, err
		}
		if fields := object(params); fields["cursor"] == string(emptyCursor) {
			fields["cursor"], request.Params = "", fields
		}
	}
	response, err := within(ctx, t.conn, func(ctx context.Context) (*transport.JSONRPCResponse, error) {
		response, err := t.BidirectionalInterface.SendRequest(ctx, request)
		if err != nil && ctx.Err() != nil && ctx.Value(exchangeKey{}) != nil {
			t.cancel(request.ID) // here, so that it cannot overtake the request
		}
		return response, err
	})
	e, ok := ctx.Value(exchangeKey{}).(*exchange)
	if !ok {
		return response, err
	}
	_, refused := errors.AsType[*refusalError](err)
	e.sent = !refused && (t.conn.process == nil || !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed))
	if err != nil {
		return nil, err
	}
	e.response = response
	return &transport.JSONRPCResponse{Result: json.RawMessage(`{"content":[],"contents":[]}`)}, nil // nothing to parse twice
}

// within waits for send while both ctx and the connection last.
func within[T any](ctx context.Context, c *connection, send func(context.Context) (T, error)) (none T, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.alive, func() {
		if c.process == nil { // a process's last answer may still be in the pipe, whose end then ends the wait
			cancel()
		}
	})()
	var value T
	done := make(chan error, 1)
	go func() { // ends with the connection at the latest
		var err error
		value, err = send(ctx)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, oauth.Bare(err)
	}
}

func (t tap) cancel(id mcp.RequestId) {
	if _, web := t.BidirectionalInterface.(*streamable); web && t.conn.stateless() {
		return // closing the request says it
	}
	ctx, cancel := context.WithTimeout(t.conn.alive, probeTimeout)
	defer cancel()
	_ = t.SendNotification(ctx, mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{ // a server may ignore it anyway
		Method: string(mcp.MethodNotificationCancelled),
		Params: mcp.NotificationParams{AdditionalFields: map[string]any{"requestId": id}},
	}})
}

// answerError is a server's own refusal of a request.
type answerError struct{ mcp.JSONRPCErrorDetails }

func (e *answerError) Error() string {
	return fmt.Sprintf("it answered with error %d: %s", e.Code, e.Message)
}

func answered(err error, code int) bool {
	answer, ok := errors.AsType[*answerError](err)
	return ok && answer.Code == code
}

// unsentError reports a request that a new connection may carry, since this one failed before it took effect.
type unsentError struct{ error }

func (e *unsentError) Unwrap() error { return e.error }

// crowded reports a result with a list that would take far more memory decoded than it does as text.
func crowded(result json.RawMessage) bool {
	for name, list := range gjson.ParseBytes(result).ForEach {
		if list.IsArray() && name.Str != "structuredContent" && list.Get("#").Int() > maxItems {
			return true
		}
	}
	return false
}

// request returns the result of the one request that send makes. Its error
// wraps [tool.ErrCutOff] if that was sent and not answered.
func (c *connection) request(ctx context.Context, send func(context.Context) error) (json.RawMessage, error) {
	if c.alive.Err() != nil {
		return nil, &unsentError{context.Cause(c.alive)}
	}
	var e exchange
	err := send(context.WithValue(ctx, exchangeKey{}, &e))
	switch {
	case e.response != nil && e.response.Error != nil:
		return nil, &answerError{*e.response.Error}
	case e.response != nil && crowded(e.response.Result):
		return nil, fmt.Errorf("%w: it answered with a list of more than %d items; ask it for less", tool.ErrCutOff, maxItems)
	case e.response != nil:
		return e.response.Result, nil
	}
	err = c.blame(ctx, err)
	if refused, ok := errors.AsType[*refusalError](err); ctx.Err() == nil && (!ok || refused.stale) {
		c.retire(err)
	}
	switch {
	case e.sent:
		return nil, fmt.Errorf("%w: %w", tool.ErrCutOff, err)
	case c.usable.Err() != nil:
		return nil, &unsentError{err}
	}
	return nil, err
}
