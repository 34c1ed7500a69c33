package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/reprise/reprise/internal/document"
)

// Column finds a column by name. Letter case, spaces and underscores count only
// if several would match, since databases and people spell one name differently.
func (r *Reader) Column(name string) (int, error) {
	if i := slices.Index(r.Columns, name); i >= 0 {
		return i, nil
	}
	var found []int
	for i, column := range r.Columns {
		if fold(column) == fold(name) {
			found = append(found, i)
		}
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("the table has no column %s%s", document.Quote(name), document.Alternatives(name, "its columns", r.Columns))
	}
	return found[0], nil
}

func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if c == '_' || unicode.IsSpace(c) {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFC.String(name))
}

// Missing reports whether the cell is null or empty text.
func (c Cell) Missing() bool { return c.Text == "" }

// Float reads a number, or text that spells one in decimal.
func (c Cell) Float() (float64, bool) {
	f, err := strconv.ParseFloat(c.Text, 64)
	ok := err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) && (c.Kind == Number || !strings.ContainsAny(c.Text, "xX_"))
	return f, ok && (f != 0 && len(c.Text) <= document.MaxDigits || !document.Oversized(c.Text))
}

// Float reads the number in a column of the present row. It fails if something else is there.
func (r *Reader) Float(column int) (f float64, present bool, err error) {
	cell := r.row[column]
	if cell.Missing() {
		return 0, false, nil
	}
	if f, present = cell.Float(); !present {
		err = fmt.Errorf("row %d of column %s is %s, which is not a number in range; correct or leave out that row, or choose another column",
			r.line-1, document.Quote(r.Columns[column]), document.Quote(cell.Text))
	}
	return f, present, err
}
