package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
)

// Snapshot is the whole database at one moment. Writers do not wait for it.
type Snapshot struct {
	Reader
	Tables []Table
}

// Snapshot calls use with one.
func (s *Store) Snapshot(ctx context.Context, use func(Snapshot) error) error {
	tx, err := s.db.reads().BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it has written nothing
	t := &transaction{tx: tx, pool: s.db.reads(), unprepared: map[string]bool{}}
	if err := s.allowPauses(ctx, t); err != nil {
		return err
	}
	schema, err := s.readSchema(ctx, t)
	if err != nil {
		return err
	}
	return use(Snapshot{Reader{t}, schema.tables()})
}

// allowPauses lets a transaction wait for a slow disk or pipe.
func (s *Store) allowPauses(ctx context.Context, t *transaction) (err error) {
	if !s.onSQLite() {
		_, err = t.tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`)
	}
	return err
}

// blob is how a row spells bytes, to tell them from text.
type blob struct {
	Base64 []byte `json:"base64"`
}

// Rows gives each row of a table as a JSON array, which either database can load.
func (s Snapshot) Rows(ctx context.Context, table Table, each func(row []byte) error) error {
	rows, err := s.q.query(ctx, `SELECT `+quoted(table.Columns...)+` FROM `+quoted(table.Name))
	if err != nil {
		return fmt.Errorf("read the table %s: %w", table.Name, err)
	}
	defer rows.Close()
	values, into := make([]any, len(table.Columns)), make([]any, len(table.Columns))
	for i := range values {
		into[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, v := range values {
			if data, ok := v.([]byte); ok {
				values[i] = blob{append([]byte{}, data...)}
			}
		}
		row, err := json.Marshal(values)
		if err == nil {
			err = each(row)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}
