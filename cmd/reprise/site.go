package main

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/backup"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage"
)

// withSite opens the database alone, so that it starts no tool and makes no key.
func withSite(ctx context.Context, c *config.Config, use func(backup.Site) error) error {
	log, dir := slog.New(slog.NewTextHandler(os.Stderr, nil)), roles.StateDir(c)
	store, err := storage.Open(ctx, storage.Config{Dir: dir, URL: c.DatabaseURL, Log: log})
	if err != nil {
		return err
	}
	site := backup.Site{Store: store, Audit: audit.New(store, dir, log), Dir: dir, MasterKey: c.MasterKey, Release: release()}
	return errors.Join(use(site), store.Close())
}

// withUsedSite is for reading what is stored. A cron job that lacks the server's variables must not seem to succeed.
func withUsedSite(ctx context.Context, g globals, use func(backup.Site) error) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	switch inUse, err := used(ctx, c); {
	case err != nil:
		return err
	case !inUse:
		return invalid(errors.New("this database has never been used; start Reprise once, or set REPRISE_DATA_DIR and REPRISE_DATABASE_URL as the server has them"))
	}
	return withSite(ctx, c, use)
}

// used reports whether a bot has ever opened the database. It makes no data folder and leaves no row.
func used(ctx context.Context, c *config.Config) (inUse bool, err error) {
	if c.DatabaseURL != "" {
		var remove func()
		if c, remove, err = inScratch(c); err != nil {
			return false, err
		}
		defer remove()
	} else if _, err := os.Stat(filepath.Join(roles.StateDir(c), "reprise.db")); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	err = withSite(ctx, c, func(site backup.Site) error {
		proof, err := vault.ProofOf(ctx, site.Store.Reader)
		inUse = proof != nil
		return err
	})
	return inUse, err
}

// inScratch returns the config with a temporary data folder.
func inScratch(c *config.Config) (_ *config.Config, remove func(), err error) {
	moved := *c
	moved.DataDir, err = os.MkdirTemp("", "reprise-")
	return &moved, func() { _ = os.RemoveAll(moved.DataDir) }, err
}
