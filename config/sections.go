package config

import (
	"cmp"
	"regexp"
	"strings"
	"time"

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
		"plans_dir", "audit_channel", "approvals_channel", "people", "secrets", "databases", "http", "browser", "commands", "use",
		"models", "embedding_model", "budgets", "retention", "skills", "knowledge", "timezone", "listen", "monitor", "public_url", "webhooks",
		"limits", "model", "slack", "matrix", "shell", "mcp", "tools", "channels")
	limits, shell := c.Key("limits"), c.Key("shell")
	limits.Object("tool_rounds", "tool_calls", "backlog")
	shell.Object("unsandboxed", "timeout", "safe", "network", "readable", "writable")
	c.Key("http").Object("allow")
	tools, toolsOff := c.Key("tools"), isOff(c.Key("tools"))
	if toolsOff {
		tools.Node = nil
	}
	admins, _ := r.override("REPRISE_ADMINS", c.Key("admins"))
	config := &Config{
		Path:             r.file,
		DataDir:          cmp.Or(r.pathSetting("REPRISE_DATA_DIR", c.Key("data_dir")), r.userFolder("XDG_DATA_HOME", ".local/share")),
		Workspace:        r.pathSetting("REPRISE_WORKSPACE", c.Key("workspace")),
		DatabaseURL:      r.setting("REPRISE_DATABASE_URL", c.Key("database_url")),
		PlansDir:         r.folder(c.Key("plans_dir")),
		ApprovalsChannel: channelID.one(c.Key("approvals_channel")),
		People:           people(c.Key("people")),
		Secrets:          r.secrets(c.Key("secrets")),
		AuditChannel:     channelID.one(c.Key("audit_channel")),
		Databases:        r.databases(c.Key("databases")),
		MasterKey:        r.variable("REPRISE_MASTER_KEY"),
		Roles:            roles(admins, c),
		ApprovalTimeout:  cmp.Or(c.Key("approval_timeout").Duration(), defaultApprovalTimeout),
		ToolRounds:       cmp.Or(limits.Key("tool_rounds").Count(), defaultToolRounds),
		ToolCalls:        cmp.Or(limits.Key("tool_calls").Count(), defaultToolCalls),
		Skills:           r.folders(c.Key("skills")),
		Knowledge:        r.knowledge(c.Key("knowledge")),
		Slack:            r.slack(c.Key("slack")),
		Matrix:           r.matrix(c.Key("matrix")),
		Shell:            Shell{Unsandboxed: shell.Key("unsandboxed").Bool(), Timeout: shell.Key("timeout").Duration(), Safe: safeList(shell.Key("safe")), Grants: r.grants(shell)},
		Retention:        retention(c.Key("retention")),
		ToolsOff:         toolsOff,
		BrowserOff:       c.Key("browser").Given() && !c.Key("browser").Bool(),
		HTTPAllow:        r.texts(c.Key("http").Key("allow")),
		Commands:         r.commands(c.Key("commands"), c.Key("use")),
		MCP:              r.servers(c.Key("mcp")),
		Tools:            toolRules(tools),
		Channels:         r.channels(c.Key("channels")),
		Timezone:         r.zone(c.Key("timezone")),
		Listen:           r.listen("REPRISE_LISTEN", c.Key("listen")),
		Monitor:          r.listen("REPRISE_MONITOR", c.Key("monitor")),
		Backlog:          limits.Key("backlog").Count(),
		PublicURL:        strings.TrimRight(r.text(c.Key("public_url")), "/"),
		Webhooks:         r.webhooks(c.Key("webhooks")),
	}
	r.models(c, config)
	return config
}

func roles(admins, c document.Cursor) Roles {
	return Roles{Admins: userID.list(admins), Approvers: userID.list(c.Key("approvers")), Members: userID.list(c.Key("members"))}
}

func people(section document.Cursor) (people [][]record.UserID) {
	for _, c := range section.Fields {
		people = append(people, userID.list(c))
	}
	return people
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
		m.EventsPerSecond = amount(rate)
	}
	return m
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
		c.Object("admins", "approvers", "members", "mode", "level", "max_level", "workspace", "plans_dir", "approvals_channel", "shell", "timezone")
		channel := Channel{
			Roles:            roles(c.Key("admins"), c),
			ApprovalsChannel: channelID.one(c.Key("approvals_channel")),
			Mode:             document.OneOf(c.Key("mode"), record.Modes()...),
			Level:            document.OneOf(c.Key("level"), record.Levels()...),
			MaxLevel:         document.OneOf(c.Key("max_level"), record.Levels()...),
			Timezone:         r.zone(c.Key("timezone")),
			Workspace:        r.path(c.Key("workspace")),
			PlansDir:         r.folder(c.Key("plans_dir")),
		}
		if shell := c.Key("shell"); shell.Object("network", "readable", "writable") {
			channel.Shell = new(r.grants(shell))
		}
		if channel.MaxLevel != "" && channel.Level.Exceeds(channel.MaxLevel) {
			c.Key("level").Fail("%s is looser than max_level %s; change one of them", channel.Level, channel.MaxLevel)
		}
		channels[id] = channel
	}
	return channels
}
