package storage

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/reprise/reprise/migrations"
)

// Table names a table and the columns that are written to it.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

type column struct {
	table, name, kind string
	counts            bool // it is a Postgres identity, whose sequence must pass the restored rows
}

// schema is what the database says of itself, so that no migration can be left out of a backup.
type schema []column

// The first leaves out full-text indexes, which triggers fill, and the second generated columns.
const (
	sqliteColumns = `
		SELECT t.name, c.name, LOWER(c.type), FALSE FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.name, c.cid`
	postgresColumns = `
		SELECT t.relname::text, c.attname::text, format_type(c.atttypid, NULL), c.attidentity <> ''
		FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
		WHERE n.nspname = current_schema() AND t.relkind = 'r' AND c.attnum > 0 AND NOT c.attisdropped AND c.attgenerated = ''
		ORDER BY t.relname, c.attnum`
)

// readSchema lists tables by name. So a table that refers to another must sort after it.
func (s *Store) readSchema(ctx context.Context, q querier) (schema, error) {
	text := postgresColumns
	if s.onSQLite() {
		text = sqliteColumns
	}
	found, err := all(ctx, q, func(c *column) []any { return []any{&c.table, &c.name, &c.kind, &c.counts} }, text)
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	return slices.DeleteFunc(found, func(c column) bool { return housekeeping(c.table) }), nil
}

// housekeeping reports whether a table is about one database and its processes: migrations, leases, seats and timers.
func housekeeping(table string) bool {
	return table == "nodes" || table == "seats" || strings.HasPrefix(table, "river_") || strings.HasSuffix(table, "_version")
}

func (s *Store) onSQLite() bool {
	_, ok := s.db.(*sqlite)
	return ok
}

func (s schema) tables() (tables []Table) {
	for _, c := range s {
		if len(tables) == 0 || tables[len(tables)-1].Name != c.table {
			tables = append(tables, Table{Name: c.table})
		}
		last := &tables[len(tables)-1]
		last.Columns = append(last.Columns, c.name)
	}
	return tables
}

// SchemaVersion is the number of this release's last migration.
func SchemaVersion() (version int64) {
	names, _ := fs.Glob(migrations.FS, "*.sql") // the pattern is valid
	for _, name := range names {
		n, _ := goose.NumericComponent(name) // or no database would open
		version = max(version, n)
	}
	return version
}

func quoted(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return strings.Join(list, ", ")
}
