package mcp

import (
	"context"
	"log/slog"
	"time"

	"github.com/reprise/reprise/agent/tool"
)

// Config says how to start one server.
type Config struct {
	Name    string
	Command []string
	Env     map[string]string
	Dir     string
	Timeout time.Duration
}

// Pool is a set of servers.
type Pool struct{}

func NewPool([]Config, *slog.Logger) *Pool       { return &Pool{} }
func (*Pool) Run(ctx context.Context) error      { <-ctx.Done(); return nil }
func (*Pool) Tools(context.Context) []*tool.Tool { return nil }
func (*Pool) Problems() []error                  { return nil }
