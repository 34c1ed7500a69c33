package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxTools = 1000 // of one server, and pages of its list
	maxUnfit = 5    // that are reported
)

// emptyCursor stands for "" until the [tap] sends it. That is a cursor like any other
// since revision 2026-07-28, and mcp-go would leave it out.
const emptyCursor mcp.Cursor = "\x00"

// listed is a tool as its server describes it.
type listed struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	Annotations json.RawMessage `json:"annotations"`
}

// list returns each tool as it was written, so that a malformed one spoils no other.
func (c *connection) list(ctx context.Context) ([]json.RawMessage, error) {
	var all []json.RawMessage
	var request mcp.ListToolsRequest
	size, followed := 0, map[mcp.Cursor]bool{}
	for range maxTools {
		result, err := c.request(ctx, func(ctx context.Context) error {
			_, err := c.client.ListToolsByPage(ctx, request)
			return err
		})
		if answered(err, mcp.METHOD_NOT_FOUND) && c.client.GetServerCapabilities().Tools == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if size += len(result); size > maxMessage {
			return nil, fmt.Errorf("its list comes to more than %d MiB; turn some tools off in the server", maxMessage>>20)
		}
		var page struct {
			Tools []json.RawMessage `json:"tools"`
			Next  *mcp.Cursor       `json:"nextCursor"`
		}
		if err := json.Unmarshal(result, &page); err != nil {
			return nil, err
		}
		if request.Params.Cursor == emptyCursor && len(all) > 0 && len(page.Tools) > 0 && bytes.Equal(all[0], page.Tools[0]) {
			return all, nil // the server meant it as the end after all
		}
		if all = append(all, page.Tools...); len(all) > maxTools {
			break
		}
		if page.Next == nil || *page.Next == "" && (!c.stateless() || followed[emptyCursor]) {
			return all, nil
		}
		next := cmp.Or(*page.Next, emptyCursor)
		if followed[next] {
			return nil, errors.New("its pages go round in a circle; fix its nextCursor")
		}
		request.Params.Cursor, followed[next] = next, true
	}
	return nil, fmt.Errorf("it lists more than %d tools or pages; turn some off in the server", maxTools)
}

// refresh reads the server's tools and offers them from now on.
func (s *server) refresh(ctx context.Context, conn *connection) (tool.Catalog, error) {
	began := time.Now()
	list, err := conn.list(ctx)
	if err != nil {
		return nil, err
	}
	var tools []*tool.Tool
	var unfit []error
	seen := map[record.ToolName]bool{}
	for _, raw := range list {
		t, err := s.define(conn, raw)
		if err == nil && seen[t.Name] {
			err = errors.New("an earlier tool has that name")
		}
		if err != nil {
			unfit = append(unfit, fmt.Errorf("MCP server %s: its tool %.80q is left out, because %w. Fix it in the server", s.Name, gjson.GetBytes(raw, "name").Str, err))
			continue
		}
		seen[t.Name], tools = true, append(tools, t)
	}
	if conn.client.GetServerCapabilities().Resources != nil {
		more, err := s.resourceTools(seen)
		if err != nil {
			return nil, err
		}
		tools = append(tools, more...)
	}
	known := s.state().tools
	for i, t := range tools {
		if old := known.Find(t.Name); old != nil && old.Digest() == t.Digest() {
			tools[i] = old // its schema is compiled already
		}
	}
	catalog := tool.NewCatalog(tools...)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !began.Before(s.current.listed) { // or a later list has overtaken this one
		s.current.tools, s.current.unfit, s.current.listed = catalog, unfit[:min(len(unfit), maxUnfit)], began
	}
	return catalog, nil
}
