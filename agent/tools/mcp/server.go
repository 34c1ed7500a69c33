package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/mcp/oauth"
)

// A server that is down and not called is tried again after a wait that doubles.
const (
	minRetry = 5 * time.Second
	maxRetry = 5 * time.Minute
)

// probeTimeout is how long a server that left a call unanswered has to show that it still works.
const probeTimeout = 10 * time.Second

// server keeps one configured server connected. Only its run loop opens or closes a connection.
type server struct {
	Config
	log     *slog.Logger
	secrets *secrets
	oauth   *oauth.Client // nil if it cannot be used

	requests chan chan<- state // asks for a start now, if one is needed
	tried    chan struct{}     // closed when the first start has succeeded or failed
	stopped  chan struct{}
	draining sync.WaitGroup // replaced connections on which calls still run

	mu      sync.Mutex
	current state
}

// state has a connection or a problem, once a start was tried.
type state struct {
	conn    *connection
	problem error
	tools   tool.Catalog
	unfit   []error   // why some are left out
	listed  time.Time // when tools was asked for
}

func newServer(config Config, options Options, log *slog.Logger) *server {
	s := &server{
		Config: config, log: log, secrets: newSecrets(config, options.Vault),
		requests: make(chan chan<- state), tried: make(chan struct{}), stopped: make(chan struct{}),
	}
	if config.mayUseOAuth() && options.Vault != nil {
		s.oauth = s.newOAuth(options)
		s.secrets.tokens = s.oauth.Secrets
	}
	return s
}

func (s *server) state() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *server) awaitStart(ctx context.Context) {
	select {
	case <-s.tried:
	case <-ctx.Done():
	}
}

func (s *server) run(ctx context.Context) {
	defer close(s.stopped)
	defer s.draining.Wait()
	conn := s.start(ctx)
	close(s.tried)
	for retry := minRetry; ctx.Err() == nil; retry = min(2*retry, maxRetry) {
		var waiting chan<- state
		if conn != nil {
			began := time.Now()
			waiting, conn = s.serve(ctx, conn), nil
			if time.Since(began) > maxRetry {
				retry = minRetry
			}
		}
		if waiting == nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(retry):
			case waiting = <-s.requests:
			}
		}
		conn = s.start(ctx)
		s.answer(waiting)
	}
	if conn != nil {
		conn.close()
	}
}

// answer tells everyone who waited for a start how it went, so that they do not each wait for one of their own.
func (s *server) answer(waiting chan<- state) {
	for {
		if waiting != nil {
			waiting <- s.state()
		}
		select {
		case waiting = <-s.requests:
		default:
			return
		}
	}
}

// serve lends conn until it or ctx ends, and closes it. It returns the request
// that found it of no use, if one did.
func (s *server) serve(ctx context.Context, conn *connection) (waiting chan<- state) {
	conn.background.Go(func() { s.watch(conn) })
	for ctx.Err() == nil && conn.usable.Err() == nil {
		select {
		case <-ctx.Done():
		case <-conn.usable.Done():
		case waiting = <-s.requests:
			if conn.usable.Err() == nil {
				waiting <- s.state()
				waiting = nil
			}
		}
	}
	conn.retire(errStopped) // unless it has a reason already
	if idle := conn.calls.busy(); idle != nil && conn.remote != nil {
		s.draining.Go(func() {
			select {
			case <-idle:
			case <-ctx.Done():
			}
			conn.close()
		})
	} else {
		conn.close()
	}
	s.fail(ctx, "stopped", conn.explain(context.Cause(conn.usable)))
	return waiting
}

// watch keeps the tool list current, and ends a connection on which the server has stopped answering.
func (s *server) watch(conn *connection) {
	for {
		timeout, since := startTimeout, time.Time{}
		select {
		case <-conn.usable.Done():
			return
		case <-conn.changed:
		case <-time.After(maxRetry):
		case since = <-conn.doubted:
			timeout = min(probeTimeout, s.timeout(0))
		}
		since = cmp.Or(since, time.Now())
		ctx, cancel := context.WithTimeout(conn.usable, timeout)
		_, err := s.refresh(ctx, conn)
		switch {
		case err == nil || conn.usable.Err() != nil:
		case ctx.Err() == nil:
			s.log.Warn("MCP server did not list its tools", "error", s.secrets.scrub(err))
		case !conn.calls.anyBefore(since): // such a call, which still has time, may be what keeps it busy
			conn.kill(fmt.Errorf("it answered nothing for %s", timeout))
		}
		cancel()
	}
}

// start returns a connection whose tools are listed, or records the problem and returns nil.
func (s *server) start(ctx context.Context) *connection {
	limited, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it did not answer within %s", startTimeout))
	defer cancel()
	conn, err := s.connect(limited)
	if err == nil {
		if _, err = s.refresh(limited, conn); err != nil {
			conn.close()
			err = conn.explain(fmt.Errorf("list its tools: %w", err))
		}
	}
	if err != nil {
		s.fail(ctx, "did not start", err)
		return nil
	}
	s.log.Debug("MCP server started", "protocol", conn.client.ProtocolVersion())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.conn, s.current.problem = conn, nil
	return conn
}

func (s *server) fail(ctx context.Context, what string, cause error) {
	check := "its command runs in a terminal"
	if s.URL != "" {
		check = "the server is up"
	}
	// As text, since a failure to connect says nothing of the outcome of a call that reports it.
	problem := fmt.Errorf("MCP server %s %s: %s\nCheck mcp.%[1]s in the config, and that %[4]s", s.Name, what, s.secrets.scrub(cause).Error(), check)
	login, locked := errors.AsType[*LoginNeededError](cause)
	if locked {
		problem = &LoginNeededError{Server: login.Server}
	}
	if ctx.Err() != nil {
		problem = errShutDown
	} else {
		s.log.Warn("MCP server is down", "error", problem)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.conn, s.current.problem = nil, problem; locked {
		s.current.tools, s.current.unfit = nil, nil
	}
}

var errShutDown = errors.New("Reprise is shutting down")

// connection returns a live connection, starting the server if it is down.
func (s *server) connection(ctx context.Context) (*connection, error) {
	reply := make(chan state, 1)
	requests := s.requests
	for {
		select {
		case requests <- reply:
			requests = nil
		case now := <-reply:
			return now.conn, now.problem
		case <-s.stopped:
			return nil, errShutDown
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
