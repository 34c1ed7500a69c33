package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/lazy"
)

var (
	separatorLine = lazy.Regexp(`^"?(?i:sep)=([[:punct:]\t])"?[,;\t]*[\r\n]`) // as Excel reads it
	notWestern    = lazy.Regexp(`[^[:ascii:]]{4}`)
)

var errWide = fmt.Errorf("has more than the limit of %d columns; keep fewer", table.MaxColumns)

func (r *reading) delimited(out io.Writer, head, extension string) error {
	g := &grid{reading: r, unit: "line"}
	if declared := separatorLine().FindStringSubmatch(head); declared != nil {
		g.separator, g.skip = declared[1][0], 1
	} else {
		g.separator = findSeparator(head, extension)
	}
	western := false
	g.each = func(visit visitor) error {
		return eachRecord(r.text(), g.separator, func(line int, cells []table.Cell, raw string) error {
			if strings.Contains(raw, "\x00") && strings.Count(strings.TrimRight(raw, "\x00"), "\x00") > len(raw)/4 {
				return errors.New("it is binary, or UTF-16 with no byte order mark; save it as UTF-8 CSV or as xlsx")
			}
			if !utf8.ValidString(raw) {
				// Excel's plain "CSV" in the Americas and Western Europe.
				for i := range cells {
					if cells[i].Text, _ = charmap.Windows1252.NewDecoder().String(cells[i].Text); notWestern().MatchString(cells[i].Text) {
						return fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8 CSV or as xlsx", line)
					}
				}
				if !western {
					western = true
					r.note("Line %d is not UTF-8, and such lines are read as Windows-1252; if letters look wrong, save the file as UTF-8.", line)
				}
			}
			if strings.HasPrefix(raw, "```") && len(cells) == 1 { // pasted with its code fence
				return nil
			}
			return visit(line, cells)
		})
	}
	return g.write(out)
}

// findSeparator picks the one that gives the most lines the same number of fields, a header among them.
// Commas lose a tie, since they also turn up in text and in numbers.
func findSeparator(head, extension string) byte {
	best, most := byte(','), 0
	if extension == ".tsv" || extension == ".tab" {
		if best = '\t'; strings.Contains(head, "\t") {
			return best
		}
	}
	for _, separator := range []byte("\t;,|") {
		lines, headed, seen, single := map[int]int{}, map[int]bool{}, 0, false
		err := eachRecord(strings.NewReader(head), separator, func(_ int, cells []table.Cell, _ string) error {
			if n := len(cells); filled(cells) > 0 {
				// Under a lone name, lines that split at once are values that hold the separator.
				single = single || seen == 0 && n == 1
				if lines[n]++; lines[n] == 1 {
					headed[n] = !single || numbers(cells) == 0
				}
				seen++
			}
			if seen == sampleRows {
				return errStop
			}
			return nil
		})
		// A wrong separator, or the end of head, may well cause any other error.
		if seen == 0 && errors.Is(err, errWide) {
			return separator
		}
		for fields, count := range lines {
			if fields > 1 && headed[fields] && count > most && (!single || count >= lines[1]) {
				best, most = separator, count
			}
		}
	}
	if most == 0 {
		return '\t' // one column
	}
	return best
}

// eachRecord visits each record with its first line's number. Unlike encoding/csv it takes
// any line ending, keeps those inside quotes, and trims only what is outside quotes.
func eachRecord(in io.Reader, separator byte, visit func(line int, cells []table.Cell, raw string) error) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), table.MaxRowBytes)
	lines.Split(splitLines())
	s := splitter{lines: lines, separator: separator}
	for s.advance() {
		line := s.line
		s.raw = s.rest
		if err := s.record(); err != nil {
			return fmt.Errorf("line %d %w", line, err)
		}
		if err := visit(line, s.cells, s.raw); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than the limit of %d MiB; check that the file is a table", s.line+1, table.MaxRowBytes>>20)
	}
	return lines.Err()
}

// splitLines ends a line after LF, CRLF or CR.
func splitLines() bufio.SplitFunc {
	searched := 0 // a long line arrives in thousands of pieces
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexAny(data[searched:], "\r\n") + 1
		if end > 0 {
			end += searched
		}
		switch {
		case end == 0 && atEOF:
			end = len(data)
		case end > 0 && data[end-1] == '\r' && end < len(data) && data[end] == '\n':
			end++
		case end == len(data) && !atEOF:
			end = 0
		}
		if end == 0 {
			searched = max(len(data)-1, 0)
			return 0, nil, nil
		}
		searched = 0
		return end, data[:end], nil
	}
}

type splitter struct {
	lines     *bufio.Scanner
	separator byte
	line      int
	rest      string // of the present line
	raw       string // a line of the record: one that is not UTF-8, if there is any
	cells     []table.Cell
}

func (s *splitter) advance() bool {
	if !s.lines.Scan() {
		return false
	}
	s.line++
	s.rest = s.lines.Text()
	return true
}

func (s *splitter) record() error {
	s.cells = s.cells[:0]
	for more := true; more; {
		if len(s.cells) > maxFields {
			return errWide
		}
		for s.rest != "" && s.rest[0] == ' ' {
			s.rest = s.rest[1:]
		}
		var text string
		if s.rest == "" || s.rest[0] != '"' {
			text, more = s.plain()
		} else {
			start, line := s.rest, s.line
			inside, err := s.quoted()
			if err != nil {
				return err
			}
			if text, more = s.plain(); text == "" {
				text = inside
			} else if line != s.line || strings.IndexByte(inside, s.separator) >= 0 {
				return errors.New("has a quote inside a quoted value; double each such quote, or export the file again")
			} else { // as in: "Big" Joe
				s.rest = start
				text, more = s.plain()
			}
		}
		s.cells = append(s.cells, table.Cell{Kind: table.Text, Text: text})
	}
	return nil
}

// plain reads up to the next separator, and reports whether there is one.
func (s *splitter) plain() (text string, more bool) {
	end := 0
	for end < len(s.rest) && s.rest[end] != s.separator { // most fields are too short for IndexByte to pay
		end++
	}
	text, more = s.rest[:end], end < len(s.rest)
	s.rest = s.rest[min(end+1, len(s.rest)):]
	for text != "" && (text[len(text)-1] == ' ' || text[len(text)-1] <= '\r') { // padding and the line's end
		text = text[:len(text)-1]
	}
	return text, more
}

func (s *splitter) quoted() (string, error) {
	var text []byte
	for s.rest = s.rest[1:]; ; {
		before, after, found := strings.Cut(s.rest, `"`)
		switch {
		case !found:
			if text = append(text, s.rest...); len(text) > table.MaxRowBytes || !s.advance() {
				return "", cmp.Or(s.lines.Err(), errors.New("opens a quote that is never closed; close it, or export the file again"))
			}
			if !utf8.ValidString(s.rest) {
				s.raw = s.rest
			}
		case strings.HasPrefix(after, `"`):
			text, s.rest = append(append(text, before...), '"'), after[1:]
		case text == nil:
			s.rest = after
			return before, nil
		default:
			s.rest = after
			return string(append(text, before...)), nil
		}
	}
}
