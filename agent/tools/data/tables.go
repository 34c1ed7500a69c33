package data

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tool"
)

// Limits on the text that a model is shown of a table.
const (
	previewRows  = 50
	previewBytes = 4 << 10
	previewNotes = 8
)

const tableSchema = `"table":{"type":["string","array"],"items":{"type":"object"},"description":"A table:… reference, or row objects"}`

type tableOutput struct {
	Table   artifact.Ref `json:"table"`
	Rows    int          `json:"rows"`
	Columns []string     `json:"columns"`
	Text    string       `json:"text"`
}

// tableFields lists the fields of an output that embeds tableOutput.
func tableFields(more ...string) []string {
	return append([]string{"table", "rows", "columns", "text"}, more...)
}

// withTable opens an argument that is a reference or a list of row objects.
func withTable(ctx context.Context, call tool.Call, argument json.RawMessage, use func(*table.Reader) error) error {
	var stored io.Reader
	var ref artifact.Ref
	if json.Unmarshal(argument, &ref) != nil {
		var inline bytes.Buffer
		if err := table.FromJSON(&inline, argument); err != nil {
			return err
		}
		stored = &inline
	} else {
		if ref.Kind() != artifact.Table {
			return fmt.Errorf("%.80q is not a table; pass a table:… reference that a tool returned, or a list of row objects", ref)
		}
		file, err := call.Artifacts.Open(ref)
		if err != nil {
			return err
		}
		defer file.Close()
		stored = file
	}
	rows, err := table.NewReader(cancellable{ctx, stored})
	if err != nil {
		return err
	}
	return use(rows)
}

// putTable stores what write produces. The preview is read back, so that secrets are masked before it is clipped.
func putTable(store artifact.Store, write func(io.Writer) error) (out tableOutput, err error) {
	if store.Scrub != nil {
		store.Scrub = table.Masking(store.Scrub)
	}
	if out.Table, err = store.Put(artifact.Table, write); err != nil {
		return out, err
	}
	file, err := store.Open(out.Table)
	if err != nil {
		return out, err
	}
	defer file.Close()
	var rows [][]string
	out.Columns, rows, out.Rows, err = table.Preview(file, previewRows)
	out.Text = preview(out, rows)
	return out, err
}

// putRows stores the rows that next returns, until it returns nil.
func putRows(store artifact.Store, columns []string, next func() ([]table.Cell, error)) (tableOutput, error) {
	return putTable(store, func(out io.Writer) error {
		w, err := table.NewWriter(out, columns)
		for err == nil {
			var row []table.Cell
			if row, err = next(); row == nil && err == nil {
				return w.Flush()
			} else if err == nil {
				err = w.Write(row)
			}
		}
		return err
	})
}

func preview(out tableOutput, rows [][]string) string {
	// A few cells, such as a table's definition, can each have more room.
	room := max(previewBytes/max(len(rows)*len(out.Columns), 1), 200)
	text := fmt.Sprintf("%s has %s.\n%s", out.Table, plural(out.Rows, "row"), clip(previewLine(out.Columns, 100), previewBytes/2))
	shown := 0
	for _, row := range rows {
		line := clip(previewLine(row, room), previewBytes)
		if shown > 0 && len(text)+len(line) > previewBytes {
			break
		}
		text += "\n" + line
		shown++
	}
	if shown < out.Rows {
		text += fmt.Sprintf("\n… and %s, not shown. To use them all, pass %s as a table argument.", plural(out.Rows-shown, "more row"), out.Table)
	}
	return strings.TrimSuffix(text, "\n")
}

func previewLine(cells []string, room int) string {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		if fields[i] = clip(cell, room); strings.ContainsAny(cell, "|\r\n") {
			fields[i] = fmt.Sprintf("%q", fields[i])
		}
	}
	return strings.Join(fields, "|")
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
