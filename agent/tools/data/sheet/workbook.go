package sheet

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

// Limits on the parts of a workbook.
var (
	sheetLimit   = limit{part: 512 << 20, element: table.MaxRowBytes, marks: 400_000}
	stringsLimit = limit{part: 128 << 20, element: table.MaxRowBytes, marks: 400_000}
	wholeLimit   = limit{part: 32 << 20, element: 32 << 20, marks: 2_000_000}
)

// maxStrings is the most shared texts, which are held in memory.
const maxStrings = 5_000_000

// book is an xlsx workbook. A sheet is streamed, with the type and style of each cell.
type book struct {
	ctx      context.Context
	parts    map[string]*zip.File
	strings  []string
	formats  []format // by style
	from1904 bool
	merged   string // the last range of merged cells in the sheet
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	ID    string `xml:"id,attr"`
	State string `xml:"state,attr"`
}

func (r *reading) workbook(out io.Writer) error {
	archive, err := zip.NewReader(r, r.Size)
	if err != nil {
		return damaged(err)
	}
	b := &book{ctx: r.ctx, parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	sheets, targets, err := b.index()
	if err != nil {
		return err
	}
	var names []string
	for _, sheet := range sheets {
		names = append(names, sheet.Name)
	}
	chosen := slices.IndexFunc(sheets, func(s sheetEntry) bool {
		return strings.EqualFold(s.Name, r.Sheet) || r.Sheet == "" && cmp.Or(s.State, "visible") == "visible"
	})
	if chosen < 0 {
		return fmt.Errorf("it has no sheet %s%s", document.Quote(r.Sheet), document.Alternatives(r.Sheet, "its sheets", names))
	}
	g := &grid{reading: r, unit: "row", each: func(visit visitor) error { return b.eachRow(targets[sheets[chosen].ID], visit) }}
	if err = g.write(out); b.merged != "" {
		r.note("Merged cells, such as %.24s, have their value in the first cell only.", b.merged)
	}
	if r.Sheet == "" && len(sheets) > 1 {
		others := fmt.Sprintf("This is sheet %s; set sheet to read another of %s.", document.Quote(names[chosen]), document.Join(names))
		if r.notes = append(r.notes, others); err != nil {
			err = fmt.Errorf("%w. %s", err, others)
		}
	}
	return err
}

// index reads all but the sheets. Targets gives the part that each sheet's id leads to.
func (b *book) index() (sheets []sheetEntry, targets map[string]string, err error) {
	var workbook struct {
		Sheets     []sheetEntry `xml:"sheets>sheet"`
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
	}
	var links struct {
		List []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	if err := cmp.Or(b.decode("xl/workbook.xml", &workbook), b.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return nil, nil, err
	}
	b.from1904, targets = workbook.Properties.From1904, map[string]string{}
	for _, link := range links.List {
		target, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			target = path.Join("xl", target)
		}
		switch targets[link.ID] = target; path.Base(link.Type) {
		case "sharedStrings":
			err = b.eachElement(target, []string{"si"}, stringsLimit, func(d *xml.Decoder, start *xml.StartElement) error {
				if len(b.strings) == maxStrings {
					return fmt.Errorf("it has more than the limit of %d different texts; save the sheet as CSV", maxStrings)
				}
				var text richText
				err := d.DecodeElement(&text, start)
				b.strings = append(b.strings, text.String())
				return err
			})
		case "styles":
			var styles styleSheet
			err = b.decode(target, &styles)
			b.formats = styles.formats()
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return workbook.Sheets, targets, nil
}

type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var escapedCharacter = lazy.Regexp(`_x[0-9A-Fa-f]{4}_`)

func (t richText) String() string {
	return escapedCharacter().ReplaceAllStringFunc(t.Plain+strings.Join(t.Runs, ""), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

type storedCell struct {
	Place   string    `xml:"r,attr"`
	Type    string    `xml:"t,attr"`
	Style   uint      `xml:"s,attr"`
	Formula *struct{} `xml:"f"`
	Value   string    `xml:"v"`
	Inline  richText  `xml:"is"`
}

func (b *book) eachRow(part string, visit visitor) error {
	var cells []table.Cell
	number := 0
	return b.eachElement(part, []string{"row", "mergeCell"}, sheetLimit, func(d *xml.Decoder, start *xml.StartElement) error {
		var row struct {
			Merged string       `xml:"ref,attr"`
			Number int          `xml:"r,attr"`
			Cells  []storedCell `xml:"c"`
		}
		if err := d.DecodeElement(&row, start); err != nil {
			return damaged(err)
		}
		if row.Merged != "" {
			b.merged = row.Merged
			return nil
		}
		number, cells = max(row.Number, number+1), cells[:0]
		size := 0
		for _, stored := range row.Cells {
			place := cmp.Or(columnNumber(stored.Place), len(cells)+1)
			if place <= len(cells) || place > maxFields {
				return damaged(fmt.Errorf("a cell of row %d is out of place", number))
			}
			cell, err := b.cell(stored)
			if err != nil {
				return err
			}
			if size += len(cell.Text); size > table.MaxRowBytes { // cells may share one long text
				return errLargeElement
			}
			cells = append(append(cells, make([]table.Cell, place-1-len(cells))...), cell)
		}
		return visit(number, cells)
	})
}

// columnNumber is 28 for AB7, and 0 if there are no letters.
func columnNumber(place string) (n int) {
	for i := 0; i < len(place) && n <= maxFields && place[i] >= 'A' && place[i] <= 'Z'; i++ {
		n = n*26 + int(place[i]-'A') + 1
	}
	return n
}

func (b *book) cell(stored storedCell) (table.Cell, error) {
	text := stored.Value
	switch {
	case stored.Type == "inlineStr":
		text = stored.Inline.String()
	case text == "" && stored.Formula != nil && stored.Type != "str":
		return table.Cell{}, fmt.Errorf("cell %.12s has a formula that was never calculated; open the workbook in a spreadsheet and save it", stored.Place)
	case text == "":
	case stored.Type == "s":
		i, err := strconv.Atoi(text)
		if err != nil || i < 0 || i >= len(b.strings) {
			return table.Cell{}, damaged(fmt.Errorf("the text of cell %.12s is missing", stored.Place))
		}
		text = b.strings[i]
	case stored.Type == "b":
		return table.Cell{Kind: table.Bool, Text: strconv.FormatBool(text == "1" || text == "true")}, nil
	case stored.Type == "" || stored.Type == "n":
		var f format
		if stored.Style < uint(len(b.formats)) {
			f = b.formats[stored.Style]
		}
		return f.apply(text, b.from1904), nil
	}
	return table.Cell{Kind: table.Text, Text: strings.TrimSpace(text)}, nil
}
