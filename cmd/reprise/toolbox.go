package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/data"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/tools/mcp"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/agent/tools/submit"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// toolbox is every tool that the config enables.
type toolbox struct {
	config      *config.Config
	general     tool.Catalog
	inWorkspace tool.Catalog
	shellOff    error
	databases   *data.Databases
	servers     *mcp.Pool
	ruled       []record.ToolName // the servers' tools that the config has rules for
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
	t := &toolbox{
		config: c, servers: mcp.NewPool(servers, mcp.Options{}, log),
		general:     append(data.Tools(), submit.Tool(), turn.OfferChange(), turn.Delegate()),
		inWorkspace: append(files.Tools(), sh, data.TableRead()),
	}
	var databases []data.Database
	for name, d := range c.Databases {
		databases = append(databases, data.Database{Name: name, URL: d.URL, Writable: d.Writable, Timeout: d.Timeout})
	}
	var err error
	if t.databases, err = data.NewDatabases(databases, []string{roles.StateDir(c)}); err != nil {
		return nil, err
	}
	known := slices.Concat(t.general.Names(), t.inWorkspace.Names(), []record.ToolName{"sql_query", "sql_execute"})

	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		server, _, _ := strings.Cut(string(name), "__")
		if _, ok := c.MCP[server]; ok {
			t.ruled = append(t.ruled, name)
		} else if !slices.Contains(known, name) {
			return nil, fmt.Errorf("tools.%s would guard nothing: there is no such tool%s. An MCP tool is SERVER__TOOL, with its server under mcp",
				name, suggest.Hint(name, known))
		}
	}
	if rule := c.Tools[sh.Name]; !rule.Deny || rule.When != "" {
		t.shellOff = shell.Available(settings)
	}
	if t.shellOff != nil {
		t.inWorkspace = t.inWorkspace.Where(func(other *tool.Tool) bool { return other != sh })
	}
	return t, nil
}

// catalog is a [roles.Toolbox]. It leaves out any tool that a misspelt rule was meant to guard.
func (t *toolbox) catalog(ctx context.Context, reach roles.Reach) (tools tool.Catalog, problems []error) {
	all := tool.NewCatalog(t.servers.Tools(ctx)...)
	tools = slices.Concat(t.general,
		all.Where(func(other *tool.Tool) bool { return reach.Covers(t.config.MCP[other.Server].Channels) }),
		t.databases.Tools(func(name string) bool { return reach.Covers(t.config.Databases[name].Channels) }))
	if reach.Workspace {
		tools = append(tools, t.inWorkspace...)
	}
	tools, problems = tool.NewCatalog(tools...), t.servers.Problems()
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
