// Package data holds the tools that query databases, read tables, summarise them and draw them.
//
// A table passes between them as a reference to an artifact, so its rows never go through a model.
package data

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/tool"
)

// defaultTimeout bounds a call for which neither the plan nor the config gives a time.
const defaultTimeout = 60 * time.Second

// Tools returns table_summary and chart, which need no workspace.
func Tools() []*tool.Tool { return []*tool.Tool{summaryTool(), chartTool()} }

// define makes a tool whose schema is written out, since Go types cannot say "a reference or a list".
func define(spec tool.Spec, run runner) *tool.Tool {
	t, err := tool.New(spec, run)
	if err != nil {
		panic(err) // a schema in this package is not JSON
	}
	return t
}

// object is the schema of arguments with just these properties.
func object(properties string, required ...string) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":["%s"],"additionalProperties":false}`, properties, strings.Join(required, `","`))
}

type runner = func(context.Context, tool.Call) (tool.Outcome, error)

// typed reads a call's arguments and writes its output.
func typed[In, Out any](run func(context.Context, tool.Call, In) (Out, error)) runner {
	return func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		var in In
		if err := json.Unmarshal(call.Args, &in); err != nil {
			return tool.Outcome{}, fmt.Errorf("read the arguments: %w", err)
		}
		out, err := run(ctx, call, in)
		if err != nil {
			return tool.Outcome{}, err
		}
		return tool.Result(out)
	}
}

// timed holds run to the call's timeout.
func timed(run runner) runner {
	return func(ctx context.Context, call tool.Call) (tool.Outcome, error) {
		limit := cmp.Or(call.Timeout, defaultTimeout)
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		outcome, err := run(ctx, call)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = tooSlow(limit)
		}
		return outcome, err
	}
}

func tooSlow(limit time.Duration) error {
	return fmt.Errorf("it took longer than the limit of %s; ask for less, or raise the timeout", limit)
}

// cancellable ends a long read when its context does.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
