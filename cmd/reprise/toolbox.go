package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/agent/skills"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/ask"
	"github.com/reprise/reprise/agent/tools/browser"
	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/agent/tools/data"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/tools/mcp"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/agent/tools/submit"
	"github.com/reprise/reprise/agent/tools/web"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// toolbox is every tool that the config enables.
type toolbox struct {
	config    *config.Config
	vault     serverVault
	skills    *skills.Library
	knowledge *knowledge.Index // set once the database is open

	general     tool.Catalog // offered along with any other
	inWorkspace tool.Catalog
	onNetwork   tool.Catalog
	commands    tool.Catalog // in the order of the config's
	databases   *data.Databases
	servers     *mcp.Pool // nil if tools are off

	off      []error           // why some built-in ones are missing
	ruled    []record.ToolName // the servers' tools that the config has rules for
	services []func(context.Context) error
}

func newToolbox(c *config.Config, log *slog.Logger) (*toolbox, error) {
	t := &toolbox{config: c, skills: skills.Load(c.Skills)}
	if c.ToolsOff {
		return t, nil
	}
	t.general = slices.Concat(data.Tools(), ask.Tools(), turn.Tools(), tool.Catalog{submit.Tool()})
	if len(c.Skills) > 0 {
		t.general = append(t.general, t.skills.Tool())
	}
	t.inWorkspace = append(files.Tools(), data.TableRead())
	t.addShell()
	if err := errors.Join(t.addNetwork(log), t.addCommands(), t.addDatabases(), t.addServers(log)); err != nil {
		return nil, err
	}
	return t, t.checkNames()
}

func (t *toolbox) addShell() {
	c := t.config
	settings := shell.Config{Unsandboxed: c.Shell.Unsandboxed, Timeout: c.Shell.Timeout, Safe: c.Shell.Safe}
	if rule := c.Tools["shell"]; !rule.Deny || rule.When != "" {
		if err := shell.Available(settings); err != nil {
			t.off = append(t.off, err)
			return
		}
	}
	t.inWorkspace = append(t.inWorkspace, shell.New(settings))
}

func (t *toolbox) addNetwork(log *slog.Logger) error {
	network, err := confine.NewNetwork(t.config.HTTPAllow)
	if err != nil {
		return fmt.Errorf("http.allow: %w", err)
	}
	t.onNetwork = tool.Catalog{web.Tool(network)}
	if !t.config.BrowserOff {
		// Most machines have no Chromium and want none, so that is no problem to report.
		if pool, err := browser.New(network, filepath.Join(roles.StateDir(t.config), "browser"), log); err == nil {
			t.onNetwork, t.services = append(t.onNetwork, pool.Tools()...), append(t.services, pool.Run)
		}
	}
	return nil
}

func (t *toolbox) addCommands() error {
	for _, command := range t.config.Commands {
		declared, err := commands.New(command.Spec)
		if err != nil {
			return err
		}
		t.commands = append(t.commands, declared)
	}
	return nil
}

func (t *toolbox) addDatabases() (err error) {
	var databases []data.Database
	for name, d := range t.config.Databases {
		if d.URL == t.config.DatabaseURL {
			return fmt.Errorf("databases.%s is Reprise's own database, which no tool may reach; remove it", name)
		}
		databases = append(databases, data.Database{Name: name, URL: d.URL, Writable: d.Writable, Timeout: d.Timeout})
	}
	t.databases, err = data.NewDatabases(databases, []string{roles.StateDir(t.config)})
	return err
}

func (t *toolbox) addServers(log *slog.Logger) error {
	var servers []mcp.Config
	for name, s := range t.config.MCP {
		server := mcp.Config{
			Name: name, Timeout: s.Timeout, Command: s.Command, Env: s.Env, Dir: s.Dir, URL: s.URL, Transport: s.Transport, Headers: s.Headers, OAuth: s.OAuth,
		}
		if err := server.Check(); err != nil {
			return err
		}
		servers = append(servers, server)
	}
	options := mcp.Options{Vault: &t.vault}
	if t.config.PublicURL != "" {
		options.RedirectURL = t.config.PublicURL + loginPath
	}
	t.servers = mcp.NewPool(servers, options, log)
	t.services = append(t.services, t.servers.Run)
	return nil
}

