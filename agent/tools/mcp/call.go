package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxRounds = 10 // in which a server asks for input and gets the call again
	// listLife is how long a read trusts the last tool list: enough for a burst of calls, too little for an approval.
	listLife = time.Second
)

// sender makes the request for one round of a call.
type sender func(ctx context.Context, c *client.Client, meta *mcp.Meta, round mcp.MultiRoundTripParams) error

// call carries out a call of t. The server acts on it at most once.
func (s *server) call(ctx context.Context, t *tool.Tool, call tool.Call, send sender) (result, error) {
	res, err := s.attempt(ctx, t, call, send)
	if _, unsent := errors.AsType[*unsentError](err); unsent && ctx.Err() == nil { // the connection had failed unnoticed
		res, err = s.attempt(ctx, t, call, send)
	}
	return res, s.secrets.scrub(err)
}

func (s *server) attempt(ctx context.Context, t *tool.Tool, call tool.Call, send sender) (result, error) {
	conn, err := s.connection(ctx)
	if err == nil {
		err = s.confirm(ctx, conn, t, s.timeout(call.Timeout))
	}
	if err != nil {
		return result{}, fmt.Errorf("%s was not sent: %w", t.Name, err)
	}
	r := s.begin(ctx, call)
	conn.calls.enter(r)
	raw, err := conn.converse(r, send)
	cutOff := errors.Is(err, tool.ErrCutOff)
	if conn.calls.leave(r, cutOff) {
		conn.retire(errors.New("it asked a question that may have come from a call that was cut off"))
	}
	if cutOff {
		offer(conn.doubted, r.began)
	}
	notes := r.finish()
	if err != nil {
		return result{}, fmt.Errorf("MCP server %s: %w", s.Name, err)
	}
	return result{json.RawMessage(s.secrets.withoutTokens(string(raw))), notes}, nil
}

// confirm fails unless t is still defined as it was. It does not count on the server to announce a change.
func (s *server) confirm(ctx context.Context, conn *connection, t *tool.Tool, timeout time.Duration) error {
	now, began := s.state(), time.Now()
	tools := now.tools
	if t.Effect != record.EffectRead || began.Sub(now.listed) > listLife {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, s.late(timeout))
		defer cancel()
		var err error
		if tools, err = s.refresh(ctx, conn); errors.Is(err, tool.ErrCutOff) {
			offer(conn.doubted, began)
			err = errors.New(err.Error()) // it does not make the call's outcome unknown
		}
		if err != nil && conn.usable.Err() != nil {
			err = &unsentError{err}
		}
		if err != nil {
			return fmt.Errorf("list the server's tools: %w", err)
		}
	}
	if now := tools.Find(t.Name); now == nil || now.Digest() != t.Digest() {
		return errors.New("its server has changed or removed it since it was offered; ask again, or review the plan again")
	}
	return nil
}

// converse sends a call, and sends it again for as long as the server puts it off to ask for something.
func (c *connection) converse(r *running, send sender) (json.RawMessage, error) {
	var round mcp.MultiRoundTripParams
	for i := range maxRounds {
		raw, err := c.request(r.ctx, func(ctx context.Context) error {
			return send(ctx, c.client, &mcp.Meta{ProgressToken: r.token}, round)
		})
		if unsent, ok := errors.AsType[*unsentError](err); ok && i > 0 {
			return nil, unsent.error // starting over would repeat the earlier rounds
		}
		kind := mcp.ResultType(gjson.GetBytes(raw, "resultType").Str)
		switch answer, _ := errors.AsType[*answerError](err); {
		case answered(err, mcp.URL_ELICITATION_REQUIRED):
			err = r.visitFirst(answer)
		case kind == mcp.ResultTypeInputRequired:
			round, err = r.supply(gjson.ParseBytes(raw))
		case kind != "" && kind != mcp.ResultTypeComplete: // such as a task, which may be running still
			err = fmt.Errorf("%w: it answered with a result of the type %.40q, which Reprise does not know", tool.ErrCutOff, kind)
		case err == nil && !gjson.ParseBytes(raw).IsObject():
			err = fmt.Errorf("%w: it answered with no result", tool.ErrCutOff)
		default:
			return raw, err
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it put the call off %d times to ask for more; put what it needs in the arguments if the tool allows", maxRounds)
}
