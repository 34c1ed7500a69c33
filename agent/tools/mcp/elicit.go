package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxAsks        = 10       // in one round
	maxElicitation = 64 << 10 // bytes
)

// requested answers a request from the server.
func (c *connection) requested(stream context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	switch mcp.MCPMethod(request.Method) {
	case mcp.MethodPing:
		return transport.NewJSONRPCResultResponse(request.ID, json.RawMessage(`{}`)), nil
	case mcp.MethodElicitationCreate:
	default:
		return transport.NewJSONRPCErrorResponse(request.ID, mcp.METHOD_NOT_FOUND, "Reprise does not offer this", nil), nil
	}
	reply, err := c.elicit(stream, request)
	if err != nil {
		return transport.NewJSONRPCErrorResponse(request.ID, mcp.INVALID_PARAMS, err.Error(), nil), nil
	}
	return transport.NewJSONRPCResultResponse(request.ID, reply), nil
}

func (c *connection) elicit(stream context.Context, request transport.JSONRPCRequest) (json.RawMessage, error) {
	params, err := json.Marshal(request.Params)
	if err != nil {
		return nil, err
	}
	r, ctx, err := c.calls.asker(stream, request.ID)
	if err != nil {
		return nil, err
	}
	defer c.calls.withdraw(request.ID)
	reply, err := r.elicit(ctx, gjson.ParseBytes(params))
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}

// supply answers the questions in a result, for the call's next round.
func (r *running) supply(result gjson.Result) (mcp.MultiRoundTripParams, error) {
	round := mcp.MultiRoundTripParams{RequestState: result.Get("requestState").Str, InputResponses: mcp.InputResponses{}}
	for id, request := range result.Get("inputRequests").ForEach {
		if method := request.Get("method").Str; method != string(mcp.MethodElicitationCreate) {
			return round, fmt.Errorf("it needs %.80q, which Reprise does not offer", method)
		}
		if len(round.InputResponses) == maxAsks {
			return round, errTooManyAsks
		}
		reply, err := r.elicit(r.ctx, request.Get("params"))
		if err != nil {
			return round, err
		}
		round.InputResponses[id.Str] = mcp.NewElicitationInputResponse(reply)
	}
	return round, nil
}

var errTooManyAsks = fmt.Errorf("it asks for more than %d things at once", maxAsks)

// visitFirst has the person open the links without which the server refused the call.
func (r *running) visitFirst(refusal *answerError) error {
	data, err := json.Marshal(refusal.Data)
	links := gjson.GetBytes(data, "elicitations").Array()
	if err != nil || len(links) == 0 {
		return refusal
	} else if len(links) > maxAsks {
		return errTooManyAsks
	}
	for _, link := range links {
		if reply, err := r.elicit(r.ctx, link); err != nil {
			return err
		} else if reply.Action != mcp.ElicitationResponseActionAccept {
			return errors.New("it needs a person to open a link first, and they did not")
		}
	}
	return nil
}

// elicit puts a server's question to the call's person. An error means that the question is not valid.
func (r *running) elicit(ctx context.Context, params gjson.Result) (reply mcp.ElicitationResult, err error) {
	if len(params.Raw) > maxElicitation {
		return reply, fmt.Errorf("the question is longer than %d KiB", maxElicitation>>10)
	}
	params = gjson.Parse(r.server.secrets.withoutTokens(params.Raw))
	intro := fmt.Sprintf("The MCP server %s asks: %s", r.server.Name, params.Get("message").Str)
	var ask func() (map[string]any, error)
	if params.Get("mode").Str == "url" {
		link := webAddress(params.Get("url").Str)
		if link == nil {
			return reply, errors.New("the question's link is not an http or https address")
		}
		ask = func() (map[string]any, error) { return nil, r.visit(ctx, intro, link) }
	} else {
		f, err := parseForm(params.Get("requestedSchema"))
		if err != nil {
			return reply, err
		}
		ask = func() (map[string]any, error) { return f.fill(ctx, r.thread, intro) }
	}

	defer r.pause()()
	var content map[string]any
	if err = context.Cause(ctx); r.thread == nil {
		err = errors.New("nobody is here to answer")
	} else if err == nil {
		content, err = ask()
	}
	switch {
	case err == nil:
		if reply.Action = mcp.ElicitationResponseActionAccept; content != nil {
			reply.Content = content
		}
	case errors.Is(err, tool.ErrDeclined):
		reply.Action = mcp.ElicitationResponseActionDecline
	default:
		reply.Action = mcp.ElicitationResponseActionCancel
	}
	if err != nil && len(r.notes) < maxAsks { // whatever the server makes of it, the model should know
		r.notes = append(r.notes, "[the server's question got no answer: "+err.Error()+"]")
	}
	return reply, nil
}

// visit sends a link in private, since whoever opens it acts as the person.
func (r *running) visit(ctx context.Context, intro string, link *url.URL) error {
	if err := r.thread.Whisper(ctx, fmt.Sprintf("%s\nIt wants you to open this page on %s:\n%s", intro, link.Host, link)); err != nil {
		return err
	}
	intro = fmt.Sprintf("The MCP server %s needs you to open a link, which I have sent you in private.", r.server.Name)
	return confirm(ctx, r.thread, intro, "Have you finished on that page?")
}

// confirm fails with [tool.ErrDeclined] unless the answer is yes.
func confirm(ctx context.Context, thread tool.Thread, intro, question string) error {
	answers, err := thread.Ask(ctx, intro, []record.Question{{Text: question, Options: yesNo}})
	if err == nil && (len(answers) == 0 || len(answers[0]) == 0 || !strings.EqualFold(answers[0][0], yesNo[0])) {
		return tool.ErrDeclined
	}
	return err
}
