package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/tools/mcp"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/agent/tools/submit"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// toolbox is every tool that the config enables.
type toolbox struct {
	builtIn  tool.Catalog
	shellOff error
	servers  *mcp.Pool
	ruled    []record.ToolName // the servers' tools that the config has rules for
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
	settings := shell.Config{Unsandboxed: c.Shell.Unsandboxed, Timeout: c.Shell.Timeout}
	sh := shell.New(settings)
	t := &toolbox{builtIn: tool.NewCatalog(append(files.Tools(), sh, submit.Tool(), turn.OfferChange())...), servers: mcp.NewPool(servers, log)}

	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		server, _, _ := strings.Cut(string(name), "__")
		if _, ok := c.MCP[server]; ok {
			t.ruled = append(t.ruled, name)
		} else if t.builtIn.Find(name) == nil {
			return nil, fmt.Errorf("tools.%s would guard nothing: there is no such tool%s. An MCP tool is SERVER__TOOL, with its server under mcp",
				name, suggest.Hint(name, t.builtIn.Names()))
		}
	}
	if rule := c.Tools[sh.Name]; !rule.Deny || rule.When != "" {
		t.shellOff = shell.Available(settings)
	}
	if t.shellOff != nil {
		t.builtIn = t.builtIn.Where(func(other *tool.Tool) bool { return other != sh })
	}
	return t, nil
}

// catalog is a [roles.Toolbox]. It leaves out any tool that a misspelt rule was meant to guard.
func (t *toolbox) catalog(ctx context.Context) (tools tool.Catalog, problems []error) {
	all := tool.NewCatalog(slices.Concat(t.builtIn, t.servers.Tools(ctx))...)
	tools, problems = all, t.servers.Problems()
	if t.shellOff != nil {
		problems = append(problems, t.shellOff)
	}
	for _, name := range t.ruled {
		if all.Find(name) != nil {
			continue
		}
		if meant, ok := suggest.Nearest(name, all.Names()); ok {
			tools = tools.Where(func(other *tool.Tool) bool { return other.Name != meant })
			problems = append(problems, fmt.Errorf(
				"%s is off, because the config has a rule for %s, which is no tool. Correct or remove that rule, then restart", meant, name))
		}
	}
	return tools, problems
}
