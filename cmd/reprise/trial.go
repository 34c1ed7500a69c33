package main

import (
	"context"
	"log/slog"
	"sync"

	"github.com/reprise/reprise/config"
)

// trial is a bot for a command that only checks things.
type trial struct {
	*app
	// rehearsal is set if the database has never been used. The bot is then on a temporary
	// one, since a first start makes keys and rows that would stand in the way of a restore.
	rehearsal bool
	remove    func()
}

func openTrial(ctx context.Context, c *config.Config) (*trial, error) {
	inUse, err := used(ctx, c)
	if err != nil {
		return nil, err
	}
	t, log := &trial{rehearsal: !inUse, remove: func() {}}, slog.New(slog.DiscardHandler)
	if t.rehearsal {
		if _, err := newToolbox(c, log); err != nil { // which refuses a tool that could reach the real database
			return nil, invalid(err)
		}
		if c, t.remove, err = inScratch(c); err != nil {
			return nil, err
		}
		c.DatabaseURL = ""
	}
	if t.app, err = open(ctx, c, log); err != nil {
		t.remove()
		return nil, err
	}
	return t, nil
}

// startServers waits for the first start of each MCP server. The bot itself does not run, so it takes up no work.
func (t *trial) startServers(ctx context.Context) (stop func()) {
	if t.tools.servers == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { _ = t.tools.servers.Run(ctx) }) // a failure is one of the catalog's problems
	t.tools.ready(ctx)
	return func() {
		cancel()
		running.Wait()
	}
}

func (t *trial) close() {
	_ = t.Store.Close() // nothing was stored
	t.remove()
}
