package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	postgresConnections = 12
	expressConnections  = 2
	connectTimeout      = 10 * time.Second
	// A frozen process must not keep its rows locked against the one that takes over.
	idleTransactionTimeout = "5s"
)

type postgres struct {
	*pool
	reserve *pool
	config  *pgx.ConnConfig
}

func openPostgres(ctx context.Context, url string) (postgres, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message can quote the password.
		return postgres{}, errors.New("REPRISE_DATABASE_URL is not a Postgres URL; write it as postgres://user:password@host/database, or unset it to use SQLite")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	db := connect(config, postgresConnections)
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return postgres{}, fmt.Errorf("cannot reach Postgres; check that it is running and that REPRISE_DATABASE_URL is right: %w", err)
	}
	return postgres{db, connect(config, expressConnections), config}, nil
}

func connect(config *pgx.ConnConfig, connections int) *pool {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SET idle_in_transaction_session_timeout = '"+idleTransactionTimeout+"'")
		return err
	}))
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return &pool{DB: db}
}

func (db postgres) express() database                  { return postgres{db.reserve, db.reserve, db.config} }
func (db postgres) reads() *pool                       { return db.pool }
func (db postgres) writes() *pool                      { return db.pool }
func (db postgres) forUpdate() string                  { return " FOR UPDATE" }
func (db postgres) river() riverdriver.Driver[*sql.Tx] { return riverdatabasesql.New(db.DB) }
func (db postgres) close() error                       { return errors.Join(db.Close(), db.reserve.Close()) }

func (db postgres) after(d time.Duration) string {
	return fmt.Sprintf("now() + interval '%.0f seconds'", d.Seconds())
}

// transact lets a begun transaction finish whatever becomes of ctx, so that a
// caller is not left unsure whether it committed.
func (db postgres) transact(ctx context.Context, fn func(*transaction) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return db.pool.transact(context.WithoutCancel(ctx), fn)
}

func (db postgres) lend() (*sql.DB, string, error) {
	lent := stdlib.OpenDB(*db.config)
	lent.SetMaxOpenConns(postgresConnections)
	return lent, "postgres", nil
}

func (db postgres) lockSchema(ctx context.Context) (func(), error) {
	const key = "hashtext('reprise ' || current_schema())"
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, "SELECT pg_advisory_lock("+key+")"); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return func() {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), "SELECT pg_advisory_unlock("+key+")") // else it ends with the session
		_ = conn.Close()
	}, nil
}
