package config

import (
	"encoding/json"

	"github.com/reprise/reprise/storage/record"
)

// Rights is the part of the config that decides who may do what, as JSON. It holds no credential.
func (c *Config) Rights() json.RawMessage {
	type resource struct {
		Channels []record.ChannelID
		Writable bool `json:",omitempty"`
	}
	resources := map[string]resource{}
	for name, server := range c.MCP {
		resources["mcp."+name] = resource{Channels: server.Channels}
	}
	for name, database := range c.Databases {
		resources["databases."+name] = resource{database.Channels, database.Writable}
	}
	encoded, _ := json.Marshal(struct { // all of it is plain data
		Roles
		Workspace string
		Shell     Shell
		Tools     map[record.ToolName]ToolRule
		Channels  map[record.ChannelID]Channel
		Resources map[string]resource
	}{c.Roles, c.Workspace, c.Shell, c.Tools, c.Channels, resources})
	return encoded
}
