// Package database runs one SQL statement on an operator's SQLite, Postgres or MySQL database.
//
// Each statement gets a connection of its own, so that no setting, lock or
// temporary table outlives it.
package database

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/lazy"
)

// Statement is SQL and the values of its placeholders.
type Statement struct {
	SQL    string
	Params []table.Cell
	Write  bool // if false, the database refuses any change
}

// Keep stores the rows of a statement. Next returns nil after the last. A change
// is committed only once Keep has succeeded.
type Keep func(columns []string, next func() ([]table.Cell, error)) error

// session is a connection that has accepted a statement and not yet run it.
type session interface {
	// run returns the number of rows that a write affected.
	run(context.Context, Keep) (int64, error)
	// lost reports whether err leaves it unknown how the statement ended.
	lost(err error) bool
	close()
}

var (
	errNotQuery = errors.New("sql_query runs only a statement that reads and returns rows; use sql_execute for a change")
	errSeveral  = errors.New("the query holds more than one statement; send each in a call of its own")

	errLargeRow = fmt.Errorf("a row or a value is larger than the limit of %d MiB; leave out or shorten its largest column", table.MaxRowBytes>>20)
	// blank matches SQL that holds no statement.
	blank = lazy.Regexp(`^(?:[\s;]|--[^\n]*(?:\n|$)|/\*(?:[^*]|\*+[^*/])*\*+/)*$`)
)

// Run runs s. The error wraps [tool.ErrCutOff] if s was started and its end was not seen.
func (a Address) Run(ctx context.Context, s Statement, keep Keep) (affected int64, err error) {
	switch {
	case blank().MatchString(s.SQL):
		return 0, errors.New("the query is empty; give one SQL statement")
	case strings.ContainsRune(s.SQL, 0):
		return 0, errors.New("the query holds a NUL character; remove it")
	}
	conn, err := a.prepare(ctx, a, s)
	if err != nil {
		return 0, err
	}
	defer conn.close()
	if affected, err = conn.run(ctx, keep); err != nil && (ctx.Err() != nil || conn.lost(err)) {
		err = fmt.Errorf("%w: %w", tool.ErrCutOff, err)
	}
	return affected, err
}

// serverLimit is when a server should give up by itself, in case it does not notice that we have.
// It is zero, which means never, if ctx has no deadline.
func serverLimit(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0
	}
	return min(max(time.Until(deadline), 0)+time.Second, math.MaxInt32*time.Millisecond)
}

func cannotConnect(err error) error {
	return fmt.Errorf("cannot connect; check the database's url in the config: %w", err)
}

func checkCount(placeholders int, s Statement, form string) error {
	if placeholders == len(s.Params) {
		return nil
	}
	return fmt.Errorf("the query has %d placeholders and params has %d values; write placeholders as %s, without quotes", placeholders, len(s.Params), form)
}

// native is a parameter as a Go value. A number that would lose a digit goes as text.
func native(param table.Cell) any {
	switch param.Kind {
	case table.Null:
		return nil
	case table.Bool:
		return param.Text == "true"
	case table.Number:
		if whole, err := strconv.ParseInt(param.Text, 10, 64); err == nil {
			return whole
		}
		if exact, _, err := apd.NewFromString(param.Text); err == nil {
			if near, fits := table.Float(exact); fits {
				return near
			}
		}
	default:
	}
	return param.Text
}

// number is a cell for the text of a numeric column, where NaN and Infinity are text.
func number(text string) table.Cell {
	if table.IsNumber(text) {
		return table.Cell{Kind: table.Number, Text: text}
	}
	return table.Cell{Kind: table.Text, Text: text}
}

// characters is a cell for what should be text, but may not be.
func characters(text string) table.Cell {
	if !utf8.ValidString(text) {
		return binary([]byte(text))
	}
	return table.Cell{Kind: table.Text, Text: text}
}

// binary spells bytes as Postgres does.
func binary(data []byte) table.Cell {
	return table.Cell{Kind: table.Text, Text: `\x` + hex.EncodeToString(data)}
}
