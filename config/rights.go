package config

import (
	"encoding/json"

	"github.com/reprise/reprise/storage/record"
)

// Rights is the part of the config that decides who may do what, as JSON. It holds no credential.
func (c *Config) Rights() json.RawMessage {
	type resource struct {
		Channels []record.ChannelID
		Writable bool     `json:",omitempty"`
		For      []string `json:",omitempty"`
	}
	resources := map[string]resource{}
	for name, server := range c.MCP {
		resources["mcp."+name] = resource{Channels: server.Channels}
	}
	for name, database := range c.Databases {
		resources["databases."+name] = resource{Channels: database.Channels, Writable: database.Writable}
	}
	for _, command := range c.Commands {
		resources["commands."+string(command.Name)] = resource{Channels: command.Channels, For: command.Argv}
	}
	for name, hook := range c.Webhooks {
		resources["webhooks."+name] = resource{Channels: hook.Channels}
	}
	resources["http.allow"] = resource{For: c.HTTPAllow}
	for _, secret := range c.Secrets {
		resources["secrets."+secret.Label] = resource{Channels: secret.Channels, For: secret.For}
	}
	encoded, _ := json.Marshal(struct { // all of it is plain data
		Roles
		People    [][]record.UserID
		Workspace string
		Shell     Shell
		Tools     map[record.ToolName]ToolRule
		Channels  map[record.ChannelID]Channel
		Resources map[string]resource
	}{c.Roles, c.People, c.Workspace, c.Shell, c.Tools, c.Channels, resources})
	return encoded
}
