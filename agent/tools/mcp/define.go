package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

func (s *server) define(conn *connection, raw json.RawMessage) (*tool.Tool, error) {
	var l listed
	if json.Unmarshal(raw, &l) != nil || l.Name == "" {
		return nil, errors.New("its name is missing, or that or its description is not text")
	}
	schema, renamed, err := portableSchema(l.Schema)
	if err != nil {
		return nil, err
	}
	if s.URL != "" && conn.stateless() {
		if err := mcp.ValidateParamHeaderAnnotations(&mcp.Tool{RawInputSchema: l.Schema}); err != nil {
			return nil, fmt.Errorf("its schema misuses x-mcp-header: %w", err)
		}
	}
	spec := tool.Spec{Name: toolName(s.Name, l.Name), Description: portableDescription(l.Description), Schema: schema, Effect: effect(l.Annotations)}
	return s.newTool(spec, func(ctx context.Context, t *tool.Tool, call tool.Call) (tool.Outcome, error) {
		args, err := renamed.restore(call.Args)
		if err != nil {
			return tool.Outcome{}, err
		}
		res, err := s.call(ctx, t, call, func(ctx context.Context, c *client.Client, meta *mcp.Meta, round mcp.MultiRoundTripParams) error {
			request := mcp.CallToolRequest{Params: mcp.CallToolParams{Name: l.Name, RawArguments: args, Meta: meta, MultiRoundTripParams: round}}
			if s.URL != "" && mcp.IsModernProtocol(c.ProtocolVersion()) {
				request.Header = l.mirrored(args)
			}
			_, err := c.CallTool(ctx, request)
			return err
		})
		if err != nil {
			return tool.Outcome{}, err
		}
		return res.outcome(call.Artifacts)
	}, l.Name, l.Description, object(l.Annotations), renamed)
}

// newTool pins, besides spec, how the server is reached and whatever else it said of the tool.
func (s *server) newTool(spec tool.Spec, run runner, said ...any) (t *tool.Tool, err error) {
	origin, err := json.Marshal([]any{s.Command, s.Env, s.Dir, s.URL, s.Headers, s.OAuth, said})
	if err != nil {
		return nil, err
	}
	spec.Server, spec.Outputs, spec.Origin = s.Name, outputFields, record.DigestOf(origin)
	t, err = tool.New(spec, func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		outcome, err := run(ctx, t, call)
		if outcome.Output != nil {
			outcome.Output.Held = s.secrets.held()
		}
		return outcome, err
	})
	return t, err
}

// mirrored holds the arguments that the tool's schema wants repeated as headers, for proxies to route by.
func (l listed) mirrored(args json.RawMessage) http.Header {
	header := http.Header{}
	for name, value := range mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: l.Schema}, fmt.Appendf(nil, `{"arguments":%s}`, args)) {
		header.Set(name, value)
	}
	return header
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
