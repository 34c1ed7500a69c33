package database

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/table"
)

// postgresSession sends and receives values as text, which keeps every digit.
type postgresSession struct {
	conn   *pgconn.PgConn
	params [][]byte
	fields []pgconn.FieldDescription
	commit bool
}

func preparePostgres(ctx context.Context, a Address, s Statement) (session, error) {
	config, err := pgconn.ParseConfig(a.server.String())
	if err != nil { // which quotes the URL
		return nil, cannotConnect(errors.New("an option is not valid, or names a file that cannot be read"))
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["DateStyle"] = "ISO"
	config.MaxProtocolMessageBodyLen = table.MaxRowBytes
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, cannotConnect(err)
	}
	c := &postgresSession{conn: conn}
	if err := c.prepare(ctx, s); err != nil {
		c.close()
		return nil, advise(err)
	}
	return c, nil
}

func (c *postgresSession) prepare(ctx context.Context, s Statement) error {
	if !s.Write {
		// LOCAL, so that a pooler between us and the server passes nothing on.
		setup := "BEGIN READ ONLY; SET LOCAL statement_timeout = " + strconv.FormatInt(serverLimit(ctx).Milliseconds(), 10)
		// A read-only transaction still lets a superuser write files and end sessions.
		if c.conn.ParameterStatus("is_superuser") == "on" {
			setup += "; SELECT set_config('search_path', array_to_string(array(SELECT quote_ident(unnest(current_schemas(false)))), ','), true)" +
				"; SET LOCAL row_security = off; SET LOCAL ROLE pg_read_all_data"
		}
		if err := c.conn.Exec(ctx, setup).Close(); err != nil {
			return fmt.Errorf("cannot start a read-only transaction; connect as a role that may only SELECT: %w", err)
		}
	}
	described, err := c.conn.Prepare(ctx, "", s.SQL, nil) // the extended protocol takes one statement
	if err != nil {
		return err
	}
	if c.fields = described.Fields; !s.Write && len(c.fields) == 0 { // as of COPY, DO and SET
		return errNotQuery
	}
	if err := checkCount(len(described.ParamOIDs), s, "$1, $2"); err != nil {
		return err
	}
	for i, param := range s.Params {
		c.params = append(c.params, postgresParam(param, described.ParamOIDs[i]))
	}
	// A write that returns rows waits for them to be kept. Any other commits by
	// itself, as VACUUM and CREATE INDEX CONCURRENTLY must.
	if c.commit = s.Write && len(c.fields) > 0; c.commit {
		if err := c.conn.Exec(ctx, "BEGIN").Close(); err != nil {
			return err
		}
		_, err = c.conn.Prepare(ctx, "", s.SQL, nil) // BEGIN has dropped it
	}
	return err
}

// postgresParam spells a list as an array, for = ANY($1), unless the statement wants JSON or text.
func postgresParam(param table.Cell, oid uint32) []byte {
	switch {
	case param.Kind == table.Null:
		return nil
	case param.Kind != table.Nested || param.Text[0] != '[',
		oid == pgtype.JSONOID, oid == pgtype.JSONBOID, oid == pgtype.TextOID, oid == pgtype.VarcharOID:
		return []byte(param.Text)
	}
	var items []string
	for _, value := range gjson.Parse(param.Text).Array() {
		if item := table.FromValue(value.Raw); item.Kind == table.Null {
			items = append(items, "NULL")
		} else {
			items = append(items, `"`+strings.ReplaceAll(strings.ReplaceAll(item.Text, `\`, `\\`), `"`, `\"`)+`"`)
		}
	}
	return []byte("{" + strings.Join(items, ",") + "}")
}

func (c *postgresSession) run(ctx context.Context, keep Keep) (int64, error) {
	columns := make([]string, len(c.fields))
	for i, field := range c.fields {
		columns[i] = field.Name
	}
	result := c.conn.ExecPrepared(ctx, "", c.params, nil, nil)
	row := make([]table.Cell, len(columns))
	var tag pgconn.CommandTag
	err := keep(columns, func() (_ []table.Cell, err error) {
		if !result.NextRow() {
			tag, err = result.Close()
			return nil, err
		}
		for i, value := range result.Values() {
			row[i] = postgresCell(value, c.fields[i].DataTypeOID)
		}
		return row, nil
	})
	if err == nil && c.commit {
		err = c.conn.Exec(ctx, "COMMIT").Close()
	}
	return tag.RowsAffected(), advise(err)
}

func postgresCell(value []byte, oid uint32) table.Cell {
	if value == nil {
		return table.Cell{}
	}
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return number(string(value))
	case pgtype.BoolOID:
		return table.Cell{Kind: table.Bool, Text: strconv.FormatBool(string(value) == "t")}
	case pgtype.JSONOID, pgtype.JSONBOID:
		if json.Valid(value) {
			return table.FromValue(strings.TrimSpace(string(value)))
		}
	}
	return characters(string(value))
}

// advise adds what the server said besides its message.
func advise(err error) error {
	if _, large := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); large {
		return errLargeRow
	}
	server, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case server.Routine == "exec_parse_message" && server.Code == "42601":
		return errSeveral
	case server.Detail+server.Hint == "":
		return err
	}
	return fmt.Errorf("%w. %s", err, strings.TrimSpace(server.Detail+" "+server.Hint))
}

func (c *postgresSession) lost(error) bool { return c.conn.IsClosed() }

// close rolls back what is not committed.
func (c *postgresSession) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.conn.Close(ctx)
}
