// Package migrations holds the database schema: one set of SQL for SQLite and Postgres.
package migrations

import "embed"

// FS holds the migrations in goose's format. A released one is never edited.
//
//go:embed *.sql
var FS embed.FS
