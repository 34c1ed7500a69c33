package table

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"strings"
	"unicode/utf8"
)

// Preview returns the first limit rows as text, with "" for a missing value, and counts all the rows.
func Preview(r io.Reader, limit int) (columns []string, rows [][]string, total int, err error) {
	t, err := NewReader(r)
	if err != nil {
		return nil, nil, 0, err
	}
	for ; total < limit && t.Next(); total++ {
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

// WriteCSV writes a stored table for a spreadsheet. Text that would act as a formula gets a leading apostrophe.
func WriteCSV(w io.Writer, r io.Reader) error {
	t, err := NewReader(r)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(w)
	out := csv.NewWriter(buffer) // shares the buffer
	record := make([]string, len(t.Columns))
	for i, name := range t.Columns {
		record[i] = inert(name)
	}
	for err = out.Write(record); err == nil && t.Next(); {
		for i, cell := range t.Row() {
			if record[i] = cell.Text; cell.Kind == Text {
				record[i] = inert(cell.Text)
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

func inert(text string) string {
	if first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, " ")); strings.ContainsRune("=+-@\t\r\n＝＋－＠", first) {
		return "'" + text
	}
	return text
}
