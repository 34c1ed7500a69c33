package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/tmaxmax/go-sse"

	"github.com/reprise/reprise/agent/tools/mcp/oauth"
)

// openSSE speaks the transport of MCP 2024-11-05, in which one stream of events
// brings every message. mcp-go's own drops a server's pings and questions, so
// the events are fed to its line transport.
func (s *server) openSSE(ctx context.Context, c *connection) (_ transport.BidirectionalInterface, err error) {
	if c.remote, err = s.newRemote(ctx); err != nil {
		return nil, err
	}
	in, feed := io.Pipe()
	context.AfterFunc(c.alive, func() { feed.Close() })
	opened := make(chan struct{})
	c.background.Go(func() { c.kill(c.remote.readEvents(c.alive, opened, feed)) })
	select {
	case <-opened:
		return lines(in, poster{c}), nil
	case <-c.alive.Done():
		return nil, context.Cause(c.alive)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// readEvents closes opened once it knows the endpoint, and returns why the stream ended.
func (r *remote) readEvents(ctx context.Context, opened chan<- struct{}, feed io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.server.URL, nil)
	if err != nil {
		return oauth.Bare(err)
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := r.client.Do(request)
	if err != nil {
		return oauth.Bare(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return fmt.Errorf("it answered HTTP %d with no stream of events", response.StatusCode)
	}
	for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: maxMessage}) {
		switch {
		case errors.Is(err, bufio.ErrTooLong):
			return errTooLarge
		case err != nil:
			return fmt.Errorf("its stream of events broke: %w", err)
		case event.Type == "endpoint" && r.endpoint == "":
			if r.endpoint, err = sameOrigin(response.Request.URL, event.Data); err != nil {
				return err
			}
			close(opened)
		case (event.Type == "" || event.Type == "message") && r.endpoint != "":
			if _, err := io.WriteString(feed, strings.ReplaceAll(event.Data, "\n", " ")+"\n"); err != nil {
				return err
			}
		}
	}
	return errors.New("it ended its stream of events")
}

func sameOrigin(base *url.URL, reference string) (string, error) {
	endpoint, err := base.Parse(reference)
	if err != nil || oauth.Origin(endpoint) != oauth.Origin(base) {
		return "", errors.New("it wants its messages sent to another origin, where credentials do not follow")
	}
	return endpoint.String(), nil
}

// poster sends each write, which is one message, to the session's endpoint.
type poster struct{ *connection }

func (p poster) Write(message []byte) (int, error) {
	return len(message), p.remote.post(p.alive, p.remote.endpoint, nil, message)
}

func (poster) Close() error { return nil }
