package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// runner does the work of t.
type runner func(ctx context.Context, t *tool.Tool, call tool.Call) (tool.Outcome, error)

// resourceTools are for a server that has resources. They give way to any of its own tools of the same name.
func (s *server) resourceTools(taken map[record.ToolName]bool) (tools []*tool.Tool, err error) {
	for _, own := range []struct {
		name, description, schema string
		run                       runner
	}{{
		"list_resources", "List the resources of the MCP server %s, or the templates from which their URIs are made.",
		`{"type":"object","additionalProperties":false,"properties":{"templates":{"type":"boolean","description":"List the templates"},` +
			`"cursor":{"type":"string","description":"From the page before"}}}`,
		s.listResources,
	}, {
		"read_resource", "Read a resource of the MCP server %s.",
		`{"type":"object","additionalProperties":false,"properties":{"uri":{"type":"string"}},"required":["uri"]}`,
		s.readResource,
	}} {
		for taken[toolName(s.Name, own.name)] {
			own.name += "_"
		}
		t, err := s.newTool(tool.Spec{
			Name: toolName(s.Name, own.name), Description: fmt.Sprintf(own.description, s.Name),
			Schema: json.RawMessage(own.schema), Effect: record.EffectRead,
		}, own.run)
		if err != nil {
			return nil, err
		}
		tools = append(tools, t)
	}
	return tools, nil
}

func (s *server) readResource(ctx context.Context, t *tool.Tool, call tool.Call) (tool.Outcome, error) {
	res, err := s.call(ctx, t, call, func(ctx context.Context, c *client.Client, meta *mcp.Meta, round mcp.MultiRoundTripParams) error {
		_, err := c.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{
			URI: gjson.GetBytes(call.Args, "uri").Str, Meta: meta, MultiRoundTripParams: round,
		}})
		return err
	})
	if err != nil {
		return tool.Outcome{}, err
	}
	return res.outcome(call.Artifacts)
}

func (s *server) listResources(ctx context.Context, t *tool.Tool, call tool.Call) (tool.Outcome, error) {
	var page mcp.PaginatedRequest
	page.Params.Cursor = mcp.Cursor(gjson.GetBytes(call.Args, "cursor").Str)
	templates := gjson.GetBytes(call.Args, "templates").Bool()
	res, err := s.call(ctx, t, call, func(ctx context.Context, c *client.Client, _ *mcp.Meta, _ mcp.MultiRoundTripParams) (err error) {
		if templates {
			_, err = c.ListResourceTemplatesByPage(ctx, mcp.ListResourceTemplatesRequest{PaginatedRequest: page})
		} else {
			_, err = c.ListResourcesByPage(ctx, mcp.ListResourcesRequest{PaginatedRequest: page})
		}
		return err
	})
	if err != nil && !answered(err, mcp.METHOD_NOT_FOUND) { // many have only one of the two lists
		return tool.Outcome{}, err
	}
	list, uri := "resources", "uri"
	if templates {
		list, uri = "resourceTemplates", "uriTemplate"
	}
	var lines []string
	for _, entry := range gjson.GetBytes(res.raw, list).Array() {
		lines = append(lines, strings.TrimSpace(entry.Get(uri).Str+" "+cmp.Or(entry.Get("description").Str, entry.Get("name").Str)))
	}
	if next := gjson.GetBytes(res.raw, "nextCursor").Str; next != "" {
		lines = append(lines, fmt.Sprintf("[there are more; pass the cursor %q]", next))
	}
	return tool.Result(output{Text: cmp.Or(strings.Join(lines, "\n"), "There are none."), JSON: res.raw})
}
