package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultApprovalTimeout = time.Hour
	defaultToolRounds      = 12
	defaultToolCalls       = 200
)

var (
	toolName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	quoted   = regexp.MustCompile("[\"`].*[\"`]")
)

func (r *reader) config(c document.Cursor) *Config {
	c.Object("admins", "approvers", "members", "data_dir", "workspace", "database_url", "approval_timeout",
		"plans_dir", "audit_channel", "databases",
		"limits", "model", "slack", "matrix", "shell", "mcp", "tools", "channels")
	limits, shell := c.Key("limits"), c.Key("shell")
	limits.Object("tool_rounds", "tool_calls")
	shell.Object("unsandboxed", "timeout")
	admins, _ := r.override("REPRISE_ADMINS", c.Key("admins"))
	return &Config{
		Path:            r.file,
		DataDir:         cmp.Or(r.pathSetting("REPRISE_DATA_DIR", c.Key("data_dir")), r.userFolder("XDG_DATA_HOME", ".local/share")),
		Workspace:       r.pathSetting("REPRISE_WORKSPACE", c.Key("workspace")),
		DatabaseURL:     r.setting("REPRISE_DATABASE_URL", c.Key("database_url")),
		PlansDir:        r.folder(c.Key("plans_dir")),
		AuditChannel:    channelID.one(c.Key("audit_channel")),
		Databases:       r.databases(c.Key("databases")),
		MasterKey:       r.variable("REPRISE_MASTER_KEY"),
		Roles:           roles(admins, c),
		ApprovalTimeout: cmp.Or(c.Key("approval_timeout").Duration(), defaultApprovalTimeout),
		ToolRounds:      cmp.Or(limits.Key("tool_rounds").Count(), defaultToolRounds),
		ToolCalls:       cmp.Or(limits.Key("tool_calls").Count(), defaultToolCalls),
		Model:           r.model(c.Key("model")),
		Slack:           r.slack(c.Key("slack")),
		Matrix:          r.matrix(c.Key("matrix")),
		Shell:           Shell{Unsandboxed: shell.Key("unsandboxed").Bool(), Timeout: shell.Key("timeout").Duration()},
		MCP:             r.servers(c.Key("mcp")),
		Tools:           toolRules(c.Key("tools")),
		Channels:        r.channels(c.Key("channels")),
	}
}

func roles(admins, c document.Cursor) Roles {
	return Roles{Admins: userID.list(admins), Approvers: userID.list(c.Key("approvers")), Members: userID.list(c.Key("members"))}
}

func (r *reader) model(c document.Cursor) Model {
	c.Object("name", "base_url", "api_key", "api", "azure_api_version", "reasoning_effort", "max_tokens", "max_completion_tokens", "timeout")
	return Model{
		Name:                r.setting("REPRISE_MODEL", c.Key("name")),
		BaseURL:             r.setting("OPENAI_BASE_URL", c.Key("base_url")),
		APIKey:              r.setting("OPENAI_API_KEY", c.Key("api_key")),
		API:                 document.OneOf(c.Key("api"), "chat", "responses"),
		AzureAPIVersion:     r.text(c.Key("azure_api_version")),
		ReasoningEffort:     r.text(c.Key("reasoning_effort")),
		MaxTokens:           c.Key("max_tokens").Count(),
		MaxCompletionTokens: c.Key("max_completion_tokens").Count(),
		Timeout:             c.Key("timeout").Duration(),
	}
}

func (r *reader) slack(c document.Cursor) Slack {
	c.Object("bot_token", "app_token", "api_url", "commands")
	commands := c.Key("commands")
	commands.Object("plan", "execute", "chat", "reprise")
	slash := func(key string) string { return "/" + strings.TrimPrefix(cmp.Or(r.text(commands.Key(key)), key), "/") }
	return Slack{
		BotToken: r.setting("SLACK_BOT_TOKEN", c.Key("bot_token")),
		AppToken: r.setting("SLACK_APP_TOKEN", c.Key("app_token")),
		APIURL:   r.setting("SLACK_API_URL", c.Key("api_url")),
		Commands: Commands{Plan: slash("plan"), Execute: slash("execute"), Chat: slash("chat"), Reprise: slash("reprise")},
	}
}

