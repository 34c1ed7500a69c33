// Package commands makes a typed tool of a program, with no shell between.
package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const defaultTimeout = 2 * time.Minute

// Spec declares a command.
type Spec struct {
	Name        record.ToolName
	Description string
	Effect      record.Effect // empty for unknown
	// Argv is a program and its arguments, in which ${name} is a parameter and $${ is ${.
	Argv []string
	// Params holds the JSON Schema of each parameter. One with a default is optional.
	Params map[string]json.RawMessage
	// Env is added to the little that every program inherits. Its values may name secrets.
	Env     map[string]string
	Dir     string        // absolute; empty for the call's workspace
	Timeout time.Duration // zero for two minutes
	// Set names the built-in set whose safeguards apply, if the command is from one.
	Set string
}

type command struct {
	Spec
	params map[string]param
}

// New makes the tool. A fault in spec is a [*SpecError].
func New(spec Spec) (*tool.Tool, error) {
	params, err := spec.check()
	if err != nil {
		return nil, err
	}
	schema, err := objectSchema(params)
	if err != nil {
		return nil, err
	}
	origin, err := json.Marshal(Spec{Argv: spec.Argv, Env: spec.Env, Dir: spec.Dir, Set: spec.Set})
	if err != nil {
		return nil, err
	}
	t, err := tool.New(tool.Spec{
		Name: spec.Name, Description: spec.Description, Schema: schema, Effect: cmp.Or(spec.Effect, record.EffectUnknown),
		Outputs: []string{"stdout", "stderr", "exit_code", "truncated"}, Origin: record.DigestOf(origin),
	}, command{spec, params}.run)
	if err != nil {
		return nil, err
	}
	var labels []string
	for _, value := range spec.Env {
		labels = append(labels, tool.Labels(value)...)
	}
	slices.Sort(labels)
	labels = slices.Compact(labels)
	t.Assess = func(tool.Call) tool.Access { return tool.Access{Secrets: slices.Clone(labels)} }
	return t, nil
}

// launch is one call's program, about to start.
type launch struct {
	confine.Command
	dir       string
	workspace *confine.Workspace
	reads     bool
}

func (c command) run(ctx context.Context, call tool.Call) (tool.Outcome, error) {
	l, err := c.prepare(ctx, call)
	if err != nil {
		return tool.Outcome{}, err
	}
	timeout := cmp.Or(call.Timeout, c.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran longer than its timeout of %s", timeout))
	defer cancel()
	out, err := confine.Collect(ctx, call.Thread, l.Command, func(ctx context.Context, command confine.Command) (int, error) {
		if l.Command = command; c.Set != "" {
			return sets[c.Set].start(ctx, l)
		}
		return start(ctx, l)
	})
	if err != nil {
		return tool.Outcome{}, err
	}
	outcome, err := tool.Result(out)
	outcome.Output.Failure = out.Failure()
	return outcome, err
}

func start(ctx context.Context, l launch) (int, error) { return confine.Run(ctx, l.dir, l.Command) }

func (c command) prepare(ctx context.Context, call tool.Call) (l launch, err error) {
	l = launch{dir: c.Dir, reads: c.Effect == record.EffectRead}
	if l.Argv, err = c.fill(call.Args); err != nil {
		return l, err
	}
	// A command that has a folder of its own serves people who have no workspace too.
	if c.Dir == "" || call.Workspace.Dir != "" {
		if l.workspace, err = confine.Prepare(call.Workspace); err != nil {
			return l, err
		}
		l.dir = cmp.Or(c.Dir, l.workspace.Dir())
	}
	l.Env, l.Private = map[string]string{}, call.Private
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		value := c.Env[name]
		if tool.Placeholder.MatchString(value) {
			if value, err = call.Thread.Reveal(ctx, value, ""); err != nil {
				return l, fmt.Errorf("fill in %s: %w", name, err)
			}
		}
		l.Env[name] = value
	}
	return l, nil
}
