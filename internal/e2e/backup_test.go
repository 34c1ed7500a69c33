package e2e

import (
	"log/slog"
	"time"

	"github.com/reprise/reprise/bot/retention"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage"
)

// otherDatabase moves from SQLite to an empty Postgres database, or the other way.
func (s step) otherDatabase() {
	url := ""
	if s.Getenv("REPRISE_DATABASE_URL") == "" {
		url = testenv.Postgres(s.t)
	}
	s.export("REPRISE_DATABASE_URL", url)
}

// prune applies the config's retention as of some days from now, once the bot has come to rest.
func (s step) prune() {
	c, err := config.Load("", s.Getenv)
	s.Check(err)
	store, err := storage.Open(s.ctx, storage.Config{Dir: roles.StateDir(c), URL: c.DatabaseURL, Log: slog.New(slog.DiscardHandler)})
	s.Check(err)
	defer store.Close()
	db, _, err := store.Lend()
	s.Check(err)
	defer db.Close()
	s.until(func() bool {
		var held int
		s.Check(db.QueryRowContext(s.ctx, `SELECT COUNT(*) FROM conversations WHERE holder IS NOT NULL`).Scan(&held))
		return held == 0
	})
	_, err = retention.Policy{Retention: c.Retention, Store: store, Dir: roles.StateDir(c)}.Apply(s.ctx, time.Now().AddDate(0, 0, s.number(0)))
	s.Check(err)
}
