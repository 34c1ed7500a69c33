package chat

import (
	"fmt"
	"strings"
	"unicode"
)

// VisibleProse writes controls, and whatever reorders text, as escapes such as \u202E.
// Joiners and direction marks are left: emoji and many scripts need them.
func VisibleProse(s string) string { return reveal(s, hiddenInProse) }

// VisibleCode writes all that does not show as escapes, because code is what people approve.
func VisibleCode(s string) string { return reveal(s, hiddenInCode) }

// Visible is the span's text with nothing hidden.
func (s Span) Visible() string {
	if s.Style&Mono != 0 {
		return VisibleCode(s.Text)
	}
	return VisibleProse(s.Text)
}

func reveal(s string, hidden func(rune) bool) string {
	if s = strings.ToValidUTF8(s, "\uFFFD"); !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case !hidden(r):
			b.WriteRune(r)
		case r > 0xFFFF:
			fmt.Fprintf(&b, `\U%08X`, r)
		default:
			fmt.Fprintf(&b, `\u%04X`, r)
		}
	}
	return b.String()
}

func hiddenInProse(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= '\u2028' && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func hiddenInCode(r rune) bool {
	return hiddenInProse(r) ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
}
