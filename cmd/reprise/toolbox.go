package main

import (
	"context"
	"log/slog"
	"slices"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/tools/mcp"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/agent/tools/submit"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/config"
)

// toolbox is every tool that the config enables.
type toolbox struct {
	builtIn  []*tool.Tool
	shellOff error
	servers  *mcp.Pool
}

func newToolbox(c *config.Config, log *slog.Logger) (*toolbox, error) {
	var servers []mcp.Config
	for name, s := range c.MCP {
		server := mcp.Config{Name: name, Command: s.Command, Env: s.Env, Dir: s.Dir, Timeout: s.Timeout}
		if err := server.Check(); err != nil {
			return nil, err
		}
		servers = append(servers, server)
	}
	t := &toolbox{builtIn: append(files.Tools(), submit.Tool(), turn.OfferChange()), servers: mcp.NewPool(servers, log)}
	if rule := c.Tools["shell"]; rule.Deny && rule.When == "" {
		return t, nil
	}
	settings := shell.Config{Unsandboxed: c.Shell.Unsandboxed, Timeout: c.Shell.Timeout}
	if t.shellOff = shell.Available(settings); t.shellOff == nil {
		t.builtIn = append(t.builtIn, shell.New(settings))
	}
	return t, nil
}

func (t *toolbox) catalog(ctx context.Context) tool.Catalog {
	return tool.NewCatalog(slices.Concat(t.builtIn, t.servers.Tools(ctx))...)
}

func (t *toolbox) problems() []error {
	if t.shellOff == nil {
		return t.servers.Problems()
	}
	return append(t.servers.Problems(), t.shellOff)
}
