package sheet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

// notation is a way to write numbers, named by its decimal mark.
type notation byte

const (
	point notation = '.' // 1,234.5
	comma notation = ',' // 1.234,5
)

var (
	groupedPoint = lazy.Regexp(`^-?[1-9]\d{0,2}((,\d\d)*([,'’\x{a0}\x{202f}]\d{3})+(\.\d+)?|( \d{3})+\.\d+)$`)
	groupedComma = lazy.Regexp(`^-?[1-9]\d{0,2}(([.\x{a0}\x{202f}]\d{3})+(,\d+)?|( \d{3})+,\d+)$`)
)

// read spells a number as JSON does, or returns "" if text is not one. A leading zero
// or plus sign marks a code or a telephone number, so 007 and +4420 are not numbers.
func (n notation) read(text string) string {
	if table.IsNumber(text) && (n == point || !strings.Contains(text, ".")) {
		return text
	}
	mark := string(rune(n))
	if text = signFirst(text); text == "" || len(text) > 100 || text[0] < '+' || text[0] > '9' {
		return ""
	}
	if text[0] == '+' && strings.Count(text, mark) == 1 && !strings.HasPrefix(text, "+-") {
		text = text[1:]
	}
	if digits := strings.TrimPrefix(text, "-"); strings.HasPrefix(digits, mark) { // as in .5
		text = text[:len(text)-len(digits)] + "0" + digits
	}
	if plain := strings.Replace(text, mark, ".", 1); table.IsNumber(plain) && (n == point || !strings.Contains(text, ".")) {
		return plain
	}
	return n.ungroup(text)
}

// ungroup reads a number that has marks between its thousands.
func (n notation) ungroup(text string) string {
	if n == point && !groupedPoint().MatchString(text) || n == comma && !groupedComma().MatchString(text) {
		return ""
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c == rune(n):
			return '.'
		case c == '-' || c >= '0' && c <= '9':
			return c
		}
		return -1
	}, text)
}

// signFirst respells −5, and the accountants' (5) and 5-, as -5.
func signFirst(text string) string {
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		return "-" + rest
	}
	if isAccounting(text) {
		return "-" + strings.TrimPrefix(text[:len(text)-1], "(")
	}
	return text
}

func isAccounting(text string) bool {
	return len(text) > 1 && (text[0] == '(') == (text[len(text)-1] == ')') && (text[0] == '(' || text[len(text)-1] == '-')
}

// absent lists what stands for a missing number. Among text it is text: NA is also Namibia.
var absent = []string{"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", `\N`, "-", "–", "—"}

// column gathers what is known of a column. It has one type, so that 007 and 123 are alike.
type column struct {
	name                      string
	filled, numeric, booleans int
	notPoint, notComma        bool
	decimalComma              bool   // a value can be read only as having one
	differs                   string // a value that the two notations read differently
	accounting                string // a negative number as accountants write one
	text                      string // the first value that is not a number
	textLine                  int

	kind     table.Kind // once settled; Null leaves each cell as it is
	notation notation
}

func (c *column) observe(line int, cell table.Cell, typed bool) {
	if cell.Missing() {
		return
	}
	c.filled++
	switch text := cell.Text; {
	case cell.Kind == table.Number:
		c.numeric++
	case !typed && table.IsNumber(text) && (c.notComma || !strings.Contains(text, ".")): // nearly every number
		c.numeric++
	case !typed && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		c.booleans++
	case c.text != "" && c.numeric < c.filled/8: // nothing is left to learn
	case slices.Contains(absent, text):
	case !typed && c.observeNumber(text):
		c.numeric++
	case c.text == "":
		c.text, c.textLine = text, line
	}
}

func (c *column) observeNumber(text string) bool {
	asPoint, asComma := point.read(text), comma.read(text)
	if asPoint == "" && asComma == "" {
		return false
	}
	c.notPoint, c.notComma = c.notPoint || asPoint == "", c.notComma || asComma == ""
	c.decimalComma = c.decimalComma || asPoint == "" && strings.Contains(text, ",")
	if asPoint != asComma && c.differs == "" {
		c.differs = text
	}
	if c.accounting == "" && isAccounting(text) {
		c.accounting = text
	}
	return true
}

func (c *column) isNumeric() bool { return c.numeric > 0 && c.text == "" && c.booleans == 0 }

// decimalMarks reports which marks some column is sure to use.
func decimalMarks(columns []column) (points, commas bool) {
	for _, c := range columns {
		if c.isNumeric() && c.notPoint != c.notComma {
			points, commas = points || c.notComma, commas || c.decimalComma
		}
	}
	return points, commas
}

// settle chooses each column's type. Where 1,234 could be either of two numbers, the other columns decide.
func settle(columns []column, separator byte, unit string) (notes []string) {
	points, commas := decimalMarks(columns)
	for i := range columns {
		c := &columns[i]
		c.kind, c.notation = table.Null, point
		name := document.Quote(c.name)
		switch {
		case c.booleans > 0 && c.booleans == c.filled:
			c.kind = table.Bool
		case !c.isNumeric():
			if c.text != "" && c.numeric > c.filled/8 && strings.Trim(c.text, "0123456789") != "" { // a code is no surprise
				notes = append(notes, fmt.Sprintf("Column %s holds text, because %s %d has %s.", name, unit, c.textLine, document.Quote(c.text)))
			}
		case c.notPoint && !c.decimalComma && !commas: // as 192.168.100.200
		case c.notPoint && (c.notComma || points && separator == ','):
			notes = append(notes, fmt.Sprintf("Column %s holds text, because the file mixes decimal points and commas.", name))
		default:
			if note := c.chooseNotation(points, commas, separator); note != "" {
				notes = append(notes, fmt.Sprintf("In column %s, %s %s.", name, document.Quote(c.differs), note))
			} else if c.accounting != "" {
				notes = append(notes, fmt.Sprintf("In column %s, %s is read as negative.", name, document.Quote(c.accounting)))
			}
		}
	}
	return notes
}

func (c *column) chooseNotation(points, commas bool, separator byte) (note string) {
	c.kind = table.Number
	switch {
	case c.notComma || c.differs == "" || !c.notPoint && points && !commas:
	case c.notPoint || commas && !points:
		c.notation = comma
	case !strings.Contains(c.differs, ","):
		if separator == ';' {
			return "is read as having a decimal point; if that marks thousands, save the file without them"
		}
	case separator == ',':
		return "is read as having a thousands mark"
	default:
		c.kind = table.Null
		return "is kept as text, since its comma may mark decimals or thousands; save the file as xlsx or with decimal points"
	}
	return ""
}

func (c *column) convert(cell table.Cell) table.Cell {
	switch {
	case cell.Missing():
		return table.Cell{}
	case c.kind == table.Bool:
		return table.Cell{Kind: table.Bool, Text: strings.ToLower(cell.Text)}
	case c.kind != table.Number:
		return cell
	}
	if number := c.notation.read(cell.Text); number != "" {
		return table.Cell{Kind: table.Number, Text: number}
	}
	if slices.Contains(absent, cell.Text) {
		return table.Cell{}
	}
	return cell
}
