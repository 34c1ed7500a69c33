// Package mcp offers the tools of MCP servers: child processes and remote ones.
//
// The operator trusts a server: it has no sandbox, it may have a private
// address, and its hints decide each tool's effect.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultTimeout = time.Minute
	startTimeout   = 30 * time.Second
)

// Pool keeps a set of servers running.
type Pool struct {
	servers  []*server
	invalid  []error
	patience func() time.Time // until when Tools waits for first starts
}

// NewPool starts nothing. A config that is not valid shows in [Pool.Problems].
func NewPool(configs []Config, options Options, log *slog.Logger) *Pool {
	p := &Pool{patience: sync.OnceValue(func() time.Time { return time.Now().Add(startTimeout) })}
	for _, config := range configs {
		err := config.Check()
		if slices.ContainsFunc(p.servers, func(s *server) bool { return s.Name == config.Name }) {
			err = errors.New("two MCP servers are named " + config.Name + "; rename one")
		}
		if err != nil {
			p.invalid = append(p.invalid, err)
			continue
		}
		p.servers = append(p.servers, newServer(config, options, log.With("mcp", config.Name)))
	}
	slices.SortFunc(p.servers, func(a, b *server) int { return strings.Compare(a.Name+"__", b.Name+"__") })
	return p
}

// Run starts the servers, and returns nil once ctx has ended and so have they.
// A server that fails is a [Pool.Problems] entry, not an error. Call it once.
func (p *Pool) Run(ctx context.Context) error {
	p.patience()
	var running sync.WaitGroup
	for _, s := range p.servers {
		running.Go(func() { s.run(ctx) })
	}
	<-ctx.Done()
	running.Wait()
	return nil
}

// Ready waits until each server's first start has succeeded or failed, or ctx ends.
// It is for a command that needs every tool and keeps nobody else waiting.
func (p *Pool) Ready(ctx context.Context) {
	for _, s := range p.servers {
		s.awaitStart(ctx)
	}
}

// Await is [Pool.Ready] for just the servers that the named tools would come from.
func (p *Pool) Await(ctx context.Context, names []record.ToolName) {
	for _, s := range p.servers {
		if slices.ContainsFunc(names, func(name record.ToolName) bool { return strings.HasPrefix(string(name), s.Name+"__") }) {
			s.awaitStart(ctx)
		}
	}
}

// Tools returns, sorted by name, the tools that each server last listed, even if
// it has died since: a call starts it again. It waits for first starts, which
// take startTimeout at most, because a turn keeps the tools that it began with.
func (p *Pool) Tools(ctx context.Context) []*tool.Tool {
	if left := time.Until(p.patience()); left > 0 {
		ctx, cancel := context.WithTimeout(ctx, left)
		defer cancel()
		p.Ready(ctx)
	}
	var tools []*tool.Tool
	for _, s := range p.servers {
		tools = append(tools, s.state().tools...)
	}
	return tools
}

// Problems says of each server or tool that is off why it is, and what to do. It does not wait.
func (p *Pool) Problems() []error {
	problems := slices.Clone(p.invalid)
	for _, s := range p.servers {
		switch now := s.state(); {
		case now.problem != nil:
			problems = append(problems, now.problem)
		case now.conn == nil:
			problems = append(problems, fmt.Errorf("MCP server %s is still starting; try again in a moment", s.Name))
		case s.oauth != nil && s.oauth.Demand().Insufficient:
			problems = append(problems, &LoginNeededError{Server: s.Name, More: true})
		default:
			problems = append(problems, now.unfit...)
		}
	}
	return problems
}
