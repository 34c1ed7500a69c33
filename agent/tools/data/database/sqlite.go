package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"

	"github.com/reprise/reprise/agent/table"
)

// sqliteSession uses SQLite's own interface. Its database/sql driver runs every statement
// in a text, rewrites dates, and cannot interrupt a query after its first row.
type sqliteSession struct {
	conn  *sqlite.Conn
	stmt  *sqlite.Stmt
	write bool
}

// describing lists the pragmas that only describe a database. Of the others, some
// would change the whole process, and with it the bot's own database.
var describing = []string{
	"table_list", "table_info", "table_xinfo", "index_list", "index_info", "index_xinfo",
	"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check", "page_count", "freelist_count", "data_version",
}

func prepareSQLite(ctx context.Context, a Address, s Statement) (session, error) {
	if a.leadsToHidden() {
		return nil, errHidden
	}
	flags := sqlite.OpenReadOnly
	if s.Write {
		flags = sqlite.OpenReadWrite | sqlite.OpenCreate
	}
	conn, err := sqlite.OpenConn(a.file, flags)
	if err != nil {
		return nil, cannotConnect(err)
	}
	conn.SetInterrupt(ctx.Done())
	conn.Limit(sqlite.LimitAttached, 0) // VACUUM INTO attaches too
	conn.Limit(sqlite.LimitLength, table.MaxRowBytes)
	c := &sqliteSession{conn: conn, write: s.Write}
	if err := c.prepare(s); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *sqliteSession) prepare(s Statement) error {
	setup := []string{"PRAGMA query_only = 1"}
	if s.Write {
		setup = []string{"PRAGMA foreign_keys = 1", "BEGIN IMMEDIATE"}
	}
	for _, statement := range setup {
		if err := sqlitex.ExecuteTransient(c.conn, statement, nil); err != nil {
			return err
		}
	}
	if err := errors.Join(c.conn.SetDefensive(true), c.conn.SetAuthorizer(sqlite.AuthorizeFunc(authorize))); err != nil {
		return err
	}
	stmt, trailing, err := c.conn.PrepareTransient(s.SQL)
	switch c.stmt = stmt; {
	case sqlite.ErrCode(err) == sqlite.ResultAuth:
		return errors.New("ATTACH, transactions and pragmas that do more than describe the database are not allowed")
	case err != nil:
		return err
	case !blank().MatchString(s.SQL[len(s.SQL)-trailing:]):
		return errSeveral
	case !s.Write && stmt.ColumnCount() == 0:
		return errNotQuery
	}
	return c.bind(s)
}

func authorize(action sqlite.Action) sqlite.AuthResult {
	switch action.Type() {
	case sqlite.OpAttach, sqlite.OpTransaction, sqlite.OpSavepoint:
		return sqlite.AuthResultDeny
	case sqlite.OpPragma:
		if !slices.Contains(describing, strings.ToLower(action.Pragma())) {
			return sqlite.AuthResultDeny
		}
	default:
	}
	return sqlite.AuthResultOK
}

// bind gives $2 the second value, though SQLite numbers such names by first use.
func (c *sqliteSession) bind(s Statement) error {
	places, needed := make([]int, c.stmt.BindParamCount()), 0
	for i := range places {
		places[i] = i + 1
		if name := c.stmt.BindParamName(i + 1); name != "" {
			if places[i], _ = strconv.Atoi(name[1:]); places[i] < 1 {
				return fmt.Errorf("params is a list, so write %.40s as $1, $2 and so on", name)
			}
		}
		needed = max(needed, places[i])
	}
	if err := checkCount(needed, s, "$1, $2"); err != nil {
		return err
	}
	for i, place := range places {
		switch value := native(s.Params[place-1]).(type) {
		case bool:
			c.stmt.BindBool(i+1, value)
		case int64:
			c.stmt.BindInt64(i+1, value)
		case float64:
			c.stmt.BindFloat(i+1, value)
		case string:
			c.stmt.BindText(i+1, value)
		default:
			c.stmt.BindNull(i + 1)
		}
	}
	return nil
}

func (c *sqliteSession) run(_ context.Context, keep Keep) (int64, error) {
	columns := make([]string, c.stmt.ColumnCount())
	for i := range columns {
		if columns[i] = c.stmt.ColumnName(i); columns[i] == "" { // the library keeps only the last of a name
			return 0, fmt.Errorf("column %d has the name of a later one; give it another with AS", i+1)
		}
	}
	row := make([]table.Cell, len(columns))
	err := keep(columns, func() ([]table.Cell, error) {
		if more, err := c.stmt.Step(); sqlite.ErrCode(err) == sqlite.ResultTooBig {
			return nil, errLargeRow
		} else if !more {
			return nil, err
		}
		size := 0
		for i := range row {
			row[i] = c.cell(i)
			if size += len(row[i].Text); size > table.MaxRowBytes {
				return nil, errLargeRow
			}
		}
		return row, nil
	})
	if err != nil || !c.write {
		return 0, err
	}
	affected := int64(c.conn.Changes())
	if err := c.conn.SetAuthorizer(nil); err != nil {
		return 0, err
	}
	return affected, sqlitex.ExecuteTransient(c.conn, "COMMIT", nil)
}

func (c *sqliteSession) cell(i int) table.Cell {
	switch c.stmt.ColumnType(i) {
	case sqlite.TypeInteger:
		return number(strconv.FormatInt(c.stmt.ColumnInt64(i), 10))
	case sqlite.TypeFloat:
		return table.FromFloat(c.stmt.ColumnFloat(i))
	case sqlite.TypeText:
		return characters(c.stmt.ColumnText(i))
	case sqlite.TypeBlob:
		data := make([]byte, c.stmt.ColumnLen(i))
		c.stmt.ColumnBytes(i, data)
		return binary(data)
	default:
		return table.Cell{}
	}
}

func (c *sqliteSession) lost(error) bool { return false }

// close rolls back what is not committed.
func (c *sqliteSession) close() {
	if c.stmt != nil {
		_ = c.stmt.Finalize() // repeats the statement's error
	}
	_ = c.conn.Close()
}
