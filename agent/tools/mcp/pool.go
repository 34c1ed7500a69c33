// Package mcp offers the tools of MCP servers that run as child processes.
//
// A server is a program that the operator trusts: it has no sandbox, and its
// hints decide each tool's effect.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/tool"
)

const (
	defaultTimeout = time.Minute
	startTimeout   = 30 * time.Second
	maxServerName  = 32
)

// serverName has no "__" and does not end in "_", so no two servers' tools can share a name.
var serverName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*$`)

// Config says how to start one server.
type Config struct {
	Name    string
	Command []string
	// Env is added to the few variables that every child gets.
	Env map[string]string
	// Dir is where the server runs; empty for the bot's own folder.
	Dir string
	// Timeout ends a call. Zero means a minute.
	Timeout time.Duration
}

// Check reports why no server could start from c.
func (c Config) Check() error {
	switch {
	case len(c.Name) > maxServerName || !serverName.MatchString(c.Name):
		return fmt.Errorf("%q cannot name an MCP server; start with a letter, and use up to %d letters, digits, hyphens and single underscores between them", c.Name, maxServerName)
	case len(c.Command) == 0:
		return fmt.Errorf("MCP server %s has no command; set mcp.%[1]s.command to a program and its arguments", c.Name)
	case c.Timeout < 0:
		return fmt.Errorf("mcp.%s.timeout is negative; use a duration such as 1m, or leave it out", c.Name)
	}
	return nil
}

// Pool keeps a set of servers running.
type Pool struct {
	servers []*server
	invalid []error
}

// NewPool starts nothing. A config that is not valid shows in [Pool.Problems].
func NewPool(configs []Config, log *slog.Logger) *Pool {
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
