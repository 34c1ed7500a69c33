package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	modernc "modernc.org/sqlite"
)

const (
	sqliteOptions = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=temp_store(MEMORY)&_txlock=immediate"
	sqliteReaders = 4
	maxGroup      = 64 // writes in one commit
)

// sqlite has one writing connection. Writes that arrive during a commit share
// the next one, so that a burst pays for few syncs.
type sqlite struct {
	dir, address string
	read, write  *pool
	queue        chan *write
	done         chan struct{}
}

type write struct {
	fn     func(*transaction) error
	err    error
	finish chan struct{}
}

func openSQLite(dir string) (*sqlite, error) {
	_, _ = modernc.Fdatasync(true) // as durable as fsync and cheaper; where it is missing, fsync stays
	address := url.URL{Scheme: "file", Path: filepath.Join(dir, "reprise.db"), OmitHost: true, RawQuery: sqliteOptions}
	writer, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	readers, err := sql.Open("sqlite", address.String()+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)

	db := &sqlite{
		dir: dir, address: address.String(), read: &pool{DB: readers, local: true}, write: &pool{DB: writer},
		queue: make(chan *write, maxGroup), done: make(chan struct{}),
	}
	go db.commitLoop()
	return db, nil
}

func (db *sqlite) express() database                  { return db } // its writes go in order, and in groups
func (db *sqlite) reads() *pool                       { return db.read }
func (db *sqlite) writes() *pool                      { return db.write }
func (db *sqlite) forUpdate() string                  { return "" } // a transaction locks the whole file
func (db *sqlite) river() riverdriver.Driver[*sql.Tx] { return riversqlite.New(db.write.DB) }

func (db *sqlite) after(d time.Duration) string {
	return fmt.Sprintf("datetime('now', '+%.0f seconds')", d.Seconds())
}

func (db *sqlite) transact(ctx context.Context, fn func(*transaction) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{fn: fn, finish: make(chan struct{})}
	db.queue <- w
	<-w.finish
	return w.err
}

func (db *sqlite) commitLoop() {
	defer close(db.done)
	for first := range db.queue {
		group := []*write{first}
		for len(db.queue) > 0 && len(group) < maxGroup {
			group = append(group, <-db.queue)
		}
		err := db.write.transact(context.Background(), func(t *transaction) error { return runGroup(t, group) })
		for _, w := range group {
			if w.err == nil {
				w.err = err
			}
			close(w.finish)
		}
	}
}

// runGroup runs each write so that its failure undoes only itself.
func runGroup(t *transaction, group []*write) error {
	if len(group) == 1 {
		return group[0].fn(t)
	}
	ctx := context.Background()
	for _, w := range group {
		if _, err := t.exec(ctx, "SAVEPOINT write"); err != nil {
			return err
		}
		if w.err = w.fn(t); w.err != nil {
			if _, err := t.exec(ctx, "ROLLBACK TO write"); err != nil {
				return err
			}
		}
		if _, err := t.exec(ctx, "RELEASE write"); err != nil {
			return err
		}
	}
	return nil
}

func (db *sqlite) lend() (*sql.DB, string, error) {
	lent, err := sql.Open("sqlite", db.address+"&_pragma=foreign_keys(1)")
	return lent, "sqlite3", err
}

func (db *sqlite) lockSchema(context.Context) (func(), error) {
	lock := flock.New(filepath.Join(db.dir, "schema.lock"))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func (db *sqlite) close() error {
	close(db.queue)
	<-db.done
	return errors.Join(db.read.Close(), db.write.Close())
}
