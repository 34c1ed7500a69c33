package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// call sends one call of t, which the server knows as name, at most once.
func (s *server) call(ctx context.Context, t *tool.Tool, name string, call tool.Call) (tool.Outcome, error) {
	args := call.Args
	conn, err := s.ready(ctx, t)
	if err != nil && conn != nil && conn.alive.Err() != nil { // it had died unnoticed
		conn, err = s.ready(ctx, t)
	}
	if err != nil {
		// A tool list that was cut off does not make the call's outcome unknown.
		return tool.Outcome{}, errors.New(string(t.Name) + " was not sent: " + err.Error())
	}
	ctx, cancel := s.limit(ctx, call.Timeout)
	defer cancel()
	result, err := conn.request(ctx, func(ctx context.Context) error {
		_, err := conn.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, RawArguments: args}})
		return err
	})
	if err != nil {
		return tool.Outcome{}, fmt.Errorf("MCP server %s: %w", s.Name, err)
	}
	return outcome(result)
}

func (s *server) limit(ctx context.Context, own time.Duration) (context.Context, context.CancelFunc) {
	timeout := cmp.Or(own, s.Timeout, defaultTimeout)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s, the limit that mcp.%s.timeout sets", timeout, s.Name))
}

// ready returns a connection on which t is still defined as it was.
func (s *server) ready(ctx context.Context, t *tool.Tool) (*connection, error) {
	conn, err := s.connection(ctx)
	if err != nil {
		return nil, err
	}
	tools := s.state().tools
	if t.Effect != record.EffectRead {
		// Before a change, do not count on the server to announce a new definition.
		ctx, cancel := s.limit(ctx, 0)
		defer cancel()
		if tools, err = s.refresh(ctx, conn); err != nil {
			return conn, fmt.Errorf("list the server's tools: %w", err)
		}
	}
	if now := tools.Find(t.Name); now == nil || now.Digest() != t.Digest() {
		return conn, errors.New("its server has changed or removed it since it was offered; ask again, or review the plan again")
	}
	return conn, nil
}

type callResult struct {
	Type       mcp.ResultType  `json:"resultType"`
	Content    []content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

type content struct {
	Type     string   `json:"type"`
	Text     *string  `json:"text"`
	MIMEType string   `json:"mimeType"`
	URI      string   `json:"uri"`
	Resource *content `json:"resource"`
}

type output struct {
	Text string          `json:"text"`
	JSON json.RawMessage `json:"json,omitempty"`
}

func outcome(raw json.RawMessage) (tool.Outcome, error) {
	var result callResult
	if err := json.Unmarshal(raw, &result); err != nil {
		return tool.Outcome{}, fmt.Errorf("%w: the server's answer cannot be read: %w", tool.ErrCutOff, err)
	}
	if result.Type == mcp.ResultTypeInputRequired {
		return tool.Outcome{}, errors.New("the server asked for more input, which Reprise cannot give; put it in the arguments if the tool allows")
	}
	texts := make([]string, len(result.Content))
	for i, c := range result.Content {
		texts[i] = c.String()
	}
	out := output{Text: strings.Join(texts, "\n")}
	if string(result.Structured) != "null" {
		out.JSON = result.Structured
	}
	if len(texts) == 0 {
		out.Text = string(out.JSON)
	}
	done, err := tool.Result(out)
	if result.IsError {
		first, _, _ := strings.Cut(strings.TrimSpace(out.Text), "\n")
		done.Output.Failure = cmp.Or(first, "the server reported an error")
	}
	return done, err
}

// String is the content's text, or a note of what it is.
func (c content) String() string {
	if c.Resource != nil {
		c.Text, c.MIMEType, c.URI = c.Resource.Text, c.Resource.MIMEType, c.Resource.URI
	}
	if c.Text != nil {
		return *c.Text
	}
	return "[not shown: " + strings.Join(strings.Fields(c.Type+" "+c.MIMEType+" "+c.URI), " ") + "]"
}
