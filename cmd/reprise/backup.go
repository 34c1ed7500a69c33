package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/reprise/reprise/adapters/matrix"
	"github.com/reprise/reprise/bot/backup"
	"github.com/reprise/reprise/storage"
)

type backupCommand struct {
	File    string `arg:"" help:"The archive to make, or - for standard output."`
	WithKey bool   `help:"Put the master key in it too. Whoever has the archive can then read every secret."`
}

func (b backupCommand) Run(ctx context.Context, g globals) error {
	return withUsedSite(ctx, g, func(site backup.Site) error {
		var made backup.Contents
		if err := b.create(func(file *os.File) (err error) {
			made, err = site.Write(ctx, file, b.WithKey)
			return err
		}); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Backed up. Rows: %d. Files: %d.\n", made.Rows, made.Files)
		switch {
		case b.WithKey:
			fmt.Fprintln(os.Stderr, "It holds the master key, so whoever has it can read every secret.")
		case site.MasterKey != "":
			fmt.Fprintln(os.Stderr, "A restore needs REPRISE_MASTER_KEY, which is not in it.")
		default:
			fmt.Fprintf(os.Stderr, "A restore needs the master key, which is not in it. Keep a copy of %s apart from it.\n", site.KeyFile())
		}
		return nil
	})
}

// create gives the archive its name only once it is whole.
func (b backupCommand) create(write func(*os.File) error) error {
	if b.File == "-" {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return invalid(errors.New("standard output is a terminal; redirect it, or name a file"))
		}
		return write(os.Stdout)
	}
	if _, err := os.Lstat(b.File); err == nil {
		return invalid(fmt.Errorf("%s exists; name a new file", b.File))
	}
	draft, err := os.CreateTemp(filepath.Dir(b.File), ".reprise-backup")
	if err != nil {
		return invalid(fmt.Errorf("%w; name a file in a folder that you can write to", err))
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), b.File)
}

type restoreCommand struct {
	File string `arg:"" help:"An archive from reprise backup, or - for standard input."`
}

func (r restoreCommand) Run(ctx context.Context, g globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	file := os.Stdin
	if r.File != "-" {
		if file, err = os.Open(r.File); err != nil {
			return invalid(fmt.Errorf("%w; give a file that `reprise backup` wrote", err))
		}
		defer file.Close()
	}
	archive, err := backup.Open(file, release())
	if err != nil {
		return invalid(err)
	}
	return withSite(ctx, c, func(site backup.Site) error {
		if slices.ContainsFunc(archive.Tables, func(t storage.Table) bool { return matrix.OwnsTable(t.Name) }) {
			db, dialect, err := site.Store.Lend()
			if err == nil {
				err = errors.Join(matrix.Migrate(ctx, db, dialect), db.Close())
			}
			if err != nil {
				return err
			}
		}
		done, err := site.Restore(ctx, archive, matrix.SendingKeys)
		if err != nil {
			return err
		}
		fmt.Printf("Restored the backup of %s. Rows: %d. Files: %d. The audit log verifies.\n", done.Made.Format(time.RFC3339), done.Rows, done.Files)
		fmt.Printf("Tasks stopped: %d. Checkpoints voided: %d. Schedules and triggers paused: %d.\n", done.Tasks, done.Checkpoints, done.Schedules)
		if done.Schedules > 0 {
			fmt.Println("In each channel, !schedules lists them and !schedules resume CODE turns one on.")
		}
		return nil
	})
}
