package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/tool"
)

// A server that is down and not called is tried again after a wait that doubles.
const (
	minRetry = 5 * time.Second
	maxRetry = 5 * time.Minute
)

// server keeps one configured server running. Only its run loop starts or stops a process.
type server struct {
	Config
	log      *slog.Logger
	requests chan chan<- state // asks for a start now, if one is needed
	tried    chan struct{}     // closed when the first start has succeeded or failed
	stopped  chan struct{}

	mu      sync.Mutex
	current state
}

// state has a connection or a problem, once a start was tried.
type state struct {
	conn    *connection
	problem error
	tools   tool.Catalog
}

func newServer(config Config, log *slog.Logger) *server {
	return &server{
		Config: config, log: log,
		requests: make(chan chan<- state), tried: make(chan struct{}), stopped: make(chan struct{}),
	}
}

func (s *server) state() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *server) run(ctx context.Context) {
	defer close(s.stopped)
	conn := s.start(ctx)
	close(s.tried)
	for retry := minRetry; ctx.Err() == nil; retry = min(2*retry, maxRetry) {
		var waiting chan<- state
		if conn != nil {
			began := time.Now()
			waiting = s.serve(ctx, conn)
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
		if waiting != nil {
			waiting <- s.state()
		}
	}
	if conn != nil {
		conn.close()
	}
}

// serve lends conn until it or ctx ends, and closes it. It returns the request
// that found it dead, if one did.
func (s *server) serve(ctx context.Context, conn *connection) (waiting chan<- state) {
	var following sync.WaitGroup
	following.Go(func() { s.followChanges(conn) })
	defer following.Wait()
	for ctx.Err() == nil && conn.alive.Err() == nil {
		select {
		case <-ctx.Done():
		case <-conn.alive.Done():
		case waiting = <-s.requests:
			if conn.alive.Err() == nil {
				waiting <- s.state()
				waiting = nil
			}
		}
	}
	conn.close()
	s.fail(ctx, "stopped", conn.explain(context.Cause(conn.alive)))
	return waiting
}

// followChanges reads the tool list again whenever the server says that it changed.
func (s *server) followChanges(conn *connection) {
	for {
		select {
		case <-conn.alive.Done():
			return
		case <-conn.changed:
			ctx, cancel := context.WithTimeout(conn.alive, startTimeout)
			if _, err := s.refresh(ctx, conn); err != nil && conn.alive.Err() == nil {
				s.log.Warn("MCP server changed its tools and did not list them", "error", err)
			}
			cancel()
		}
	}
}

// start returns a connection whose tools are listed, or records the problem and returns nil.
func (s *server) start(ctx context.Context) *connection {
	limited, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("it did not answer within %s", startTimeout))
	defer cancel()
	conn, err := connect(limited, s.Config, s.log)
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
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.conn, s.current.problem = conn, nil
	return conn
}

func (s *server) fail(ctx context.Context, what string, cause error) {
	problem := fmt.Errorf("MCP server %s %s: %w\nCheck mcp.%[1]s in the config, and that its command runs in a terminal", s.Name, what, cause)
	if ctx.Err() != nil {
		problem = errShutDown
	} else {
		s.log.Warn("MCP server is down", "error", problem)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.conn, s.current.problem = nil, problem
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
