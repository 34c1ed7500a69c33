package slack

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/reprise/reprise/bot/chat"
)

const (
	maxURL       = 3000 // bytes
	maxLinkLabel = 1000 // a link is never cut, so it must fit a page
	maxID        = 32
)

// reveal writes the characters for which hidden holds as escapes, such as \u202E.
func reveal(s string, hidden func(rune) bool) string {
	if !strings.ContainsFunc(s, hidden) {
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

// hiddenInProse holds for controls and for what reorders text.
// Joiners and direction marks are left: emoji and many scripts need them.
func hiddenInProse(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= '\u202A' && unicode.Is(unicode.Bidi_Control, r)
}

// hiddenInCode holds for whatever does not show, because code is what people approve.
func hiddenInCode(r rune) bool {
	return hiddenInProse(r) ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}

// visible returns text with nothing hidden and no empty span.
// A mention or link that Slack would refuse becomes words.
func visible(text chat.Text) chat.Text {
	out := make(chat.Text, 0, len(text))
	for _, span := range text {
		if isSlackID(span.User) {
			out = append(out, chat.Span{Text: "@" + span.User.Local(), Style: span.Style, User: span.User})
			continue
		}
		span.User = ""
		hidden := hiddenInProse
		if span.Style&chat.Mono != 0 {
			hidden = hiddenInCode
		}
		span.Text = reveal(span.Text, hidden)
		if span.URL != "" && (!isLink(span.URL) || len(span.Text) > maxLinkLabel) {
			span.Text, span.URL = linkText(span.Text, reveal(span.URL, hiddenInCode)), ""
		}
		if span.Text != "" || span.URL != "" {
			out = append(out, span)
		}
	}
	return out
}

// isSlackID reports whether id can be mentioned: a user's (U, W) or a user group's (S).
func isSlackID(id chat.UserID) bool {
	local := id.Local()
	return id.Platform() == chat.Slack && len(local) > 1 && len(local) <= maxID && strings.Contains("UWS", local[:1]) &&
		!strings.ContainsFunc(local, func(r rune) bool { return !isAlphanumeric(r) })
}

func isLink(target string) bool {
	scheme, _, _ := strings.Cut(target, ":")
	return (scheme == "https" || scheme == "http" || scheme == "mailto") && len(target) <= maxURL &&
		!strings.ContainsFunc(target, func(r rune) bool { return unicode.IsSpace(r) || hiddenInCode(r) })
}
