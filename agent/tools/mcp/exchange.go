package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/reprise/reprise/agent/tool"
)

// exchange is what became of one request.
type exchange struct {
	sent     bool // it may have reached the server
	response *transport.JSONRPCResponse
}

type exchangeKey struct{}

// tap records a request's [exchange], because mcp-go's client hides three
// things: whether a failed request was sent, a schema's exact numbers, and the
// rest of a result in which one hint or one kind of content is new to it.
type tap struct{ *transport.Stdio }

// SendRequest also returns when ctx ends while the server is not reading its input.
func (t tap) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	e, ok := ctx.Value(exchangeKey{}).(*exchange)
	if !ok {
		return t.Stdio.SendRequest(ctx, request)
	}
	var response *transport.JSONRPCResponse
	done := make(chan error, 1)
	go func() { // ends with the connection at the latest
		var err error
		response, err = t.Stdio.SendRequest(ctx, request)
		done <- err
	}()
	e.sent = true
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			e.sent = !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed)
			return nil, err
		}
		e.response = response
		return &transport.JSONRPCResponse{Result: json.RawMessage(`{"content":[]}`)}, nil // nothing to parse twice
	}
}

// request returns the result of the one request that send makes. Its error
// wraps [tool.ErrCutOff] if that was sent and not answered.
func (c *connection) request(ctx context.Context, send func(context.Context) error) (json.RawMessage, error) {
	if c.alive.Err() != nil {
		return nil, context.Cause(c.alive)
	}
	var e exchange
	err := send(context.WithValue(ctx, exchangeKey{}, &e))
	switch {
	case e.response != nil && e.response.Error != nil:
		return nil, fmt.Errorf("it answered with error %d: %s", e.response.Error.Code, e.response.Error.Message)
	case e.response != nil:
		return e.response.Result, nil
	case e.sent:
		return nil, fmt.Errorf("%w: %w", tool.ErrCutOff, c.blame(ctx, err))
	}
	return nil, c.blame(ctx, err)
}
