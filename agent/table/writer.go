package table

import (
	"fmt"
	"io"
)

// Writer writes a stored table. No write to the underlying writer ends inside a row.
type Writer struct {
	out           io.Writer
	pending       []byte
	rows, written int
}

// NewWriter starts a table. The names of its columns are made [Distinct].
func NewWriter(out io.Writer, columns []string) (*Writer, error) {
	if len(columns) > MaxColumns {
		return nil, fmt.Errorf("the table has %d columns, and the limit is %d; select fewer", len(columns), MaxColumns)
	}
	header := make([]Cell, len(columns))
	for i, name := range Distinct(columns) {
		header[i] = Cell{Text, name}
	}
	w := &Writer{out: out, rows: -1}
	return w, w.Write(header)
}

// Write adds a row, which has one cell for each column.
func (w *Writer) Write(row []Cell) error {
	before := len(w.pending)
	w.pending = appendRow(w.pending, row)
	switch w.rows++; {
	case w.rows > MaxRows:
		return fmt.Errorf("the table has more than the limit of %d rows; filter, aggregate or split it first", MaxRows)
	case len(w.pending)-before > MaxRowBytes:
		return fmt.Errorf("row %d is larger than the limit of %d MiB; leave out its largest column", w.rows, MaxRowBytes>>20)
	case w.written+len(w.pending) > MaxBytes:
		return fmt.Errorf("the table is larger than the limit of %d MiB; use fewer rows or columns", MaxBytes>>20)
	case len(w.pending) >= 64<<10:
		return w.Flush()
	}
	return nil
}

// Rows counts the rows so far.
func (w *Writer) Rows() int { return w.rows }

// Flush must follow the last row.
func (w *Writer) Flush() error {
	_, err := w.out.Write(w.pending)
	w.written += len(w.pending)
	w.pending = w.pending[:0]
	return err
}

func appendRow(out []byte, row []Cell) []byte {
	out = append(out, '[')
	for i, cell := range row {
		if i > 0 {
			out = append(out, ',')
		}
		out = cell.AppendJSON(out)
	}
	return append(out, "]\n"...)
}
