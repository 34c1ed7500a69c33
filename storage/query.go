package storage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// Reader reads committed rows, or within a [Tx] that transaction's rows too.
type Reader struct{ q querier }

type querier interface {
	query(ctx context.Context, text string, args ...any) (*sql.Rows, error)
}

// pool is a set of connections that prepares each statement once.
type pool struct {
	*sql.DB
	prepared sync.Map // SQL text → *sql.Stmt
	// local queries wait on no network, and are not worth the two goroutines that would watch their contexts.
	local bool
}

func (p *pool) cached(text string) (*sql.Stmt, bool) {
	found, _ := p.prepared.Load(text)
	stmt, ok := found.(*sql.Stmt)
	return stmt, ok
}

func (p *pool) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	if stmt, ok := p.cached(text); ok {
		return stmt, nil
	}
	stmt, err := p.PrepareContext(ctx, text)
	if err == nil {
		p.prepared.Store(text, stmt)
	}
	return stmt, err
}

func (p *pool) query(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	stmt, err := p.prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	if p.local && ctx.Err() == nil {
		ctx = context.WithoutCancel(ctx)
	}
	return stmt.QueryContext(ctx, args...)
}

// transact runs fn and commits if it returns nil.
func (p *pool) transact(ctx context.Context, fn func(*transaction) error) error {
	tx, err := p.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin: %w", err)
	}
	t := &transaction{tx: tx, pool: p, unprepared: map[string]bool{}}
	if err := fn(t); err != nil {
		_ = tx.Rollback() // fn's error says more
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	// Preparing takes a connection, and the transaction may have held the only one.
	for text := range t.unprepared {
		_, _ = p.prepare(ctx, text) // a failure costs only speed
	}
	return nil
}

type transaction struct {
	tx         *sql.Tx
	pool       *pool
	unprepared map[string]bool
}

func (t *transaction) query(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	if stmt, ok := t.pool.cached(text); ok {
		return t.tx.StmtContext(ctx, stmt).QueryContext(ctx, args...)
	}
	t.unprepared[text] = true
	return t.tx.QueryContext(ctx, text, args...)
}

// exec runs a statement and reports whether it changed a row.
func (t *transaction) exec(ctx context.Context, text string, args ...any) (changed bool, err error) {
	var result sql.Result
	if stmt, ok := t.pool.cached(text); ok {
		result, err = t.tx.StmtContext(ctx, stmt).ExecContext(ctx, args...)
	} else {
		t.unprepared[text] = true
		result, err = t.tx.ExecContext(ctx, text, args...)
	}
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// columns gives the destinations of one row's columns within a T.
type columns[T any] func(*T) []any

func value[T any](v *T) []any { return []any{v} }
func body[T any](v *T) []any  { return []any{asJSON{v}} }

func all[T any](ctx context.Context, q querier, into columns[T], text string, args ...any) ([]T, error) {
	rows, err := q.query(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var found []T
	for rows.Next() {
		var v T
		if err := rows.Scan(into(&v)...); err != nil {
			return nil, err
		}
		found = append(found, v)
	}
	return found, rows.Err()
}

func one[T any](ctx context.Context, q querier, into columns[T], text string, args ...any) (v T, err error) {
	found, err := all(ctx, q, into, text, args...)
	if err != nil {
		return v, err
	}
	if len(found) == 0 {
		return v, ErrNotFound
	}
	return found[0], nil
}

// asJSON stores a value in a TEXT column.
type asJSON struct{ v any }

func (j asJSON) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", src)
	}
	return json.Unmarshal([]byte(text), j.v)
}

// Value mends invalid UTF-8, which raw JSON can carry and Postgres refuses.
func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.v)
	return strings.ToValidUTF8(string(data), "\uFFFD"), err
}
