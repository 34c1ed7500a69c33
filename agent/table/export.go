package table

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"strings"

	"github.com/reprise/reprise/internal/lazy"
)

// previewBytes ends a preview of very large rows early.
const previewBytes = 4 << 20

// Preview returns up to limit rows as text, with "" for a missing value, and counts all the rows.
func Preview(r io.Reader, limit int) (columns []string, rows [][]string, total int, err error) {
	t, err := NewReader(r)
	if err != nil {
		return nil, nil, 0, err
	}
	for size := 0; total < limit && size < previewBytes && t.Next(); total++ {
		size += len(t.lines.Bytes())
		row := make([]string, len(t.Columns))
		for i, cell := range t.Row() {
			row[i] = cell.Text
		}
		rows = append(rows, row)
	}
	for t.Err() == nil && t.lines.Scan() {
		total++
	}
	return t.Columns, rows, total, t.Err()
}

// WriteJSON writes a stored table as a list of row objects, with keys in column order.
func WriteJSON(w io.Writer, r io.Reader) error {
	t, err := NewReader(r)
	if err != nil {
		return err
	}
	keys := make([][]byte, len(t.Columns))
	for i, name := range t.Columns {
		keys[i] = append(Cell{Text, name}.AppendJSON(nil), ':')
	}
	out := bufio.NewWriter(w)
	_ = out.WriteByte('[') // Flush reports what failed
	for comma := ""; t.Next(); comma = "," {
		object := append(append(out.AvailableBuffer(), comma...), '{')
		for i, cell := range t.Row() {
			if i > 0 {
				object = append(object, ',')
			}
			object = cell.AppendJSON(append(object, keys[i]...))
		}
		if _, err := out.Write(append(object, '}')); err != nil {
			return err
		}
	}
	if t.Err() != nil {
		return t.Err()
	}
	_ = out.WriteByte(']')
	return out.Flush()
}

// WriteCSV writes a stored table for a spreadsheet. All but its numbers are made [Inert].
func WriteCSV(w io.Writer, r io.Reader) error {
	t, err := NewReader(r)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(w)
	out := csv.NewWriter(buffer) // shares the buffer
	record := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		record[i] = Inert(name)
	}
	for err = out.Write(record); err == nil && t.Next(); {
		for i, cell := range t.Row() {
			if record[i] = cell.Text; cell.Kind != Number {
				record[i] = Inert(cell.Text)
			}
		}
		if len(record) == 1 && record[0] == "" { // readers skip an empty line
			_, err = buffer.WriteString("\"\"\n")
		} else {
			err = out.Write(record)
		}
	}
	return cmp.Or(err, t.Err(), buffer.Flush())
}

// formula matches where a spreadsheet could see one start. Set to another
// separator than the comma, it starts cells after semicolons, tabs and line ends too.
var formula = lazy.Regexp(`(^|[;\t\r\n])([\pZ\pC"]*)([=+\-@＝＋－＠])`)

// Inert puts an apostrophe before whatever a spreadsheet could take for a formula.
func Inert(cell string) string {
	// Most cells are ids and words, and need no search.
	if cell == "" || cell[0] >= '0' && cell[0] <= '~' && cell[0] != '=' && cell[0] != '@' && !strings.ContainsAny(cell, ";\t\r\n") {
		return cell
	}
	return formula().ReplaceAllString(cell, "$1$2'$3")
}
