package sheet

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/lazy"
)

// format is what a cell's number format says about its meaning.
type format struct {
	date, clock bool
	digits      int // of a code with leading zeros, as 00000 asks for
}

type styleSheet struct {
	Codes []struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	} `xml:"numFmts>numFmt"`
	Styles []struct {
		ID int `xml:"numFmtId,attr"`
	} `xml:"cellXfs>xf"`
}

// literals matches what a format code prints as it is, its colours and its locale. It leaves [h].
var literals = lazy.Regexp(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)

func (s styleSheet) formats() []format {
	custom := map[int]format{}
	for _, entry := range s.Codes {
		code := literals().ReplaceAllString(strings.ToLower(entry.Code), "")
		f := format{clock: strings.ContainsAny(code, "hs")}
		f.date = strings.ContainsAny(code, "yd") || !f.clock && strings.Contains(code, "m")
		if len(entry.Code) > 1 && strings.Trim(entry.Code, "0") == "" {
			f.digits = min(len(code), 40)
		}
		custom[entry.ID] = f
	}
	formats := make([]format, len(s.Styles))
	for i, style := range s.Styles {
		f, found := custom[style.ID]
		if id := style.ID; !found { // the built-in formats of ECMA-376
			f.clock = id >= 18 && id <= 22 || id == 32 || id == 33 || id >= 45 && id <= 47
			f.date = id == 22 || !f.clock && (id >= 14 && id <= 17 || id >= 27 && id <= 36 || id >= 50 && id <= 58)
		}
		formats[i] = f
	}
	return formats
}

// lastDay is the serial number of 9999-12-31.
const lastDay = 2_958_465

// apply turns a stored number into what it stands for. Dates and times become ISO 8601 text.
func (f format) apply(stored string, from1904 bool) table.Cell {
	value, err := strconv.ParseFloat(stored, 64)
	whole := table.IsNumber(stored) && !strings.ContainsAny(stored, ".eE")
	switch {
	case err != nil:
		return table.Cell{Kind: table.Text, Text: stored}
	case (f.date || f.clock) && value >= 0 && value <= lastDay:
		return table.Cell{Kind: table.Text, Text: f.moment(value, from1904)}
	case whole && f.digits > 0 && value >= 0:
		return table.Cell{Kind: table.Text, Text: strings.Repeat("0", max(f.digits-len(stored), 0)) + stored}
	case whole:
		return table.Cell{Kind: table.Number, Text: stored}
	}
	return table.FromFloat(value) // Excel stores 8.1 as 8.0999999999999996
}

func (f format) moment(days float64, from1904 bool) string {
	const perDay = 24 * 60 * 60 * 1000
	milliseconds := int64(math.Round(days * perDay))
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60: // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	at := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	switch {
	case !f.date: // a time of day, or a duration
		return fmt.Sprintf("%02d:%s", milliseconds/(perDay/24), at.Format("04:05.999"))
	case f.clock || milliseconds%perDay != 0:
		return at.Format("2006-01-02 15:04:05.999")
	}
	return at.Format(time.DateOnly)
}
