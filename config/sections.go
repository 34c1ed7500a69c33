package config

import (
	"cmp"
	"strings"
	"time"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultApprovalTimeout = time.Hour
	defaultToolRounds      = 12
	defaultToolCalls       = 200
)

var (
	toolName = lazy.Regexp(`^[A-Za-z0-9_-]+$`)
	quoted   = lazy.Regexp("[\"`].*[\"`]")
)

func (r *reader) config(c document.Cursor) *Config {
	object(c, "")
	limits, shell := c.Key("limits"), c.Key("shell")
	object(limits, "limits.")
	object(shell, "shell.")
	object(c.Key("http"), "http.")
	tools, toolsOff := c.Key("tools"), isOff(c.Key("tools"))
	if toolsOff {
		tools.Node = nil
	}
	admins, _ := r.override(c.Key("admins"))
	config := &Config{
		Path:             r.file,
		Blank:            len(c.Node.Fields) == 0,
		DataDir:          cmp.Or(r.pathSetting(c.Key("data_dir")), r.userFolder("XDG_DATA_HOME", ".local/share")),
		Workspace:        r.pathSetting(c.Key("workspace")),
		DatabaseURL:      r.setting(c.Key("database_url")),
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
		Listen:           r.listen(c.Key("listen")),
		Monitor:          r.listen(c.Key("monitor")),
		Backlog:          limits.Key("backlog").Count(),
		PublicURL:        r.publicURL(c.Key("public_url")),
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
	object(c, "slack.")
	commands := c.Key("commands")
	object(commands, "slack.commands.")
	slash := func(key string) string { return "/" + strings.TrimPrefix(cmp.Or(r.text(commands.Key(key)), key), "/") }
	return Slack{
		BotToken: r.setting(c.Key("bot_token")),
		AppToken: r.setting(c.Key("app_token")),
		APIURL:   r.setting(c.Key("api_url")),
		Commands: Commands{Plan: slash("plan"), Execute: slash("execute"), Chat: slash("chat"), Reprise: slash("reprise")},
	}
}

func (r *reader) matrix(c document.Cursor) Matrix {
	object(c, "matrix.")
	m := Matrix{
		Homeserver:  r.setting(c.Key("homeserver")),
		User:        r.setting(c.Key("user")),
		Password:    r.setting(c.Key("password")),
		AccessToken: r.setting(c.Key("access_token")),
		RecoveryKey: r.setting(c.Key("recovery_key")),
	}
	if rate, _ := r.override(c.Key("events_per_second")); rate.Given() {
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
		object(c, "channels.NAME.")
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
		if shell := c.Key("shell"); object(shell, "channels.NAME.shell.") {
			channel.Shell = new(r.grants(shell))
		}
		if channel.MaxLevel != "" && channel.Level.Exceeds(channel.MaxLevel) {
			c.Key("level").Fail("%s is looser than max_level %s; change one of them", channel.Level, channel.MaxLevel)
		}
		channels[id] = channel
	}
	return channels
}
