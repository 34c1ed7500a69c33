// Package mcp offers the tools of MCP servers that run as child processes.
//
// A server is a program that the operator trusts: it has no sandbox, and its
// hints decide each tool's effect.
package mcp

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/tool"
)

const (
	defaultTimeout = time.Minute
	startTimeout   = 30 * time.Second
)

// Pool keeps a set of servers running.
type Pool struct {
	servers []*server
	invalid []error
}

// NewPool starts nothing. A config that is not valid shows in [Pool.Problems].
func NewPool(configs []Config, options Options, log *slog.Logger) *Pool {
	p := new(Pool)
	for _, config := range configs {
		err := config.Check()
		if slices.ContainsFunc(p.servers, func(s *server) bool { return s.Name == config.Name }) {
			err = errors.New("two MCP servers are named " + config.Name + "; rename one")
		}
		if err != nil {
			p.invalid = append(p.invalid, err)
			continue
		}
		p.servers = append(p.servers, newServer(config, log.With("mcp", config.Name)))
	}
	return p
}

// Run starts the servers, and returns nil once ctx has ended and so have they.
// A server that fails is a [Pool.Problems] entry, not an error. Call it once.
func (p *Pool) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, s := range p.servers {
		running.Go(func() { s.run(ctx) })
	}
	<-ctx.Done()
	running.Wait()
	return nil
}

// Tools returns the tools that each server last listed, even if it has died
// since: a call starts it again. It waits only for each server's first start.
func (p *Pool) Tools(ctx context.Context) []*tool.Tool {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var tools []*tool.Tool
	for _, s := range p.servers {
		select {
		case <-s.tried:
		case <-ctx.Done():
		}
		tools = append(tools, s.state().tools...)
	}
	return tools
}

// Problems says of each server that is down why it is, and what to do. It does
// not wait, so a server that is starting for the first time has none yet.
func (p *Pool) Problems() []error {
	problems := slices.Clone(p.invalid)
	for _, s := range p.servers {
		if problem := s.state().problem; problem != nil {
			problems = append(problems, problem)
		}
	}
	return problems
}

// Login returns the link at which a person authorises Reprise to use a server.
func (p *Pool) Login(ctx context.Context, server string) (link string, err error) {
	return "", errors.ErrUnsupported
}

// Finish completes a [Pool.Login] with the address that the browser was sent to.
func (p *Pool) Finish(ctx context.Context, server, callbackURL string) error {
	return errors.ErrUnsupported
}

// Callback finishes the login of whichever server a browser comes back from.
func (p *Pool) Callback() http.Handler { return http.NotFoundHandler() }

// LoginNeededError is a [Pool.Problems] entry that [Pool.Login] resolves.
type LoginNeededError struct{ Server string }

func (e *LoginNeededError) Error() string {
	return "MCP server " + e.Server + " needs an admin to log in"
}
