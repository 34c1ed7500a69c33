package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/reprise/reprise/agent/confine"
)

const (
	maxMessage = 32 << 20 // bytes from a server
	maxStderr  = 2 << 10  // bytes shown with a problem
	minSecret  = 8        // bytes of a variable's value that may be a credential
	exitGrace  = 2 * time.Second
)

var errExited = errors.New("it exited")

// connection is one run of a server's process.
type connection struct {
	client *client.Client
	// alive ends, with the reason, when the connection cannot be used any more.
	alive   context.Context
	changed chan struct{} // the server says that its tools changed

	kill   context.CancelCauseFunc
	exited chan struct{}
	stdout *os.File
	stderr *confine.Capture
	env    map[string]string
}

// connect starts a server and agrees on a protocol revision with it.
func connect(ctx context.Context, config Config, log *slog.Logger) (*connection, error) {
	conn, err := dial(ctx, config, log)
	if errors.Is(err, errExited) {
		// Some older servers exit on any first request but initialize, such as the probe for the newest revision.
		return dial(ctx, config, log, client.WithLegacyProtocolOnly()) //nolint:staticcheck // those servers are still in use
	}
	return conn, err
}

func dial(ctx context.Context, config Config, log *slog.Logger, options ...client.ClientOption) (*connection, error) {
	c, stdin, err := spawn(config)
	if err != nil {
		return nil, err
	}
	stdio := transport.NewIO(&boundedLines{r: c.stdout, exceeded: c.kill}, stdin, nil)
	transport.WithCommandLogger(slog.New(slog.DiscardHandler))(stdio) // its errors reach us as results
	c.client = client.NewClient(tap{stdio}, options...)
	c.client.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == mcp.MethodNotificationToolsListChanged {
			select {
			case c.changed <- struct{}{}:
			default:
			}
		}
	})
	if err := c.initialize(ctx); err != nil {
		err = c.blame(ctx, err)
		c.close()
		return nil, c.explain(err)
	}
	log.Debug("MCP server started", "protocol", c.client.ProtocolVersion())
	return c, nil
}

func spawn(config Config) (c *connection, stdin *os.File, err error) {
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, theirStdin.Close(), stdin.Close())
	}
	c = &connection{
		changed: make(chan struct{}, 1), exited: make(chan struct{}),
		stdout: stdout, stderr: &confine.Capture{Limit: maxStderr}, env: config.Env,
	}
	c.alive, c.kill = context.WithCancelCause(context.Background())
	go func() {
		defer close(c.exited)
		code, err := confine.Run(c.alive, config.Dir, confine.Command{
			Argv: config.Command, Env: config.Env, Stdin: theirStdin, Stdout: theirStdout, Stderr: c.stderr,
		})
		if err == nil {
			err = fmt.Errorf("%w with code %d", errExited, code)
		}
		c.kill(err) // before the pipes close, so that whoever sees them closed finds the reason
		theirStdin.Close()
		theirStdout.Close()
	}()
	return c, stdin, nil
}

func (c *connection) initialize(ctx context.Context) error {
	if err := c.client.Start(c.alive); err != nil {
		return err
	}
	result, err := c.client.Initialize(ctx, mcp.InitializeRequest{
		Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "reprise", Version: "1"}},
	})
	if err != nil {
		return err
	}
	if tools := result.Capabilities.Tools; tools != nil && tools.ListChanged && mcp.IsModernProtocol(result.ProtocolVersion) {
		_, err = c.client.ListenAsync(c.alive, mcp.SubscriptionFilter{ToolsListChanged: true}, nil)
	}
	return err
}

// blame replaces the transport's error with the reason for it.
func (c *connection) blame(ctx context.Context, err error) error {
	switch {
	case c.alive.Err() != nil:
		return context.Cause(c.alive)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return err
}

// close ends the server: by closing its input, as the protocol asks, then by force.
func (c *connection) close() {
	c.client.Close()
	select {
	case <-c.exited:
	case <-time.After(exitGrace):
	}
	c.kill(errors.New("it was stopped"))
	<-c.exited
	c.stdout.Close()
}

// explain adds the server's own words to err, with its variables' names in place
// of their values. The connection must be closed.
func (c *connection) explain(err error) error {
	var pairs []string
	longestFirst := func(a, b string) int { return len(c.env[b]) - len(c.env[a]) }
	for _, name := range slices.SortedFunc(maps.Keys(c.env), longestFirst) {
		if len(c.env[name]) >= minSecret {
			pairs = append(pairs, c.env[name], "$"+name)
		}
	}
	if words := strings.TrimSpace(strings.NewReplacer(pairs...).Replace(c.stderr.String())); words != "" {
		return fmt.Errorf("%w. Its stderr:\n%s", err, words)
	}
	return err
}

// boundedLines fails on a line longer than maxMessage, which mcp-go would buffer without end.
type boundedLines struct {
	r        io.Reader
	exceeded func(error)
	length   int
}

func (b *boundedLines) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		b.length = n - end - 1
	} else if b.length += n; b.length > maxMessage {
		err = fmt.Errorf("it sent a message of more than %d MiB; ask it for less", maxMessage>>20)
		b.exceeded(err)
	}
	return n, err
}
