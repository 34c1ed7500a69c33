package sheet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

const (
	sampleRows  = 100     // rows that decide the separator and the header
	sampleBytes = 8 << 20 // ends a sample of very large rows early
	maxFields   = 16_384  // in a line, empty ones included; a spreadsheet has no more
)

// errStop ends a pass early.
var errStop = errors.New("stop")

// visitor is given each row and its number. It may change the cells, but not keep them.
type visitor func(line int, cells []table.Cell) error

// grid finds the table in rows of cells, and types its columns.
type grid struct {
	*reading
	each      func(visitor) error
	unit      string // what a person calls the thing that is numbered
	separator byte   // 0 for a workbook, whose cells have types
	skip      int    // the last line before the data
	totals    int    // the line of a row of totals

	columns []column
}

func (g *grid) write(out io.Writer) error {
	if err := g.findHeader(); err != nil {
		return err
	}
	if err := g.survey(); err != nil {
		return err
	}
	var names []string
	var used []int
	for i, c := range g.columns {
		if c.name != "" || c.filled > 0 { // not a margin or a spacer
			names, used = append(names, c.name), append(used, i)
		}
	}
	w, err := table.NewWriter(out, names)
	if err != nil {
		return err
	}
	row := make([]table.Cell, len(names))
	err = g.eachData(func(_ int, cells []table.Cell) error {
		for i, place := range used {
			if row[i] = (table.Cell{}); place < len(cells) {
				row[i] = g.columns[place].convert(cells[place])
			}
		}
		return w.Write(row)
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

func (g *grid) eachData(visit visitor) error {
	return g.each(func(line int, cells []table.Cell) error {
		if err := g.ctx.Err(); err != nil {
			return err
		}
		if line <= g.skip || line == g.totals || !slices.ContainsFunc(cells, isFilled) {
			return nil
		}
		return visit(line, cells)
	})
}

func isFilled(cell table.Cell) bool { return !cell.Missing() }

func count(cells []table.Cell, is func(table.Cell) bool) (n int) {
	for _, cell := range cells {
		if is(cell) {
			n++
		}
	}
	return n
}

func filled(cells []table.Cell) int { return count(cells, isFilled) }

func numbers(cells []table.Cell) int {
	return count(cells, func(cell table.Cell) bool { return point.read(cell.Text) != "" || comma.read(cell.Text) != "" })
}

type sampled struct {
	line            int
	cells           []table.Cell
	filled, numbers int
}

func (g *grid) findHeader() error {
	var rows []sampled
	size := 0
	err := g.eachData(func(line int, cells []table.Cell) error {
		for _, cell := range cells {
			size += len(cell.Text)
		}
		if rows = append(rows, sampled{line, slices.Clone(cells), filled(cells), numbers(cells)}); len(rows) == sampleRows || size > sampleBytes {
			return errStop
		}
		return nil
	})
	if err != nil && !errors.Is(err, errStop) {
		return err
	}
	if len(rows) == 0 {
		return errEmpty
	}
	at := headerIndex(rows)
	header := rows[at]
	if at > 0 {
		g.note("The column names are on %s %d, and what is above it is left out.", g.unit, header.line)
	}
	if header.numbers == len(header.cells) {
		return fmt.Errorf("%s %d holds only numbers, where the column names should be; add a %[1]s of names above it", g.unit, header.line)
	} else if header.numbers > 0 {
		g.note("Some column names are numbers; if %s %d is data, add a %[1]s of names above it.", g.unit, header.line)
	}
	if err := table.CheckSize(header.filled, 0); err != nil {
		return err
	}
	g.skip = header.line
	for _, cell := range header.cells {
		g.columns = append(g.columns, column{name: strings.TrimSpace(cell.Text)})
	}
	if below := rows[at+1:]; len(below) > 1 && isUnits(below[0].cells, below[1:]) {
		g.skip = below[0].line
		g.note("The units on %s %d are left out.", g.unit, g.skip)
	}
	return nil
}

// isUnits reports whether a row has only dashes, and words over columns of numbers.
func isUnits(cells []table.Cell, below []sampled) bool {
	for i, cell := range cells {
		if strings.Trim(cell.Text, "-") == "" {
			continue
		}
		if cell.Kind != table.Text || !unitName().MatchString(cell.Text) || slices.Contains(absent, cell.Text) {
			return false
		}
		var under []table.Cell
		for _, row := range below {
			if i < len(row.cells) {
				under = append(under, row.cells[i])
			}
		}
		if numbers(under) == 0 || numbers(under) < filled(under) {
			return false
		}
	}
	return true
}

var unitName = lazy.Regexp(`^[\[(]?[\pL%°$€£][^\d]{0,12}\d?[\])]?$`)

// headerIndex looks past titles, export details and the names of groups of columns.
// The header is fuller than all of those, and something more must set it apart from a row of data.
func headerIndex(rows []sampled) (header int) {
	above, dataAbove := rows[0].filled, false
	rows = append(slices.Clip(rows), sampled{})
	for i := 1; i < min(len(rows)-1, 30); i++ {
		row, next := rows[i], rows[i+1]
		words, apart := row.numbers == 0, row.line > rows[i-1].line+1
		firstOverNumbers := words && next.numbers > 0 && !dataAbove
		var begins bool
		switch sparse := 2*above <= row.filled; {
		case row.filled <= above: // with one column, a title is as full as the header
			begins = above == 1 && firstOverNumbers && (apart || strings.HasPrefix(rows[i-1].cells[0].Text, "# "))
		case apart:
			wider := len(row.cells) > len(rows[header].cells) && len(next.cells) == len(row.cells)
			begins = sparse || words && (wider || !dataAbove)
		default:
			begins = firstOverNumbers || words && sparse && row.filled > 2
		}
		if begins {
			header = i
		}
		above, dataAbove = max(above, row.filled), dataAbove || row.numbers > 0
	}
	return header
}

var totalsLabel = lazy.Regexp(`(?i)^(grand )?(totals?|totale|totaal|sum|summe|gesamt|合計|合计|итого):?$`)

// survey reads every row to settle what each column holds.
func (g *grid) survey() error {
	var last []table.Cell
	var lastLine, short, rows int
	named := len(g.columns)
	err := g.eachData(func(line int, cells []table.Cell) error {
		if err := table.CheckSize(0, rows); err != nil { // without this one, which may be totals
			return err
		}
		rows++
		if len(cells) > named && filled(cells[named:]) > 0 {
			if g.separator != 0 {
				return fmt.Errorf("line %d has %d values, but line %d names %d columns; quote any value that holds %q, or name every column",
					line, len(cells), g.skip, named, g.separator)
			}
			g.columns = append(g.columns, make([]column, max(len(cells)-len(g.columns), 0))...)
		}
		if len(cells) < named && g.separator != 0 && short == 0 && g.columns[len(cells)].name != "" {
			short = line
			g.note("Line %d is the first with fewer values than there are columns; the rest count as missing.", line)
		}
		g.observe(lastLine, last) // one behind, since the last row may be totals
		last, lastLine = append(last[:0], cells[:min(len(cells), len(g.columns))]...), line
		return nil
	})
	if err != nil {
		return err
	}
	if first := slices.IndexFunc(last, isFilled); first >= 0 && totalsLabel().MatchString(last[first].Text) {
		if err := g.checkTotals(lastLine, last); err != nil {
			return err
		}
	}
	if g.totals == 0 {
		g.observe(lastLine, last)
	}
	g.notes = append(g.notes, settle(g.columns, g.separator, g.unit)...)
	return nil
}

func (g *grid) observe(line int, cells []table.Cell) {
	for i, cell := range cells {
		g.columns[i].observe(line, cell, g.separator == 0)
	}
}

// checkTotals leaves out a last row that is called a total, if it is one.
func (g *grid) checkTotals(line int, cells []table.Cell) error {
	settle(g.columns, g.separator, g.unit)
	sums, rows := make([]float64, len(cells)), 0
	g.totals = line
	err := g.eachData(func(_ int, row []table.Cell) error {
		for i := range min(len(row), len(sums)) {
			if value, ok := g.columns[i].convert(row[i]).Float(); ok {
				sums[i] += value
			}
		}
		rows++
		return nil
	})
	for i, cell := range cells {
		if total, ok := g.columns[i].convert(cell).Float(); ok && rows > 1 && total != 0 && math.Abs(total-sums[i]) <= 1e-4*math.Abs(total) {
			g.note("The totals on %s %d are left out.", g.unit, line)
			return err
		}
	}
	g.totals = 0
	g.note("The last row, %s, is kept as data, since it is not the sum of those above.", document.Quote(cells[slices.IndexFunc(cells, isFilled)].Text))
	return err
}
