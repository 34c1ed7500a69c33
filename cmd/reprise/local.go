package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/storage/record"
)

// local is a bot for whoever is at this terminal.
type local struct {
	*app
	user    record.UserID
	channel record.ChannelID // names the workspace
}

// openLocal logs to a file, since the terminal belongs to the conversation. That file is closed by the process's end.
func openLocal(ctx context.Context, g globals) (*local, error) {
	c, err := g.load()
	if err != nil {
		return nil, err
	}
	workspace, err := filepath.Abs(cmp.Or(c.Workspace, "."))
	if err != nil {
		return nil, fmt.Errorf("find the current folder: %w", err)
	}
	path := filepath.Join(roles.StateDir(c), "terminal.log")
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // opening the file reports any failure
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; set REPRISE_DATA_DIR to a folder that you can write to", err)
	}
	a, err := open(ctx, c, slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		return nil, err
	}
	name := strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return &local{a, record.Console.User(name), record.Console.Channel(workspace)}, nil
}

func (l *local) downloads() string { return filepath.Join(l.Config.DataDir, "downloads") }
