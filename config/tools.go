package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tools/mcp"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// isOff reports whether a section says off in place of its keys.
func isOff(c document.Cursor) bool {
	if !c.Given() {
		return false
	}
	on, ok := document.ParseBool(c.Node.Text)
	return ok && !on
}

func safeList(section document.Cursor) (safe map[string][]string) {
	for program, flags := range section.Fields {
		if safe == nil {
			safe = map[string][]string{}
		}
		safe[program] = nil
		for _, flag := range flags.Items {
			safe[program] = append(safe[program], flag.Text())
		}
	}
	return safe
}

func (r *reader) grants(c document.Cursor) Grants {
	return Grants{Network: c.Key("network").Bool(), Readable: r.folders(c.Key("readable")), Writable: r.folders(c.Key("writable"))}
}

func (r *reader) knowledge(section document.Cursor) (folders []knowledge.Folder) {
	for _, c := range section.Items {
		switch {
		case c.Given() && c.Node.Kind == document.String:
			folders = append(folders, knowledge.Folder{Path: r.folder(c)})
		case object(c, "knowledge[].") && !c.Key("path").Given():
			c.Key("path").Fail("is missing; give the folder")
		default:
			folders = append(folders, knowledge.Folder{Path: r.folder(c.Key("path")), Channels: channelID.list(c.Key("channels"))})
		}
	}
	return folders
}

func (r *reader) servers(section document.Cursor) map[string]MCPServer {
	servers := map[string]MCPServer{}
	for name, c := range section.Fields {
		if !object(c, "mcp.NAME.") && c.Given() {
			continue
		}
		server := MCPServer{
			URL:       r.text(c.Key("url")),
			Transport: document.OneOf(c.Key("transport"), mcp.TransportHTTP, mcp.TransportSSE),
			Env:       r.environment(c.Key("env")),
			Dir:       r.path(c.Key("dir")),
			Timeout:   c.Key("timeout").Duration(),
			Channels:  channelID.list(c.Key("channels")),
		}
		if server.URL == "" || c.Key("command").Given() {
			server.Command, server.Dir = r.command(c.Key("command")), cmp.Or(server.Dir, filepath.Dir(r.file))
		}
		for header, value := range c.Key("headers").Fields {
			server.Headers = maps.Collect(maps.All(server.Headers))
			server.Headers[header] = r.text(value)
		}
		if o := c.Key("oauth"); object(o, "mcp.NAME.oauth.") {
			server.OAuth = &mcp.OAuth{
				ClientID: r.text(o.Key("client_id")), ClientSecret: r.text(o.Key("client_secret")),
				Scopes: r.texts(o.Key("scopes")), RedirectURL: r.text(o.Key("redirect_url")),
			}
		}
		servers[name] = server
	}
	return servers
}

func (r *reader) databases(section document.Cursor) map[string]Database {
	databases := map[string]Database{}
	for name, c := range section.Fields {
		object(c, "databases.NAME.")
		url := r.text(c.Key("url"))
		if path, ok := strings.CutPrefix(url, "sqlite:"); ok {
			url = "sqlite:" + r.resolve(c.Key("url"), strings.TrimPrefix(path, "//"), filepath.Dir(r.file))
		} else if url == "" {
			c.Key("url").Fail("is missing; write one such as sqlite:lab.db or postgres://user:password@host/database")
		}
		databases[name] = Database{URL: url, Writable: c.Key("writable").Bool(), Timeout: c.Key("timeout").Duration(), Channels: channelID.list(c.Key("channels"))}
	}
	return databases
}

func (r *reader) command(c document.Cursor) []string {
	if !c.Given() || len(c.Node.Items) == 0 || c.Node.Items[0].Text == "" {
		c.Fail("must list a program and its arguments, such as [npx, some-server, /srv/docs]")
		return nil
	}
	var argv []string
	for i, item := range c.Items {
		word := straight(item)
		switch {
		case !item.Given():
			item.Fail(`has no value; put "~", "null" or an empty argument in quotes`)
		case i == 0 && strings.Contains(word, "/"):
			word = r.path(item)
		}
		argv = append(argv, word)
	}
	return argv
}

func (r *reader) environment(section document.Cursor) map[string]string {
	env := map[string]string{}
	for name, c := range section.Fields {
		if !isVariable().MatchString(name) || !c.Given() {
			c.Fail(`write NAME: value, with a name of letters, digits and underscores; "${NAME}" passes on Reprise's own variable`)
		}
		env[name] = r.expand(c)
	}
	return env
}

func toolRules(section document.Cursor) map[record.ToolName]ToolRule {
	rules := map[record.ToolName]ToolRule{}
	for name, c := range section.Fields {
		if !toolName().MatchString(name) {
			c.Fail("is not a tool's name; write each name in full, and an MCP tool's as SERVER__TOOL")
		}
		object(c, "tools.NAME.")
		approval, when := c.Key("approval"), c.Key("when")
		rule := ToolRule{
			Effect:   document.OneOf(c.Key("effect"), record.Effects()...),
			Deny:     c.Key("deny").Bool(),
			Approval: document.OneOf(approval, record.ApprovalAlways, record.ApprovalTwoPerson),
			When:     strings.TrimSpace(when.Text()),
		}
		if rule.When != "" {
			if _, err := policy.ParseCondition(rule.When); err != nil {
				// The later lines repeat the condition, and the first may quote a value from it.
				cause, _, _ := strings.Cut(err.Error(), "\n")
				when.Fail(`%s; write a condition over the arguments, such as 'namespace == "prod"'`, quoted().ReplaceAllString(cause, "…"))
			} else if !rule.Deny && !approval.Given() {
				when.Fail("narrows deny or approval, and neither is set; add one")
			}
		}
		rules[record.ToolName(name)] = rule
	}
	return rules
}
