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

// CheckSize refuses a table with too many columns or rows. It lets a reader of files stop before it writes any.
func CheckSize(columns, rows int) error {
	switch {
	case columns > MaxColumns:
		return fmt.Errorf("the table has %d columns, and the limit is %d; select fewer", columns, MaxColumns)
	case rows > MaxRows:
		return fmt.Errorf("the table has more than the limit of %d rows; filter, aggregate or split it first", MaxRows)
	}
	return nil
}

func errLargeRow(number int) error {
	return fmt.Errorf("row %d is larger than the limit of %d MiB; leave out its largest column", number, MaxRowBytes>>20)
}

// NewWriter starts a table. The names of its columns are made [Distinct].
func NewWriter(out io.Writer, columns []string) (*Writer, error) {
	if err := CheckSize(len(columns), 0); err != nil {
		return nil, err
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
	w.rows++
	if err := CheckSize(len(row), w.rows); err != nil {
		return err
	}
	// Cells may share one long text, so they are measured before they are copied.
	before, size := len(w.pending), 0
	for _, cell := range row {
		size += len(cell.Text)
	}
	if size <= MaxRowBytes {
		w.pending = appendRow(w.pending, row)
	}
	switch {
	case max(size, len(w.pending)-before) > MaxRowBytes:
		return errLargeRow(w.rows)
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
