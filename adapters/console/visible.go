package console

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// visible spells out, as Go escapes, whatever could drive a terminal or hide text
// from its reader. Line feeds and tabs are left to the layout.
func visible(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if hidden(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

func hidden(r rune) bool {
	switch r {
	case '\n', '\t':
		return false
	case '\u200c', '\u200d': // Persian, Indic scripts and emoji are spelled with the joiners
		return false
	}
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}
