package data

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/semaphore"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/data/database"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// maxConnections is how many statements run on one database at once.
const maxConnections = 8

// Database is one configured database.
type Database struct {
	Name     string
	URL      string // sqlite:ABSOLUTE_PATH, postgres://… or mysql://…
	Writable bool
	Timeout  time.Duration // zero for the default
}

// Databases offers sql_query and sql_execute on the configured databases.
type Databases struct{ list []*source }

type source struct {
	name     string
	writable bool
	timeout  time.Duration
	address  database.Address
	slots    *semaphore.Weighted
}

// NewDatabases checks the list, with no I/O. A SQLite file may not lie under a hidden path.
func NewDatabases(list []Database, hidden []string) (*Databases, error) {
	d := new(Databases)
	for _, db := range list {
		address, err := database.Parse(db.URL, hidden)
		if err != nil {
			return nil, fmt.Errorf("database %s: %w", db.Name, err)
		}
		d.list = append(d.list, &source{db.Name, db.Writable, db.Timeout, address, semaphore.NewWeighted(maxConnections)})
	}
	slices.SortFunc(d.list, func(a, b *source) int { return cmp.Compare(a.name, b.name) })
	return d, nil
}

// Close has nothing to release, since a connection lasts only as long as its call.
func (*Databases) Close() error { return nil }

// sqlTools holds the definitions, which are the same whatever is reachable.
var sqlTools = sync.OnceValues(func() (query, execute *tool.Tool) {
	schema := object(`"database":{"type":"string"},"query":{"type":"string"},"params":{"type":"array","items":{}}`, "database", "query")
	code := []string{"query"}
	query = define(tool.Spec{
		Name: "sql_query", Description: "Run one read-only SQL statement, giving a table. Put values in params.",
		Effect: record.EffectRead, Schema: schema, Code: code, Outputs: tableFields(),
	}, nil)
	execute = define(tool.Spec{
		Name: "sql_execute", Description: "Run one SQL statement that changes a database.",
		Effect: record.EffectDestructive, Schema: schema, Code: code, Outputs: tableFields("affected"),
	}, nil)
	return query, execute
})

// Tools returns sql_query if any database is reachable, and sql_execute if one of those is writable.
func (d *Databases) Tools(reachable func(name string) bool) []*tool.Tool {
	var offered sources
	for _, s := range d.list {
		if reachable(s.name) {
			offered = append(offered, s)
		}
	}
	if len(offered) == 0 {
		return nil
	}
	query, execute := sqlTools()
	tools := []*tool.Tool{offered.bind(*query, false, typed(offered.query))}
	if slices.ContainsFunc(offered, func(s *source) bool { return s.writable }) {
		tools = append(tools, offered.bind(*execute, true, typed(offered.execute)))
	}
	return tools
}

// sources is the databases that one person can reach in one channel.
type sources []*source

func (list sources) bind(t tool.Tool, write bool, run runner) *tool.Tool {
	var names []string
	for _, s := range list {
		if s.writable || !write {
			names = append(names, s.name+" ("+s.address.Dialect+")")
		}
	}
	t.Hint, t.Run = "Databases (dialect, placeholder): "+strings.Join(names, ", "), run
	t.Assess = func(call tool.Call) tool.Access {
		s, err := list.find(gjson.GetBytes(call.Args, "database").Str)
		if err != nil {
			return tool.Access{}
		}
		return tool.Access{Target: s.address.String()}
	}
	return &t
}

func (list sources) find(name string) (*source, error) {
	var names []string
	for _, s := range list {
		if s.name == name {
			return s, nil
		}
		names = append(names, s.name)
	}
	return nil, fmt.Errorf("there is no database %s here%s", document.Quote(name), document.Alternatives(name, "the databases", names))
}

type sqlArgs struct {
	Database string            `json:"database"`
	Query    string            `json:"query"`
	Params   []json.RawMessage `json:"params"`
}

type executeOutput struct {
	tableOutput
	Affected int64 `json:"affected"`
}

func (list sources) query(ctx context.Context, call tool.Call, args sqlArgs) (tableOutput, error) {
	out, err := list.run(ctx, call, args, false)
	return out.tableOutput, err
}

func (list sources) execute(ctx context.Context, call tool.Call, args sqlArgs) (executeOutput, error) {
	out, err := list.run(ctx, call, args, true)
	if len(out.Columns) == 0 {
		out.Text = ""
	}
	out.Text = strings.TrimSpace(fmt.Sprintf("Done; %s affected.\n%s", plural(int(out.Affected), "row"), out.Text))
	return out, err
}

func (list sources) run(ctx context.Context, call tool.Call, args sqlArgs, write bool) (out executeOutput, err error) {
	s, err := list.find(args.Database)
	if err != nil {
		return out, err
	}
	if write && !s.writable {
		return out, fmt.Errorf("database %s is read-only; an admin can set writable: true for it in the config", s.name)
	}
	statement := database.Statement{SQL: args.Query, Write: write}
	for _, param := range args.Params {
		statement.Params = append(statement.Params, table.FromValue(string(param)))
	}
	limit := cmp.Or(call.Timeout, s.timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	if err = s.slots.Acquire(ctx, 1); err == nil {
		defer s.slots.Release(1)
		out.Affected, err = s.address.Run(ctx, statement, func(columns []string, next func() ([]table.Cell, error)) (err error) {
			out.tableOutput, err = putRows(call.Artifacts, columns, next)
			return err
		})
	}
	switch {
	case err == nil:
		return out, nil
	case !errors.Is(ctx.Err(), context.DeadlineExceeded):
	case write && errors.Is(err, tool.ErrCutOff):
		err = fmt.Errorf("%w after the limit of %s; check whether the change was made before running it again", tool.ErrCutOff, limit)
	default: // a slow read would be as slow again, so it is not reported as cut off
		err = tooSlow(limit)
	}
	return out, fmt.Errorf("database %s: %w", s.name, err)
}
