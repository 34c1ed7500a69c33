package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reprise/reprise/bot/chat"
)

const (
	columnGap     = "  "
	maxPipedTable = 200 // columns of the widest grid printed to a pipe
)

// table lays out a grid or, where that would break words, one record for each row.
func (p page) table(t chat.Table) []string {
	rows := [][]prose{p.cells(t.Head, bold)}
	for _, row := range t.Rows {
		rows = append(rows, p.cells(row, plain))
	}
	widths, ok := p.columns(rows)
	if !ok {
		return p.records(rows[0], rows[1:])
	}
	rules := make([]string, len(widths))
	for i, width := range widths {
		rules[i] = strings.Repeat("─", width)
	}
	lines := append(p.gridRow(rows[0], widths), p.paint(faint, strings.Join(rules, columnGap)))
	for _, row := range rows[1:] {
		lines = append(lines, p.gridRow(row, widths)...)
	}
	return lines
}

func (p page) cells(row []chat.Text, base style) []prose {
	cells := make([]prose, len(row))
	for i, text := range row {
		cells[i] = p.prose(text, base)
	}
	return cells
}

// columns gives each column room for its longest word, then shares out the rest evenly.
func (p page) columns(rows [][]prose) (widths []int, ok bool) {
	words := slices.Repeat([]int{1}, len(rows[0]))
	whole := slices.Clone(words)
	for _, row := range rows {
		for i, cell := range row {
			for line := range strings.SplitSeq(cell.text, "\n") {
				whole[i] = max(whole[i], ansi.StringWidth(line))
				for word := range strings.SplitSeq(line, " ") {
					words[i] = max(words[i], ansi.StringWidth(word))
				}
			}
		}
	}
	widths = words
	if p.width == 0 {
		widths = whole // a cell stays on one line, for grep
	}
	spare := cmp.Or(p.width, maxPipedTable) + len(columnGap)
	for _, width := range widths {
		spare -= width + len(columnGap)
	}
	for grew := true; grew; {
		grew = false
		for i := range widths {
			if spare > 0 && widths[i] < whole[i] {
				widths[i]++
				spare--
				grew = true
			}
		}
	}
	return widths, spare >= 0
}

func (p page) gridRow(row []prose, widths []int) []string {
	cells, height := make([][]string, len(row)), 0
	for i, cell := range row {
		cells[i] = page{widths[i], p.colour}.lines(cell)
		height = max(height, len(cells[i]))
	}
	lines := make([]string, height)
	for y := range lines {
		var b strings.Builder
		for i, cell := range cells {
			var text string
			if y < len(cell) {
				text = cell[y]
			}
			b.WriteString(text + strings.Repeat(" ", max(widths[i]-ansi.StringWidth(text), 0)) + columnGap)
		}
		lines[y] = strings.TrimRight(b.String(), " ")
	}
	return lines
}

// records lists each row as "head: cell" lines.
func (p page) records(head []prose, rows [][]prose) []string {
	var lines []string
	if len(rows) == 0 {
		rows = [][]prose{make([]prose, len(head))} // the heads are text too
	}
	for y, row := range rows {
		if y > 0 {
			lines = append(lines, "")
		}
		for i, cell := range row {
			field := prose{text: head[i].text + ": " + cell.text}
			offset := len(field.text) - len(cell.text)
			field.runs = []run{{offset, bold}}
			for _, r := range cell.runs {
				field.runs = append(field.runs, run{offset + r.end, r.style})
			}
			lines = append(lines, p.narrower(2).hang("", "  ", field)...)
		}
	}
	return lines
}
