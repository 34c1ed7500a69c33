package table

import (
	"encoding/json"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// FromFloat makes a cell with the fewest digits that read back as f. NaN and the infinities are text.
func FromFloat(f float64) Cell {
	spelled, err := json.Marshal(f)
	if err != nil {
		return Cell{Text, strconv.FormatFloat(f, 'g', -1, 64)}
	}
	return Cell{Number, string(spelled)}
}

// Float returns the float nearest to exact, and whether [FromFloat] of that keeps every digit.
func Float(exact *apd.Decimal) (near float64, fits bool) {
	near, err := exact.Float64()
	if err != nil {
		return near, false
	}
	back, err := new(apd.Decimal).SetFloat64(near)
	return near, err == nil && back.Cmp(exact) == 0
}

// IsNumber reports whether text is a number as JSON writes one. So 007 and +1 are not.
func IsNumber(text string) bool { return text != "" && numberLength(text) == len(text) }

// numberLength measures the JSON number that text starts with; 0 if there is none.
func numberLength(text string) int {
	start := 0
	if text[0] == '-' {
		start = 1
	}
	end := skipDigits(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		if after := skipDigits(text, end+1); after > end+1 {
			end = after
		}
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		start = end + 1
		if text[start] == '+' || text[start] == '-' {
			start++
		}
		if after := skipDigits(text, start); after > start {
			end = after
		}
	}
	return end
}

func skipDigits(text string, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}
