// Package config reads the operator's settings from reprise.yaml and the environment.
package config

import (
	"time"

	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/agent/tools/mcp"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage/record"
)

// Config is everything the operator has set. Every path in it is absolute.
type Config struct {
	Path        string // where the file is, or would be; empty if the user has no home folder
	Blank       bool   // the file is missing, or sets nothing
	DataDir     string
	Workspace   string // empty if each channel has its own
	PlansDir    string // a folder of plans, or empty
	DatabaseURL string // empty for SQLite in DataDir; may hold a password
	MasterKey   string // empty for the file in DataDir
	Roles

	AuditChannel     record.ChannelID  // where the signed head of the audit log is posted, or empty
	ApprovalsChannel record.ChannelID  // gets a copy of each request for approval, or empty
	People           [][]record.UserID // the ids of one person each
	Secrets          []vault.Secret
	ApprovalTimeout  time.Duration
	ToolRounds       int // per turn
	ToolCalls        int // per turn

	Model      Model
	Models     map[string]Model // the others
	Embedding  Model
	Budgets    turn.Budgets
	Retention  Retention
	Skills     []string // folders
	Knowledge  []knowledge.Folder
	Slack      Slack
	Matrix     Matrix
	Shell      Shell
	ToolsOff   bool // no tool is offered or started
	HTTPAllow  []string
	BrowserOff bool
	Commands   []Command
	MCP        map[string]MCPServer
	Databases  map[string]Database
	Tools      map[record.ToolName]ToolRule
	Channels   map[record.ChannelID]Channel

	Timezone  *time.Location // nil for UTC
	Listen    string         // for webhooks and MCP logins; empty for the default
	Monitor   string         // for health and metrics, if those are apart
	Backlog   int            // a channel's conversations with work; zero for the default
	PublicURL string         // how browsers reach that
	Webhooks  map[string]Webhook
}

// Roles lists who holds each role. A nil list was not set; an empty one means nobody.
type Roles struct {
	Admins    []record.UserID
	Approvers []record.UserID
	Members   []record.UserID
}

// Model says which model to use and how to reach it. Zero values leave the choice to the client.
type Model struct {
	Name                string
	BaseURL             string
	APIKey              string
	API                 string
	AzureAPIVersion     string
	ReasoningEffort     string
	MaxTokens           int
	MaxCompletionTokens int
	Timeout             time.Duration

	Context  int
	Blind    bool
	Fallback string
	Price    turn.Price
}

// Slack is the connection to a Slack workspace.
type Slack struct {
	BotToken string
	AppToken string
	APIURL   string // empty for Slack's own
	Commands Commands
}

// Matrix is the bot's account on a homeserver.
type Matrix struct {
	Homeserver      string
	User            string
	Password        string
	AccessToken     string
	RecoveryKey     string
	EventsPerSecond float64 // zero for the adapter's default
}

// Commands are the names of the slash commands, each with its slash.
type Commands struct {
	Plan    string
	Execute string
	Chat    string
	Reprise string
}

// Shell configures the shell tool.
type Shell struct {
	Unsandboxed bool                // run commands with no sandbox
	Timeout     time.Duration       // zero for the tool's default
	Safe        map[string][]string // more programs that pass the safety check, with their flags
	Grants
}

// Grants are what the shell may reach besides its workspace.
type Grants struct {
	Network            bool
	Readable, Writable []string
}

// MCPServer is a program that offers tools over stdio, or a server that does over HTTP.
type MCPServer struct {
	URL       string
	Transport string
	Headers   map[string]string // values may be secret
	OAuth     *mcp.OAuth
	Command   []string
	Env       map[string]string  // values may be secret
	Dir       string             // the config file's folder, unless it names another
	Timeout   time.Duration      // zero for the client's default
	Channels  []record.ChannelID // nil if it names none; empty for nowhere
}

// Database is one that the SQL tools can use.
type Database struct {
	URL      string // may hold a password
	Writable bool
	Timeout  time.Duration      // zero for the tools' default
	Channels []record.ChannelID // as for an [MCPServer]
}

// ToolRule overrides what a tool says of itself.
type ToolRule struct {
	Effect   record.Effect
	Deny     bool
	Approval record.Approval
	When     string // an expression over the arguments that narrows Deny or Approval
}

// Channel overrides settings in one channel. Zero values override nothing.
type Channel struct {
	Roles
	Shell            *Grants // in place of the general ones
	Mode             record.Mode
	Level            record.Level
	MaxLevel         record.Level
	Workspace        string
	PlansDir         string
	ApprovalsChannel record.ChannelID
	Timezone         *time.Location
}
