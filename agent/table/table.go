// Package table reads and writes stored tables.
//
// Line 1 is a JSON array of column names, and each further line is a JSON array
// that holds one row. Numbers keep every digit, and a missing value is null.
package table

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits on any table. Past one, writing fails, so that a part never passes for the whole.
const (
	MaxRows     = 2_000_000
	MaxColumns  = 2000
	MaxRowBytes = 16 << 20
	MaxBytes    = 1 << 30
)

// Kind is the type of a cell.
type Kind uint8

// The kinds.
const (
	Null   Kind = iota
	Bool        // true or false
	Number      // as JSON writes one
	Text
	Nested // a list or an object, as JSON on one line
)

// Cell is one value. The zero value is a missing one.
type Cell struct {
	Kind Kind
	Text string
}

// FromValue makes a cell of one valid JSON value with no space around it.
func FromValue(value string) Cell {
	switch value[0] {
	case 'n':
		return Cell{}
	case 't', 'f':
		return Cell{Bool, value}
	case '"':
		text := value[1 : len(value)-1]
		if strings.IndexByte(text, '\\') >= 0 {
			text = unescape(value)
		}
		return Cell{Text, text}
	case '[', '{':
		compact, _ := json.Marshal(json.RawMessage(value))
		return Cell{Nested, string(compact)}
	}
	return Cell{Number, value}
}

func unescape(quoted string) (text string) {
	_ = json.Unmarshal([]byte(quoted), &text) // the caller vouches for it
	return text
}

// AppendJSON appends the cell as a JSON value.
func (c Cell) AppendJSON(out []byte) []byte {
	switch c.Kind {
	case Null:
		return append(out, "null"...)
	case Text:
		for i := range len(c.Text) {
			if b := c.Text[i]; b < ' ' || b == '"' || b == '\\' || b >= utf8.RuneSelf {
				quoted, _ := json.Marshal(c.Text)
				return append(out, quoted...)
			}
		}
		return append(append(append(out, '"'), c.Text...), '"')
	default:
		return append(out, c.Text...)
	}
}

// Distinct makes names fit to be the keys of an object: an empty one becomes
// column_N, and a repeat of "id" becomes id_2.
func Distinct(names []string) []string {
	given := make(map[string]bool, len(names))
	for _, name := range names {
		given[name] = true
	}
	out, used := make([]string, len(names)), make(map[string]bool, len(names))
	last := map[string]int{} // the highest number tried after each base
	for i, original := range names {
		base := original
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		name := base
		for used[name] || name != original && given[name] {
			last[base] = max(last[base], 1) + 1
			name = fmt.Sprintf("%s_%d", base, last[base])
		}
		out[i], used[name] = name, true
	}
	return out
}
