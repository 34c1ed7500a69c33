// Package shell holds the tool that runs a command in a sandbox.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultTimeout = 2 * time.Minute
	maxOutput      = 4 << 20 // bytes kept of each stream
	maxLastWords   = 2 << 10 // bytes of output in the error of a command that was killed
)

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

type output struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	ExitCode  int    `json:"exit_code"`
	Truncated bool   `json:"truncated"`
}

// Failure makes a non-zero exit a failed call.
func (o output) Failure() string {
	if o.ExitCode == 0 {
		return ""
	}
	return fmt.Sprintf("exit code %d", o.ExitCode)
}

func (s shell) tool() *tool.Tool {
	// The description is part of the digest, so turning the sandbox off voids approvals.
	description := "Run a bash command in the workspace, with no network and no other files but $TMPDIR. Background processes end with it."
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

func (s shell) run(ctx context.Context, call tool.Call, args arguments) (output, error) {
	sandbox, err := s.sandbox()
	if err != nil {
		return output{}, err
	}
	workspace, err := confine.Prepare(call.Workspace)
	if err != nil {
		return output{}, err
	}
	timeout := cmp.Or(call.Timeout, s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran longer than %s, the limit that shell.timeout sets", timeout))
	defer cancel()

	stdout, stderr := &confine.Capture{Limit: maxOutput}, &confine.Capture{Limit: maxOutput}
	code, err := sandbox(ctx, workspace, confine.Command{
		Argv: []string{program(), "-c", args.Command}, Env: args.Env, Stdout: stdout, Stderr: stderr,
	})
	switch {
	case errors.Is(err, confine.ErrKilled):
		return output{}, fmt.Errorf("%w: the command was %w%s", tool.ErrCutOff, err, lastWords(stdout, stderr))
	case err != nil:
		return output{}, fmt.Errorf("the command did not start: %w", err)
	}
	return output{stdout.String(), stderr.String(), code, stdout.Truncated() || stderr.Truncated()}, nil
}

func program() string {
	if path, err := exec.LookPath("/bin/bash"); err == nil {
		return path
	}
	return "/bin/sh"
}

// lastWords helps the person who must decide what a killed command did.
func lastWords(stdout, stderr *confine.Capture) string {
	both := &confine.Capture{Limit: maxLastWords}
	if n, _ := io.WriteString(both, stdout.String()+stderr.String()); n == 0 {
		return ""
	}
	return ". Its output so far:\n" + both.String()
}

func (s shell) assess(call tool.Call) tool.Access {
	access := tool.Access{Exact: true}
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
