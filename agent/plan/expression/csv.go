package expression

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
)

// toCSV writes row objects as a table's download is written. A second argument
// picks the columns, and so gives a header even to no rows.
func (s *Scope) toCSV(args []value) value {
	rows := s.items(s.weigh(args[0]))
	columns := s.columns(rows, args[1:])
	if len(columns) == 0 {
		return document.Text("")
	}
	var stored bytes.Buffer
	w, err := table.NewWriter(&stored, columns)
	cells, byName := make([]table.Cell, len(columns)), map[string]value{}
	for i := 0; i < len(rows) && err == nil; i++ {
		clear(byName)
		for _, f := range rows[i].Fields {
			byName[f.Key] = f.Value
		}
		for j, name := range columns {
			if cells[j] = (table.Cell{}); byName[name] != nil {
				cells[j] = table.FromValue(string(byName[name].JSON()))
			}
			s.spend(1 + len(cells[j].Text)/bytesPerWork)
		}
		err = w.Write(cells)
	}
	var text strings.Builder
	if err == nil {
		err = cmp.Or(w.Flush(), table.WriteCSV(&text, &stored))
	}
	if err != nil {
		fail("toCSV: %v", err)
	}
	return document.Text(text.String())
}

// columns lists the keys of rows in the order of first use, or those of them that are picked.
func (s *Scope) columns(rows, picked []value) (names []string) {
	var all []string
	known := map[string]bool{}
	for _, row := range rows {
		for _, f := range want(row, document.Object).Fields {
			if !known[f.Key] {
				known[f.Key], all = true, append(all, f.Key)
			}
		}
	}
	if len(picked) == 0 {
		return all
	}
	for _, name := range s.items(picked[0]) {
		if !known[s.text(name)] && len(rows) > 0 {
			fail("no row has the column %s%s", document.Quote(name.Text), document.Alternatives(name.Text, "the columns", all))
		}
		names = append(names, name.Text)
	}
	return names
}
