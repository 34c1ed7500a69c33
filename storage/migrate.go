package storage

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/reprise/reprise/migrations"
)

func migrate(ctx context.Context, db database, log *slog.Logger) error {
	unlock, err := db.lockSchema(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	dialect, foreign := goose.DialectPostgres, "*.sqlite.sql"
	if _, ok := db.(*sqlite); ok {
		dialect, foreign = goose.DialectSQLite3, "*.postgres.sql"
	}
	excluded, err := fs.Glob(migrations.FS, foreign)
	if err != nil {
		return err
	}
	own, err := goose.NewProvider(dialect, db.writes().DB, migrations.FS, goose.WithDisableGlobalRegistry(true), goose.WithExcludeNames(excluded))
	if err != nil {
		return err
	}
	have, want, err := own.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the database; if it is damaged, restore it from a backup: %w", err)
	}
	if have > want {
		return fmt.Errorf("the database was written by a newer Reprise (schema %d; this one knows %d); upgrade this binary", have, want)
	}
	if _, err := own.Up(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}

	jobs, err := rivermigrate.New(db.river(), &rivermigrate.Config{Logger: quiet(log)})
	if err != nil {
		return err
	}
	if _, err := jobs.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate the job tables: %w", err)
	}
	return nil
}

// quiet keeps River's account of its routine work out of the log.
func quiet(log *slog.Logger) *slog.Logger { return slog.New(warnings{log.Handler()}) }

type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
