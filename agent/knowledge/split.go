package knowledge

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/storage"
)

const (
	maxPassage  = 1200 // bytes
	maxTitle    = 120  // bytes of one heading
	maxPassages = 10_000
)

// split cuts Markdown into passages, each under the headings that lead to it.
func split(text string) []storage.Passage {
	var s splitter
	lines := strings.Split(text, "\n")
	fence := ""
	for i := 0; i < len(lines) && len(s.passages) <= maxPassages; i++ {
		line := lines[i]
		trimmed := strings.TrimSpace(line)
		switch level, title := atx(line); {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case level > 0:
			s.open(level, title)
			continue
		case opensFence(line) != "":
			fence = opensFence(line)
		case trimmed != "" && i+1 < len(lines) && (i == 0 || strings.TrimSpace(lines[i-1]) == "") && underline(lines[i+1]) > 0:
			i++
			s.open(underline(lines[i]), trimmed)
			continue
		}
		s.body = append(s.body, line)
	}
	s.open(1, "")
	return s.passages
}

type splitter struct {
	titles   [6]string
	level    int // of the last heading
	body     []string
	passages []storage.Passage
}

// open ends a section and starts the next.
func (s *splitter) open(level int, title string) {
	var path []string
	for _, t := range s.titles {
		if t != "" {
			path = append(path, t)
		}
	}
	body := strings.TrimSpace(strings.Join(s.body, "\n"))
	if s.level >= level { // a heading with nothing under it would be lost
		body = cmp.Or(body, s.titles[s.level-1])
	}
	for body != "" {
		var piece string
		piece, body = cut(body, maxPassage)
		s.passages = append(s.passages, storage.Passage{Heading: strings.Join(path, " > "), Text: piece})
	}
	clear(s.titles[level-1:])
	s.level, s.body = level, nil
	if s.titles[level-1], body = cut(title, maxTitle); body != "" {
		s.body = []string{title}
	}
}

// cut takes up to limit bytes, and ends them at the strongest break in their second half.
func cut(text string, limit int) (head, rest string) {
	if len(text) <= limit {
		return text, ""
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	for _, gap := range []string{"\n\n", "\n", ". ", " "} {
		if i := strings.LastIndex(text[:end], gap); i > limit/2 {
			end = i + len(gap)
			break
		}
	}
	return strings.TrimSpace(text[:end]), strings.TrimSpace(text[end:])
}

// unindent drops the up to three spaces that Markdown allows before a heading or a fence.
func unindent(line string) string {
	for range 3 {
		line = strings.TrimPrefix(line, " ")
	}
	return line
}

// atx reads a heading such as "## Title". Its level is 0 for any other line.
func atx(line string) (level int, title string) {
	line = unindent(line)
	title = strings.TrimLeft(line, "#")
	level = len(line) - len(title)
	if level == 0 || level > 6 || strings.TrimLeft(title, " \t\u00a0") == title {
		return 0, ""
	}
	words := strings.Fields(title)
	if n := len(words); n > 0 && strings.Trim(words[n-1], "#¶") == "" {
		words = words[:n-1]
	}
	return level, strings.Join(words, " ")
}

// underline gives the level of the heading that a line of = or - makes of the line above, or 0.
func underline(line string) int {
	line = strings.TrimRight(unindent(line), " \t")
	for i, mark := range []string{"=", "-"} {
		if len(line) >= 3 && strings.Trim(line, mark) == "" {
			return i + 1
		}
	}
	return 0
}

func opensFence(line string) string {
	line = unindent(line)
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, mark) {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}
