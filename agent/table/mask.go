package table

import (
	"encoding/json"
	"strings"
)

// Masking adapts a scrubber of text to whole lines of a stored table, so that
// they stay readable when a secret is a number or spans two cells.
func Masking(scrub func(string) string) func(string) string {
	return func(lines string) string {
		if scrub(lines) == lines {
			return lines
		}
		var out []byte
		for line := range strings.Lines(lines) {
			row, _ := splitRow(nil, strings.TrimSuffix(line, "\n"))
			for i, cell := range row {
				if row[i].Text = scrub(cell.Text); row[i] != cell && (cell.Kind != Nested || !json.Valid([]byte(row[i].Text))) {
					row[i].Kind = Text
				}
			}
			out = appendRow(out, row)
		}
		return string(out)
	}
}
