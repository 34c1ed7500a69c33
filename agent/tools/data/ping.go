package data

import (
	"context"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tools/data/database"
)

// Ping connects to a database as sql_query would, and reads none of its data.
func (d *Databases) Ping(ctx context.Context, name string) error {
	s, err := sources(d.list).find(name)
	if err == nil {
		_, err = s.address.Run(ctx, database.Statement{SQL: "SELECT 1"}, func(_ []string, next func() ([]table.Cell, error)) error {
			_, err := next()
			return err
		})
	}
	return err
}
