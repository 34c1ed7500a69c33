package matrix

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/reprise/reprise/bot/chat"
)

// maxGrid is the width of the widest table that is drawn in columns.
const maxGrid = 80

// withoutTables redraws each table, since some clients would run its cells together.
func withoutTables(blocks []chat.Block) []chat.Block {
	blocks = slices.Clone(blocks)
	for i, block := range blocks {
		if table, ok := block.(chat.Table); ok {
			if blocks[i], ok = grid(table); !ok {
				blocks[i] = records(table)
			}
		}
	}
	return blocks
}

// grid draws a table in columns, if it is narrow and each cell is one line.
func grid(table chat.Table) (_ chat.Code, ok bool) {
	const gap = 2
	rows, widths := append([][]chat.Text{table.Head}, table.Rows...), make([]int, len(table.Head))
	for _, row := range rows {
		total := -gap
		for i, cell := range row {
			widths[i] = max(widths[i], displaywidth.String(cell.String()))
			if total += widths[i] + gap; total > maxGrid || strings.ContainsAny(cell.String(), "\n\t") {
				return chat.Code{}, false
			}
		}
	}
	rule := make([]chat.Text, len(widths))
	for i, width := range widths {
		rule[i] = chat.Text{{Text: strings.Repeat("─", width)}}
	}
	var lines []string
	for _, row := range slices.Insert(rows, 1, rule) {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell.String() + strings.Repeat(" ", max(widths[i]-displaywidth.String(cell.String()), 0)+gap))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return chat.Code{Source: strings.Join(lines, "\n")}, true
}

// records lists each row with the names of its columns.
func records(table chat.Table) (list chat.List) {
	rows := table.Rows
	if len(rows) == 0 {
		rows = [][]chat.Text{make([]chat.Text, len(table.Head))}
	}
	for _, row := range rows {
		var text chat.Text
		for i, cell := range row {
			label := "\n" + table.Head[i].String() + ": "
			if i == 0 {
				label = label[1:]
			}
			text = append(append(text, chat.Span{Text: label, Style: chat.Bold}), cell...)
		}
		list.Items = append(list.Items, chat.Item{Text: text})
	}
	return list
}
