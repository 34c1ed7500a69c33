// Package stats summarises a column of a table.
package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
)

// MaxGroups is the most values that the column to group by may have.
const MaxGroups = 100_000

// maxKeys is the most bytes of those values together.
const maxKeys = 64 << 20

var measures = []string{"count", "missing", "mean", "sd", "min", "median", "max"}

// Summarise describes column: in one row, or if by is not empty in a row for each of its values, in order.
func Summarise(in *table.Reader, column, by string) (columns []string, rows [][]table.Cell, err error) {
	if len(in.Columns) == 0 && !in.Next() { // an empty list of rows names no columns
		in.Columns = []string{column, by}
	}
	groups, err := gather(in, column, by)
	if err != nil {
		return nil, nil, err
	}
	if by == "" {
		return measures, [][]table.Cell{groups[table.Cell{}].describe()}, nil
	}
	for _, key := range slices.SortedFunc(maps.Keys(groups), compare) {
		rows = append(rows, append([]table.Cell{key}, groups[key].describe()...))
	}
	if slices.Contains(measures, by) {
		by = "by_" + by
	}
	return append([]string{by}, measures...), rows, nil
}

func gather(in *table.Reader, column, by string) (map[table.Cell]*sample, error) {
	groups := map[table.Cell]*sample{}
	values, err := in.Column(column)
	keys := -1
	if by == "" {
		groups[table.Cell{}] = new(sample)
	} else if err == nil {
		keys, err = in.Column(by)
	}
	if err != nil {
		return nil, err
	}
	for size := 0; in.Next(); {
		var key table.Cell
		if keys >= 0 {
			key = in.Row()[keys]
		}
		group := groups[key]
		if group == nil {
			key = normal(key)
			if group = groups[key]; group == nil {
				if size += len(key.Text); len(groups) == MaxGroups || size > maxKeys {
					return nil, fmt.Errorf("column %q has more than the limit of %d different values, or %d MiB of them; group by another", by, MaxGroups, maxKeys>>20)
				}
				group = new(sample)
				groups[key] = group
			}
		}
		value, present, err := in.Float(values)
		if err == nil && present {
			err = group.add(value, in.Row()[values].Text)
		}
		if err != nil {
			return nil, err
		}
		if !present {
			group.missing++
		}
	}
	return groups, in.Err()
}

// normal gives one key to 12 and 12.0, and to the two ways to store an accent.
func normal(key table.Cell) table.Cell {
	if key.Kind == table.Number && !document.Oversized(key.Text) {
		if exact, _, err := apd.NewFromString(key.Text); err == nil {
			return spell(exact)
		}
	}
	return table.Cell{Kind: key.Kind, Text: strings.Clone(norm.NFC.String(key.Text))} // a cell pins its whole line
}

// compare puts numbers in order of size, text in byte order, and null last.
func compare(a, b table.Cell) int {
	if a.Kind == table.Number && b.Kind == table.Number {
		x, _ := strconv.ParseFloat(a.Text, 64)
		y, _ := strconv.ParseFloat(b.Text, 64)
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Or(cmp.Compare(a.Kind-1, b.Kind-1), strings.Compare(a.Text, b.Text)) // Null wraps around
}
