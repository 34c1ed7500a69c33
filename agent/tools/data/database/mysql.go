package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/lazy"
)

// mysqlConn is what the driver's connections can do. There is no pool to go through.
type mysqlConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

type mysqlSession struct {
	conn mysqlConn
	stmt driver.Stmt
	Statement
}

func mysqlConfig(server *url.URL) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.User, config.DBName = server.User.Username(), strings.TrimPrefix(server.Path, "/")
	config.Passwd, _ = server.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(server.Hostname(), "localhost"), cmp.Or(server.Port(), "3306"))
	config.TLSConfig, config.ClientFoundRows, config.Logger = "preferred", true, &mysql.NopLogger{}
	for name, values := range server.Query() {
		switch {
		case name == "socket":
			config.Net, config.Addr = "unix", values[0]
		case name == "tls" && slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, values[0]):
			config.TLSConfig = values[0]
		default:
			return nil, errors.New("a mysql url takes only the options socket=PATH and tls=true, false, skip-verify or preferred")
		}
	}
	return config, nil
}

func prepareMySQL(ctx context.Context, a Address, s Statement) (session, error) {
	config, err := mysqlConfig(a.server)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, cannotConnect(err)
	}
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, cannotConnect(err)
	}
	c := &mysqlSession{conn: conn.(mysqlConn), Statement: s}
	if err := c.prepare(ctx); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

var (
	describes = lazy.Regexp(`(?i)^\s*(SHOW|DESC|DESCRIBE|EXPLAIN)\s`)
	namesFile = lazy.Regexp(`(?i)OUTFILE|DUMPFILE`)
	ending    = lazy.Regexp(`;[\s;]*(--[^\n'"]*\s*)*$`)
)

func (c *mysqlSession) prepare(ctx context.Context) (err error) {
	// MySQL knows one of these and MariaDB the other.
	limit := serverLimit(ctx)
	_ = c.exec(ctx, fmt.Sprintf("SET max_execution_time = %d", limit.Milliseconds()))
	_ = c.exec(ctx, fmt.Sprintf("SET max_statement_time = %.3f", limit.Seconds()))
	if !c.Write { // for the session, since DDL ends a transaction before it runs
		if err := c.exec(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
			return err
		}
	}
	if err := c.exec(ctx, "START TRANSACTION"); err != nil {
		return err
	}
	if c.stmt, err = c.conn.PrepareContext(ctx, c.SQL); err != nil { // which takes one statement
		if strings.Contains(c.SQL, "$1") {
			err = fmt.Errorf("%w; in MySQL each placeholder is ?", err)
		}
		return err
	}
	// A read-only session still allows INTO OUTFILE, SET GLOBAL and KILL. The server's
	// own parser rules them out: none of them can be a subquery.
	if !c.Write && (!describes().MatchString(c.SQL) || namesFile().MatchString(c.SQL)) {
		_, err := c.conn.PrepareContext(ctx, "SELECT EXISTS ("+ending().ReplaceAllString(c.SQL, "")+"\n)")
		if _, refused := errors.AsType[*mysql.MySQLError](err); refused {
			return errNotQuery
		} else if err != nil {
			return err
		}
	}
	return checkCount(c.stmt.NumInput(), c.Statement, "?")
}

func (c *mysqlSession) exec(ctx context.Context, statement string) error {
	_, err := c.conn.ExecContext(ctx, statement, nil)
	return err
}

func (c *mysqlSession) run(ctx context.Context, keep Keep) (int64, error) {
	params := make([]driver.NamedValue, len(c.Params))
	for i, param := range c.Params {
		params[i] = driver.NamedValue{Ordinal: i + 1, Value: native(param)}
	}
	rows, err := c.stmt.(driver.StmtQueryContext).QueryContext(ctx, params)
	if err != nil {
		return 0, err
	}
	columns := rows.Columns()
	types, values, row := make([]string, len(columns)), make([]driver.Value, len(columns)), make([]table.Cell, len(columns))
	for i := range types {
		types[i] = rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
	}
	var affected int64
	err = keep(columns, func() ([]table.Cell, error) {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil, rows.Close()
		} else if err != nil {
			return nil, err
		}
		size := 0
		for i, value := range values {
			row[i] = mysqlCell(value, types[i])
			if size += len(row[i].Text); size > table.MaxRowBytes {
				return nil, errLargeRow
			}
		}
		affected++
		return row, nil
	})
	if err != nil || !c.Write {
		return 0, err
	}
	if len(columns) == 0 {
		if affected, err = c.rowCount(ctx); err != nil {
			return 0, err
		}
	}
	return affected, c.exec(ctx, "COMMIT")
}

func (c *mysqlSession) rowCount(ctx context.Context) (int64, error) {
	rows, err := c.conn.QueryContext(ctx, "SELECT ROW_COUNT()", nil)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	value := make([]driver.Value, 1)
	err = rows.Next(value)
	count, _ := value[0].(int64)
	return max(count, 0), err
}

func mysqlCell(value driver.Value, kind string) table.Cell {
	switch value := value.(type) {
	case nil:
		return table.Cell{}
	case float32:
		return number(strconv.FormatFloat(float64(value), 'g', -1, 32))
	case float64:
		return table.FromFloat(value)
	case []byte:
		switch {
		case kind == "DECIMAL" || strings.HasSuffix(kind, "INT"):
			return number(string(value))
		case kind == "JSON" && json.Valid(value):
			return table.FromValue(strings.TrimSpace(string(value)))
		case kind == "BIT" || strings.HasSuffix(kind, "BINARY") && slices.Contains(value, 0):
			return binary(value)
		}
		return characters(string(value)) // the servers call much text a BLOB
	}
	return number(fmt.Sprint(value))
}

func (c *mysqlSession) lost(err error) bool {
	const killed, shutdown = 1927, 1053
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && (server.Number == killed || server.Number == shutdown) ||
		errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)
}

// close rolls back what is not committed.
func (c *mysqlSession) close() { _ = c.conn.Close() }
