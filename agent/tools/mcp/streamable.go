package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

// streamable is the streamable HTTP transport.
type streamable struct {
	*transport.StreamableHTTP
	conn    *connection
	version atomic.Value
}

func (s *server) openHTTP(ctx context.Context, c *connection) (_ transport.BidirectionalInterface, err error) {
	if c.remote, err = s.newRemote(ctx); err != nil {
		return nil, err
	}
	inner, err := transport.NewStreamableHTTP(s.URL,
		transport.WithHTTPBasicClient(c.remote.client), transport.WithHTTPLogger(quiet), transport.WithHTTPMaxMessageBytes(maxMessage),
		transport.WithContinuousListening(), transport.WithContinuousListeningBackoff(time.Second, maxRetry)) //nolint:staticcheck // older revisions need it, and the tap keeps it from ruling out the newest
	return &streamable{StreamableHTTP: inner, conn: c}, err
}

func (t *streamable) SetProtocolVersion(version string) {
	t.version.Store(version)
	t.StreamableHTTP.SetProtocolVersion(version)
}

// SetRequestHandler posts each reply itself, because mcp-go drops one that takes a person over 30 s.
func (t *streamable) SetRequestHandler(handle transport.RequestHandler) {
	t.StreamableHTTP.SetRequestHandler(func(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
		response, err := handle(context.WithoutCancel(ctx), request)
		if response == nil {
			return nil, err
		}
		message, err := json.Marshal(response)
		if err != nil {
			return nil, err
		}
		header := http.Header{}
		if version, _ := t.version.Load().(string); version != "" {
			header.Set(transport.HeaderKeyProtocolVersion, version)
		}
		if session := t.GetSessionId(); session != "" {
			header.Set(transport.HeaderKeySessionID, session)
		}
		ctx, cancel := context.WithTimeout(t.conn.alive, startTimeout)
		defer cancel()
		_ = t.conn.remote.post(ctx, t.conn.remote.server.URL, header, message) // the call that waits for it times out
		return nil, nil
	})
}