// checkNames refuses a command that hides a built-in tool, and a rule that would guard nothing.
func (t *toolbox) checkNames() error {
	known := slices.Concat(t.general.Names(), t.inWorkspace.Names(), t.onNetwork.Names(), []record.ToolName{"shell", "sql_query", "sql_execute", "skill_read", tool.Knowledge})
	for _, name := range t.commands.Names() {
		if slices.Contains(known, name) || strings.Contains(string(name), "__") {
			return fmt.Errorf("commands.%s has the name of another tool; rename it", name)
		}
		known = append(known, name)
	}
	for _, name := range slices.Sorted(maps.Keys(t.config.Tools)) {
		server, _, _ := strings.Cut(string(name), "__")
		absentBrowser := len(t.onNetwork) == 1 && strings.HasPrefix(string(name), "browser_")
		if _, ok := t.config.MCP[server]; ok {
			t.ruled = append(t.ruled, name)
		} else if !slices.Contains(known, name) && !absentBrowser {
			return fmt.Errorf("tools.%s would guard nothing: there is no such tool%s. An MCP tool is SERVER__TOOL, with its server under mcp",
				name, suggest.Hint(name, known))
		}
	}
	return nil
}

// ready waits for every server's first start, for a command that keeps nobody else waiting.
func (t *toolbox) ready(ctx context.Context) {
	if t.servers != nil {
		t.servers.Ready(ctx)
	}
}

// catalog is a [roles.Toolbox]. It leaves out any tool that a misspelt rule was meant to guard.
func (t *toolbox) catalog(ctx context.Context, reach roles.Reach) (tools tool.Catalog, problems []error) {
	if t.config.ToolsOff {
		return nil, nil
	}
	served := tool.Catalog(t.servers.Tools(ctx))
	tools = slices.Concat(
		served.Where(func(other *tool.Tool) bool { return reach.Covers(t.config.MCP[other.Server].Channels) }),
		t.databases.Tools(func(name string) bool { return reach.Covers(t.config.Databases[name].Channels) }))
	for i, command := range t.commands {
		if reach.Covers(t.config.Commands[i].Channels) {
			tools = append(tools, command)
		}
	}
	if scope := (knowledge.Scope{Channel: reach.Knowledge, Covers: reach.Covers}); scope.Channel != "" && t.knowledge.Has(ctx, scope) {
		tools = append(tools, t.knowledge.Tool(scope))
	}
	if reach.Workspace || len(tools) > 0 { // with no workspace, the reads still see the conversation's own files
		tools = append(tools, t.inWorkspace.Where(func(other *tool.Tool) bool { return reach.Workspace || other.Effect == record.EffectRead })...)
	}
	if reach.Covers(nil) { // http.allow opens inner hosts
		tools = append(tools, t.onNetwork...)
	}
	if len(tools) > 0 { // by themselves they could look nothing up
		for _, other := range t.general {
			if other.Name == "skill_read" {
				other = t.skills.Within(other, reach.Skills)
			}
			tools = append(tools, other)
		}
	}

	tools, problems = tool.NewCatalog(tools...), append(t.servers.Problems(), t.off...)
	for _, name := range t.ruled {
		if slices.ContainsFunc(served, func(other *tool.Tool) bool { return other.Name == name }) {
			continue
		}
		if meant, ok := suggest.Nearest(name, served.Names()); ok {
			tools = tools.Where(func(other *tool.Tool) bool { return other.Name != meant })
			problems = append(problems, fmt.Errorf(
				"%s is off, because the config has a rule for %s, which is no tool. Correct or remove that rule, then restart", meant, name))
		}
	}
	return tools, problems
}

// serverVault is the [mcp.Vault]. It is filled in once the database is open.
type serverVault struct{ *vault.Vault }

// Fill takes only the operator's secrets, since a server acts for everyone.
func (v *serverVault) Fill(ctx context.Context, _, text string) (_ string, err error) {
	operator := vault.User{Covers: func([]record.ChannelID) bool { return true }}
	return tool.Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		secret, unknown := v.Find(ctx, operator, tool.Labels(placeholder)[0])
		if unknown != nil {
			err = fmt.Errorf("%s is not one of the operator's secrets; add it under secrets, or with reprise vault set", placeholder)
		}
		return string(secret.Value)
	}), err
}
