// Package shell holds the tool that runs a command in a sandbox.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const defaultTimeout = 2 * time.Minute

// Config is the shell section of the config.
type Config struct {
	// Unsandboxed runs commands with the bot's own files and network, even where a sandbox exists.
	Unsandboxed bool
	// Timeout ends a command. Zero means two minutes.
	Timeout time.Duration
	// Safe adds to what passes the safety check. It maps a program, or "program
	// subcommand", to its flags. "-n=" may have a value attached, and "-NUM" is any count, such as -5.
	Safe map[string][]string
}

// Available says why the shell is off, if it is. The first call tries the sandboxes.
func Available(config Config) error {
	_, err := shell{config, confine.Detect}.sandbox()
	return err
}

// New returns the shell tool. While [Available] fails, so does every call.
func New(config Config) *tool.Tool { return shell{config, confine.Detect}.tool() }

type shell struct {
	Config
	detect func() (confine.Sandbox, error)
}

type arguments struct {
	Command string         `json:"command"`
	Env     tool.Variables `json:"env,omitempty"`
}

func (s shell) tool() *tool.Tool {
	// The description is part of the digest, so turning the sandbox off voids approvals.
	description := "Run a bash command in the workspace, with $TMPDIR. It has no network or other folders unless granted. Background processes end with it."
	if s.Unsandboxed {
		description = "Run a bash command in the workspace, with no sandbox. Background processes end with it."
	}
	t := tool.Typed(tool.Spec{Name: "shell", Description: description, Effect: record.EffectScript, Code: []string{"command"}}, s.run)
	t.Assess = s.assess
	return t
}

func (s shell) sandbox() (confine.Sandbox, error) {
	if s.Unsandboxed {
		return func(ctx context.Context, w *confine.Workspace, c confine.Command) (int, error) {
			return confine.Run(ctx, w.Dir(), c)
		}, nil
	}
	sandbox, err := s.detect()
	if err != nil {
		return nil, fmt.Errorf("the shell is off because no sandbox works here (%w). Install bubblewrap, "+
			"or have an admin set `shell: {unsandboxed: true}` in the config, then restart", err)
	}
	return sandbox, nil
}

func (s shell) run(ctx context.Context, call tool.Call, args arguments) (confine.Output, error) {
	sandbox, err := s.sandbox()
	if err != nil {
		return confine.Output{}, err
	}
	workspace, err := confine.Prepare(call.Workspace)
	if err != nil {
		return confine.Output{}, err
	}
	timeout := cmp.Or(call.Timeout, s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran longer than %s, the limit that shell.timeout sets", timeout))
	defer cancel()

	c := confine.Command{Argv: []string{program(), "-c", args.Command}, Env: args.Env, Private: call.Private}
	return confine.Collect(ctx, call.Thread, c, func(ctx context.Context, c confine.Command) (int, error) {
		return sandbox(ctx, workspace, c)
	})
}

func program() string {
	if path, err := exec.LookPath("/bin/bash"); err == nil {
		return path
	}
	return "/bin/sh"
}

// grants is empty if there are none.
func grants(w tool.Workspace) string {
	var list []string
	if w.Network {
		list = append(list, "network")
	}
	for _, dir := range w.Readable {
		list = append(list, fmt.Sprintf("read %q", dir))
	}
	for _, dir := range w.Writable {
		list = append(list, fmt.Sprintf("write %q", dir))
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

func (s shell) assess(call tool.Call) tool.Access {
	access := tool.Access{Exact: true, Target: grants(call.Workspace)}
	var args arguments
	workspace, err := confine.Locate(call.Workspace)
	if err != nil || json.Unmarshal(call.Args, &args) != nil {
		return access // the call will fail
	}
	var complete bool
	if access.Scripts, complete = pinScripts(workspace, args); !complete {
		access.Caution = "it may run more workspace files than an approval can pin"
	}
	// A variable or a config file can make any program do more, and then only the sandbox holds it.
	contained := !s.Unsandboxed && !call.Workspace.Network && len(args.Env) == 0
	access.Safe = complete && contained && newSafeList(s.Safe).passes(workspace, args.Command)
	return access
}
