package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/reprise/reprise/internal/pace"
)

const (
	maxMessage = 32 << 20 // bytes from a server
	maxItems   = 100_000  // of a result's content, or of one page of a list
)

var (
	errTooLarge = fmt.Errorf("it sent a message of more than %d MiB; ask it for less", maxMessage>>20)
	errStopped  = errors.New("it was stopped")

	// quiet is for mcp-go, whose errors reach us as results and may quote credentials.
	quiet = slog.New(slog.DiscardHandler)
)

// connection is one run of a server's process, or one session with a remote server.
type connection struct {
	client *client.Client
	// alive ends, with the reason, when nothing more can be sent or received.
	alive context.Context
	kill  context.CancelCauseFunc
	// usable ends with alive, or before it when new calls need a new connection and running ones may finish.
	usable context.Context
	retire context.CancelCauseFunc

	changed chan struct{}  // the server says that its tools changed
	doubted chan time.Time // a call that began then got no answer

	process    *process       // nil for a remote server
	remote     *remote        // nil for a process
	background sync.WaitGroup // ends with alive

	calls calls
}

func newConnection() *connection {
	c := &connection{changed: make(chan struct{}, 1), doubted: make(chan time.Time, 1)}
	c.alive, c.kill = context.WithCancelCause(context.Background())
	c.usable, c.retire = context.WithCancelCause(c.alive)
	return c
}

// offer sends unless a value is waiting already.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// connect reaches the server and agrees on a protocol revision with it.
func (s *server) connect(ctx context.Context) (*connection, error) {
	legacy := client.WithLegacyProtocolOnly() //nolint:staticcheck // those servers are still in use
	switch {
	case s.URL == "":
		conn, err := dial(ctx, s.spawn)
		if errors.Is(err, errExited) {
			// Some older servers exit on any first request but initialize, such as the probe for the newest revision.
			return dial(ctx, s.spawn, legacy)
		}
		return conn, err
	case s.Transport == TransportSSE:
		return dial(ctx, s.openSSE, legacy)
	}
	conn, err := dial(ctx, s.openHTTP)
	if s.Transport != "" || !suggestsSSE(err) {
		return conn, err
	}
	conn, second := dial(ctx, s.openSSE, legacy)
	if second != nil {
		return nil, fmt.Errorf("%w; and as an SSE server: %w", err, second)
	}
	return conn, nil
}

// opener sets up c's side of one kind of transport.
type opener func(ctx context.Context, c *connection) (transport.BidirectionalInterface, error)

func dial(ctx context.Context, open opener, options ...client.ClientOption) (*connection, error) {
	c := newConnection()
	wire, err := open(ctx, c)
	if err == nil {
		c.client = client.NewClient(tap{wire, c}, options...)
		c.client.OnNotification(c.notified)
		err = c.initialize(ctx)
	}
	if err != nil {
		err = c.blame(ctx, err)
		c.close()
		return nil, c.explain(err)
	}
	return c, nil
}

func (c *connection) initialize(ctx context.Context) error {
	if err := c.client.Start(c.alive); err != nil {
		return err
	}
	result, err := c.client.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
		ClientInfo:   mcp.Implementation{Name: "reprise", Version: "1"},
		Capabilities: mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapability{Form: &struct{}{}, URL: &struct{}{}}},
	}})
	if err != nil {
		return err
	}
	if tools := result.Capabilities.Tools; tools != nil && tools.ListChanged && c.stateless() {
		c.background.Go(c.subscribe)
	}
	return nil
}

// stateless reports a revision in which a server's questions come as results, and never as requests.
func (c *connection) stateless() bool { return mcp.IsModernProtocol(c.client.ProtocolVersion()) }

// subscribe keeps asking for news of changed tools, since proxies end long requests.
func (c *connection) subscribe() {
	for {
		_ = c.client.Listen(c.usable, mcp.SubscriptionFilter{ToolsListChanged: true}) // calls list the tools in any case
		if pace.Sleep(c.usable, minRetry) != nil {
			return
		}
	}
}

// notified runs on the goroutine that reads from the server, so it must not wait.
func (c *connection) notified(n mcp.JSONRPCNotification) {
	switch fields := n.Params.AdditionalFields; n.Method {
	case mcp.MethodNotificationToolsListChanged:
		offer(c.changed, struct{}{})
	case string(mcp.MethodNotificationProgress):
		c.calls.progress(fields)
	case string(mcp.MethodNotificationCancelled):
		c.calls.withdraw(mcp.NewRequestId(fields["requestId"]))
	}
}

// blame replaces the transport's error with the reason for it.
func (c *connection) blame(ctx context.Context, err error) error {
	if refused, ok := errors.AsType[*refusalError](err); ok {
		return refused
	}
	switch {
	case c.alive.Err() != nil:
		return context.Cause(c.alive)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, transport.ErrMessageTooLarge):
		return errTooLarge
	}
	return err
}

// close ends the session or the process: as the protocol asks, then by force.
func (c *connection) close() {
	if c.client != nil {
		c.client.Close()
	}
	if c.process != nil {
		c.process.await()
	}
	c.kill(errStopped)
	if c.process != nil {
		c.process.release()
	}
	c.background.Wait()
	if c.remote != nil {
		c.remote.base.CloseIdleConnections()
	}
}

// explain adds a process's own words to err. The connection must be closed.
func (c *connection) explain(err error) error {
	if c.process != nil {
		if words := strings.TrimSpace(c.process.stderr.String()); words != "" {
			return fmt.Errorf("%w. Its stderr:\n%s", err, words)
		}
	}
	return err
}
