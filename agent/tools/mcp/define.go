package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxTools    = 1000 // of one server, and pages of its list
	maxToolName = 64   // the longest that providers accept
)

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// listed is a tool as its server describes it.
type listed struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	Annotations json.RawMessage `json:"annotations"`
}

func (c *connection) list(ctx context.Context) ([]listed, error) {
	var all []listed
	var request mcp.ListToolsRequest
	for range maxTools {
		result, err := c.request(ctx, func(ctx context.Context) error {
			_, err := c.client.ListToolsByPage(ctx, request)
			return err
		})
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools []listed   `json:"tools"`
			Next  mcp.Cursor `json:"nextCursor"`
		}
		if err := json.Unmarshal(result, &page); err != nil {
			return nil, err
		}
		if all = append(all, page.Tools...); len(all) > maxTools {
			break
		}
		if page.Next == "" {
			return all, nil
		}
		request.Params.Cursor = page.Next
	}
	return nil, fmt.Errorf("it lists more than %d tools or pages; turn some off in the server", maxTools)
}

// refresh reads the server's tools and offers them from now on.
func (s *server) refresh(ctx context.Context, conn *connection) (tool.Catalog, error) {
	list, err := conn.list(ctx)
	if err != nil {
		return nil, err
	}
	known := s.state().tools
	var tools []*tool.Tool
	seen := map[record.ToolName]bool{}
	for _, l := range list {
		t, err := s.define(l)
		if err != nil {
			return nil, err
		}
		if seen[t.Name] {
			s.log.Warn("MCP server lists a name twice; only the first is offered", "tool", t.Name)
			continue
		}
		seen[t.Name] = true
		if old := known.Find(t.Name); old != nil && old.Digest() == t.Digest() {
			t = old // its schema is compiled already
		}
		tools = append(tools, t)
	}
	catalog := tool.NewCatalog(tools...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.tools = catalog
	return catalog, nil
}

func (s *server) define(l listed) (*tool.Tool, error) {
	schema := object(l.Schema)
	for key, value := range map[string]any{"type": "object", "properties": struct{}{}} { // providers insist on both
		if schema[key] == nil {
			schema[key] = value
		}
	}
	encoded, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	origin, err := json.Marshal([]any{s.Command, s.Env, s.Dir, l.Name, object(l.Annotations)})
	if err != nil {
		return nil, err
	}
	var t *tool.Tool
	t, err = tool.New(tool.Spec{
		Name:        toolName(s.Name, l.Name),
		Description: l.Description,
		Schema:      encoded,
		Effect:      effect(l.Annotations),
		Outputs:     []string{"text", "json"},
		Server:      s.Name,
		Origin:      record.DigestOf(origin),
	}, func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		return s.call(ctx, t, l.Name, call)
	})
	return t, err
}

// object decodes a JSON object so that it encodes with sorted keys and the same
// numbers: a digest must not follow a server's map order. Anything else gives an empty one.
func object(raw json.RawMessage) map[string]any {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&fields) != nil || fields == nil {
		return map[string]any{}
	}
	return fields
}

// toolName is SERVER__NAME. A name that must be altered for providers gets a
// hash of the original, so that it stays distinct and the same at every start.
func toolName(server, name string) record.ToolName {
	full := server + "__" + name
	if clean := notInNames.ReplaceAllString(full, "_"); clean != full || len(full) > maxToolName {
		suffix := "_" + record.DigestOf([]byte(name)).Short()
		full = clean[:min(len(clean), maxToolName-len(suffix))] + suffix
	}
	return record.ToolName(full)
}

func effect(annotations json.RawMessage) record.Effect {
	var hints struct {
		ReadOnly    *bool `json:"readOnlyHint"`
		Destructive *bool `json:"destructiveHint"`
	}
	switch err := json.Unmarshal(annotations, &hints); {
	case err != nil || hints.ReadOnly == nil && hints.Destructive == nil:
		return record.EffectUnknown
	case hints.ReadOnly != nil && *hints.ReadOnly: // destructiveHint then has no meaning
		return record.EffectRead
	case hints.Destructive != nil && !*hints.Destructive:
		return record.EffectChange
	}
	return record.EffectDestructive
}
