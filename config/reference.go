package config

// Setting is a key of the file, a variable of the environment, or a key that a variable overrides.
type Setting struct {
	Key      string // with dots between its levels, and NAME where the operator chooses one
	Variable string
	Default  string
	About    string
}

// Topic is a heading of docs/configuration.md, with the settings in its table.
type Topic struct {
	Title    string
	Settings []Setting
}

// Reference is every setting. The loader accepts no other key and takes each key's
// variable from here, and TestTheDocsHaveTheReference writes the tables in the docs.
var Reference = []Topic{
	{"Roles", []Setting{
		{"admins", "REPRISE_ADMINS", "Nobody", "Configure, approve and request"},
		{"approvers", "", "The admins", "Approve and request"},
		{"members", "", "The Slack workspace's full members; on Matrix, nobody", "Talk and request"},
		{"people", "", "", "Links one person's ids, as in `ann: [U012ABC, \"@ann:example.org\"]`"},
	}},
	{"Storage", []Setting{
		{"data_dir", "REPRISE_DATA_DIR", "`$XDG_DATA_HOME/reprise`, or `~/.local/share/reprise`", "Holds the SQLite database, keys and workspaces"},
		{"database_url", "REPRISE_DATABASE_URL", "SQLite", "`postgres://user:password@host/database`"},
		{"workspace", "REPRISE_WORKSPACE", "One folder per channel; in a terminal, the current one", "The folder that file tools and `shell` can reach"},
		{"plans_dir", "", "", "A folder of [plans](plans.md)"},
		{"retention.transcripts", "", "For good", "Days to [keep](backup.md#retention) messages, as in `90d`"},
		{"retention.outputs", "", "For good", "Days to keep what tools returned"},
		{"", "REPRISE_MASTER_KEY", "`state/master.key` in the data folder, made on first use", "Encrypts [the vault](secrets.md). At least 32 characters."},
		{"", "REPRISE_NEW_MASTER_KEY", "", "The key that `reprise vault rotate` moves to"},
	}},
	{"The server", []Setting{
		{"", "REPRISE_CONFIG", "See [above](#where-the-file-is)", "The config file"},
		{"", "REPRISE_LOG", "Text", "`json` for JSON logs"},
		{"listen", "REPRISE_LISTEN", "`127.0.0.1:8080`", "Where webhooks and MCP logins arrive. A bare port is on loopback."},
		{"monitor", "REPRISE_MONITOR", "As `listen`", "Where [health and metrics](operations.md#health-metrics-and-logs) are served"},
		{"public_url", "", "", "How browsers reach `listen`. [`!login`](mcp.md) then ends at `/oauth/callback` there, with nothing to paste."},
		{"timezone", "", "`UTC`", "For [schedules](schedules.md), where a person has none"},
		{"audit_channel", "", "", "Where the [audit log](audit.md)'s signed head is posted, at start and hourly if it has grown"},
		{"approvals_channel", "", "", "Gets a copy of each request for approval"},
		{"approval_timeout", "", "`1h`", "When an approval card expires"},
		{"limits.tool_rounds", "", "`12`", "Rounds of tools in a turn"},
		{"limits.tool_calls", "", "`200`", "Calls in a turn"},
		{"limits.backlog", "", "`2000`", "A channel's conversations that may have work at once"},
	}},
	{"Platforms", []Setting{
		{"slack.bot_token", "SLACK_BOT_TOKEN", "", "Starts with `xoxb-`"},
		{"slack.app_token", "SLACK_APP_TOKEN", "", "Starts with `xapp-`"},
		{"slack.api_url", "SLACK_API_URL", "Slack's own", "The Web API's address"},
		{"slack.commands.plan", "", "`/plan`", "The slash command's name, as in the Slack app"},
		{"slack.commands.execute", "", "`/execute`", "The same"},
		{"slack.commands.chat", "", "`/chat`", "The same"},
		{"slack.commands.reprise", "", "`/reprise`", "The same"},
		{"matrix.user", "MATRIX_USER", "", "The bot's account"},
		{"matrix.password", "MATRIX_PASSWORD", "", "Used for the first login, and again only if the device is signed out"},
		{"matrix.access_token", "MATRIX_ACCESS_TOKEN", "", "In place of the password, from a login that no other client has used"},
		{"matrix.homeserver", "MATRIX_HOMESERVER", "Looked up from the account's domain", "The client API's URL"},
		{"matrix.recovery_key", "MATRIX_RECOVERY_KEY", "", "Signs the device, if the account's cross-signing was set up elsewhere"},
		{"matrix.events_per_second", "MATRIX_EVENTS_PER_SECOND", "`0.2`, as in Synapse", "What the homeserver lets the bot send"},
	}},
	{"Models", []Setting{
		{"model.name", "REPRISE_MODEL", "", "The provider's name for it. On Azure, the deployment."},
		{"model.base_url", "OPENAI_BASE_URL", "OpenAI", "The provider's address"},
		{"model.api_key", "OPENAI_API_KEY", "", "The provider's key"},
		{"model.api", "", "By the model's name", "`chat` or `responses`"},
		{"model.azure_api_version", "", "", "Uses Azure's older addresses, with `api-version`"},
		{"model.reasoning_effort", "", "The provider's", "Passed on as it is"},
		{"model.max_tokens", "", "No limit", "The length of a reply, as Ollama reads it"},
		{"model.max_completion_tokens", "", "No limit", "The same, as OpenAI's reasoning models read it"},
		{"model.timeout", "", "`5m`", "The longest silence from the provider"},
		{"model.context", "", "`128000`", "Its context in tokens, which says when a thread is compacted"},
		{"model.images", "", "`true`", "`false` sends it none"},
		{"model.fallback", "", "", "The model to use when this one is down"},
		{"model.price.input", "", "", "Of a million tokens, in any one currency"},
		{"model.price.cached", "", "As `input`", "The same"},
		{"model.price.output", "", "", "The same"},
		{"models", "", "", "More models, by name, each with the keys of `model`"},
		{"embedding_model", "", "Full-text search only", "The keys of `model`. Adds search by meaning to knowledge."},
		{"budgets.turn.tokens", "", "No cap", "The most that one turn may use"},
		{"budgets.turn.cost", "", "No cap", "The same, in the currency of `price`"},
		{"budgets.person", "", "No cap", "The keys of `budgets.turn`, for one person's day"},
		{"budgets.channel", "", "No cap", "The same, for one channel's day"},
	}},
	{"Built-in tools", []Setting{
		{"shell.timeout", "", "`2m`", "Then a command is killed"},
		{"shell.network", "", "`false`", "Lets [commands](tools.md) use the network"},
		{"shell.readable", "", "", "More folders that they may read"},
		{"shell.writable", "", "", "More folders that they may write to"},
		{"shell.safe", "", "", "More programs, each with its flags, that pass the safety check of `auto`"},
		{"shell.unsandboxed", "", "`false`", "Runs commands with the bot's own files and network"},
		{"http.allow", "", "No host", "The hosts that [HTTP and the browser](web.md) may reach"},
		{"browser", "", "On if Chromium is found", "`false` turns it off"},
		{"databases.NAME.url", "", "Required", "A [database](data.md): `sqlite:FILE`, `postgres://…` or `mysql://…`"},
		{"databases.NAME.writable", "", "`false`", "Offers `sql_execute`"},
		{"databases.NAME.timeout", "", "`1m`", "For one statement"},
		{"databases.NAME.channels", "", byReach, "Where it is offered"},
		{"skills", "", "", "Folders of [skills](skills.md)"},
		{"knowledge[].path", "", "Required", "A folder of [documents](knowledge.md). An item may also be just the path."},
		{"knowledge[].channels", "", byReach, "Where it is searched"},
	}},
	{"Commands", []Setting{
		{"use.NAME.env", "", "", "Variables for a built-in set's commands"},
		{"use.NAME.dir", "", "The workspace", "Where they run"},
		{"use.NAME.timeout", "", "`2m`", "Then one is killed"},
		{"use.NAME.channels", "", byReach, "Where they are offered"},
		{"commands.NAME.description", "", "Required", "What the model is told"},
		{"commands.NAME.argv", "", "Required", "The program and its arguments. `${name}` is a parameter."},
		{"commands.NAME.effect", "", "`unknown`", effects},
		{"commands.NAME.params", "", "", "A JSON Schema for each parameter"},
		{"commands.NAME.env", "", "", "Variables for the program"},
		{"commands.NAME.dir", "", "The workspace", "Where it runs"},
		{"commands.NAME.timeout", "", "`2m`", "Then it is killed"},
		{"commands.NAME.channels", "", byReach, "Where it is offered"},
	}},
	{"MCP servers", []Setting{
		{"mcp.NAME.command", "", "This or `url`", "The program and its arguments, as a list. No shell reads it."},
		{"mcp.NAME.env", "", "", "Variables for the server, such as `TOKEN: ${GITHUB_TOKEN}`"},
		{"mcp.NAME.dir", "", "The config file's folder", "Where it runs"},
		{"mcp.NAME.url", "", "This or `command`", "The address of a remote server. It may hold no password or `{{secret:…}}`."},
		{"mcp.NAME.transport", "", "Tries both", "`http` or `sse`"},
		{"mcp.NAME.headers", "", "", "Sent with each request, such as `Authorization: \"Bearer {{secret:TICKETS}}\"`"},
		{"mcp.NAME.oauth.client_id", "", "From the server", "For [`!login`](mcp.md). Not with an `Authorization` header."},
		{"mcp.NAME.oauth.client_secret", "", "", "That client's secret"},
		{"mcp.NAME.oauth.scopes", "", "From the server", "What a login asks for"},
		{"mcp.NAME.oauth.redirect_url", "", "From `public_url`", "The address that the client is registered with"},
		{"mcp.NAME.timeout", "", "`1m`", "For one call"},
		{"mcp.NAME.channels", "", byReach, "Where it is offered"},
	}},
	{"Secrets and webhooks", []Setting{
		{"secrets.NAME.env", "", "This or `file`", "The variable that holds an operator's [secret](secrets.md)"},
		{"secrets.NAME.file", "", "This or `env`", "The file that holds it"},
		{"secrets.NAME.for", "", "The commands and MCP servers that name it", "More hosts and tools that it may reach"},
		{"secrets.NAME.channels", "", byReach, "Where it may be used"},
		{"webhooks.NAME.token", "", "This or `secret`", "A [webhook](schedules.md)'s bearer token, of 16 characters or more"},
		{"webhooks.NAME.secret", "", "This or `token`", "The key of an HMAC of the body, as long"},
		{"webhooks.NAME.channels", "", byReach, "Where triggers may listen to it"},
	}},
	{"Tool rules", []Setting{
		{"tools.NAME.effect", "", "The tool's own", effects},
		{"tools.NAME.deny", "", "`false`", "`true` refuses every call"},
		{"tools.NAME.approval", "", "", "`always` asks each time. `two_person` needs an approver who did not make the request."},
		{"tools.NAME.when", "", "", "An [expr-lang](https://github.com/expr-lang/expr) condition over the arguments, which narrows `deny` and `approval`. " +
			"It counts as true if it fails, or names an argument that the call leaves out."},
	}},
	{"Channels", []Setting{
		{"channels.NAME.admins", "", "The general list", "Replaces that list here"},
		{"channels.NAME.approvers", "", "The general list", "The same"},
		{"channels.NAME.members", "", "The general list", "The same"},
		{"channels.NAME.mode", "", "`chat`", "Of new conversations: `chat`, `plan` or `execute`"},
		{"channels.NAME.level", "", "`edit`", "Of new conversations: `manual`, `edit`, `auto` or `bypass`"},
		{"channels.NAME.max_level", "", "", "The loosest level that anyone can set"},
		{"channels.NAME.workspace", "", "The general one", "The channel's folder"},
		{"channels.NAME.plans_dir", "", "The general one", "Its folder of plans"},
		{"channels.NAME.approvals_channel", "", "The general one", "Gets a copy of its requests for approval"},
		{"channels.NAME.timezone", "", "The general one", "For its schedules"},
		{"channels.NAME.shell.network", "", "The general grants", "A `shell` here replaces all three general grants"},
		{"channels.NAME.shell.readable", "", "", "The same"},
		{"channels.NAME.shell.writable", "", "", "The same"},
	}},
}

const (
	byReach = "By [reach](#reach)"
	effects = "`read`, `write`, `change`, `script`, `destructive` or `unknown`"
)
