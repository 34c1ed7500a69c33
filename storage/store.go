// Package storage keeps Reprise's state in SQLite or Postgres. It is the only
// package that holds SQL or knows which database is in use.
//
// Events come in through [Store.Receive]. Every other write belongs to one
// conversation and goes through that conversation's [Lease], which fences off a
// process that has lost it. A change of state, its audit entry and the new
// revision of its card always commit together.
package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/riverqueue/river/riverdriver"
)

var (
	// ErrNotFound reports that there is no such row.
	ErrNotFound = errors.New("not found")
	// ErrStale reports that a row was no longer in the state that the caller read.
	ErrStale = errors.New("the state has changed")
	// ErrLeaseLost reports that another process now holds the conversation.
	ErrLeaseLost = errors.New("another process holds the conversation")
)

// Config says where state is kept.
type Config struct {
	Dir string // holds the SQLite database and each process's lock file
	URL string // a Postgres URL; empty for SQLite
	Log *slog.Logger
}

// Store is an open database, and this process's identity in it.
type Store struct {
	Reader
	db     database
	node   *node
	timers *timers
	log    *slog.Logger
}

// database is all that differs between SQLite and Postgres.
type database interface {
	reads() *pool
	writes() *pool
	// transact runs fn in a transaction that is durable when it returns nil.
	transact(ctx context.Context, fn func(*transaction) error) error
	// express is the same database, for the few queries that must not wait behind all the others.
	express() database
	// forUpdate is the clause that locks a selected row.
	forUpdate() string
	// after is the expression for a time from now, as River stores times.
	after(time.Duration) string
	// lockSchema keeps other processes from migrating until unlock is called.
	lockSchema(ctx context.Context) (unlock func(), err error)
	// lend opens a pool for a library that keeps its own tables.
	lend() (db *sql.DB, dialect string, err error)
	river() riverdriver.Driver[*sql.Tx]
	close() error
}

// Open opens the database, creating or migrating it as needed.
func Open(ctx context.Context, config Config) (_ *Store, err error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set REPRISE_DATA_DIR to a folder that you can write to", err)
	}
	s := &Store{log: config.Log}
	if config.URL == "" {
		s.db, err = openSQLite(config.Dir)
	} else {
		s.db, err = openPostgres(ctx, config.URL)
	}
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.db.close()
		}
	}()
	s.Reader = Reader{s.db.reads()}
	if err := migrate(ctx, s.db, config.Log); err != nil {
		return nil, err
	}
	if s.timers, err = newTimers(s); err != nil {
		return nil, err
	}
	if s.node, err = join(ctx, s.db, config.Dir); err != nil {
		return nil, err
	}
	return s, nil
}

// Lend opens the database for a library that keeps tables of its own there. The caller closes it.
func (s *Store) Lend() (db *sql.DB, dialect string, err error) { return s.db.lend() }

// Close hands over whatever this process still holds, and closes the database.
func (s *Store) Close() error {
	return errors.Join(s.node.leave(), s.db.close())
}
