package table

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// Reader reads a stored table, in the manner of [bufio.Scanner].
type Reader struct {
	Columns []string

	lines *bufio.Scanner
	line  int
	row   []Cell
	err   error
}

// NewReader reads the names of the columns.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{lines: bufio.NewScanner(in), line: 1, Columns: []string{}}
	r.lines.Buffer(make([]byte, 64<<10), 2*MaxRowBytes) // masking a secret can lengthen a row
	if !r.lines.Scan() || json.Unmarshal(r.lines.Bytes(), &r.Columns) != nil {
		return nil, cmp.Or(r.lines.Err(), r.damaged())
	}
	return r, nil
}

// Next moves to the next row. It returns false at the end, or after an error.
func (r *Reader) Next() bool {
	if r.err != nil || !r.lines.Scan() {
		return false
	}
	r.line++
	var ok bool
	if r.row, ok = splitRow(r.row[:0], r.lines.Text()); !ok || len(r.row) != len(r.Columns) {
		r.err = r.damaged()
	}
	return r.err == nil
}

// Row is the present row. The next call of Next overwrites it.
func (r *Reader) Row() []Cell { return r.row }

// Err says why Next returned false; nil at the end of the table.
func (r *Reader) Err() error { return cmp.Or(r.err, r.lines.Err()) }

func (r *Reader) damaged() error {
	return fmt.Errorf("line %d of the stored table is damaged; run the call that made it again", r.line)
}

// splitRow reads a line that appendRow wrote, several times faster than a JSON decoder would.
func splitRow(row []Cell, line string) ([]Cell, bool) {
	if len(line) < 2 || line[0] != '[' || line[len(line)-1] != ']' {
		return row, false
	}
	for rest := line[1 : len(line)-1]; rest != ""; {
		n := valueLength(rest)
		if n == 0 {
			return row, false
		}
		row = append(row, FromValue(rest[:n]))
		if rest = rest[n:]; rest != "" {
			if rest[0] != ',' {
				return row, false
			}
			rest = strings.TrimLeft(rest[1:], " ")
		}
	}
	return row, true
}

// valueLength measures the JSON value that text starts with; 0 if there is none.
func valueLength(text string) int {
	if text[0] == '"' {
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return i + 1
			}
		}
		return 0
	}
	if n := numberLength(text); n > 0 {
		return n
	}
	for _, word := range [...]string{"null", "true", "false"} {
		if strings.HasPrefix(text, word) {
			return len(word)
		}
	}
	var nested json.RawMessage
	if text[0] != '[' && text[0] != '{' || json.NewDecoder(strings.NewReader(text)).Decode(&nested) != nil {
		return 0
	}
	return len(nested)
}