func (r *reader) matrix(c document.Cursor) Matrix {
	c.Object("homeserver", "user", "password", "access_token", "recovery_key", "events_per_second")
	m := Matrix{
		Homeserver:  r.setting("MATRIX_HOMESERVER", c.Key("homeserver")),
		User:        r.setting("MATRIX_USER", c.Key("user")),
		Password:    r.setting("MATRIX_PASSWORD", c.Key("password")),
		AccessToken: r.setting("MATRIX_ACCESS_TOKEN", c.Key("access_token")),
		RecoveryKey: r.setting("MATRIX_RECOVERY_KEY", c.Key("recovery_key")),
	}
	if rate, _ := r.override("MATRIX_EVENTS_PER_SECOND", c.Key("events_per_second")); rate.Given() {
		if m.EventsPerSecond, _ = strconv.ParseFloat(rate.Text(), 64); !(m.EventsPerSecond >= 0.001) {
			rate.Fail("must be a number above zero, such as 0.2")
		}
	}
	return m
}

func (r *reader) servers(section document.Cursor) map[string]MCPServer {
	servers := map[string]MCPServer{}
	for name, c := range section.Fields {
		if !c.Object("command", "env", "dir", "timeout", "channels") && c.Given() {
			continue
		}
		servers[name] = MCPServer{
			Command:  r.command(c.Key("command")),
			Env:      r.environment(c.Key("env")),
			Dir:      cmp.Or(r.path(c.Key("dir")), filepath.Dir(r.file)),
			Timeout:  c.Key("timeout").Duration(),
			Channels: channelID.list(c.Key("channels")),
		}
	}
	return servers
}

func (r *reader) databases(section document.Cursor) map[string]Database {
	databases := map[string]Database{}
	for name, c := range section.Fields {
		c.Object("url", "writable", "timeout", "channels")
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
		word := item.Text()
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
		if !isVariable.MatchString(name) || !c.Given() {
			c.Fail(`write NAME: value, with a name of letters, digits and underscores; "${NAME}" passes on Reprise's own variable`)
		}
		env[name] = r.expand(c)
	}
	return env
}

func toolRules(section document.Cursor) map[record.ToolName]ToolRule {
	rules := map[record.ToolName]ToolRule{}
	for name, c := range section.Fields {
		if !toolName.MatchString(name) {
			c.Fail("is not a tool's name; write each name in full, and an MCP tool's as SERVER__TOOL")
		}
		c.Object("effect", "deny", "approval", "when")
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
				when.Fail(`%s; write a condition over the arguments, such as 'namespace == "prod"'`, quoted.ReplaceAllString(cause, "…"))
			} else if !rule.Deny && !approval.Given() {
				when.Fail("narrows deny or approval, and neither is set; add one")
			}
		}
		rules[record.ToolName(name)] = rule
	}
	return rules
}

func (r *reader) channels(section document.Cursor) map[record.ChannelID]Channel {
	channels := map[record.ChannelID]Channel{}
	for key, c := range section.Fields {
		id, ok := channelID.parse(key)
		if !ok {
			c.Fail("is not %s", channelID.help)
		} else if _, repeated := channels[id]; repeated {
			c.Fail("names a channel that is listed above; merge the two")
		}
		c.Object("admins", "approvers", "members", "mode", "level", "max_level", "workspace", "plans_dir")
		channel := Channel{
			Roles:     roles(c.Key("admins"), c),
			Mode:      document.OneOf(c.Key("mode"), record.Modes()...),
			Level:     document.OneOf(c.Key("level"), record.Levels()...),
			MaxLevel:  document.OneOf(c.Key("max_level"), record.Levels()...),
			Workspace: r.path(c.Key("workspace")),
			PlansDir:  r.folder(c.Key("plans_dir")),
		}
		if channel.MaxLevel != "" && channel.Level.Exceeds(channel.MaxLevel) {
			c.Key("level").Fail("%s is looser than max_level %s; change one of them", channel.Level, channel.MaxLevel)
		}
		channels[id] = channel
	}
	return channels
}
