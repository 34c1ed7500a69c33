package shell

import (
	"context"
	"errors"
	"time"

	"github.com/reprise/reprise/agent/tool"
)

// Config is the shell section of the config.
type Config struct {
	Unsandboxed bool
	Timeout     time.Duration
}

// Available says why the shell is off.
func Available(Config) error { return errors.New("the shell is not built yet") }

// New returns the shell tool.
func New(c Config) *tool.Tool {
	return tool.Typed(tool.Spec{Name: "shell"}, func(context.Context, tool.Call, struct{}) (struct{}, error) { return struct{}{}, Available(c) })
}
