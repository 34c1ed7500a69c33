package slack

import (
	"strings"
	"unicode"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

const (
	maxURL       = 3000 // bytes
	maxLinkLabel = 1000 // a link is never cut, so it must fit a page
	maxID        = 32
)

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
		span.Text = span.Visible()
		if span.URL != "" && (!isLink(span.URL) || len(span.Text) > maxLinkLabel) {
			span.Text, span.URL = layout.Link(span.Text, chat.VisibleCode(span.URL)), ""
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
	return id.Platform() == chat.Slack && len(local) > 1 && len(local) <= maxID && strings.ContainsAny(local[:1], "UWS") &&
		!strings.ContainsFunc(local, func(r rune) bool { return !isAlphanumeric(r) })
}

func isLink(target string) bool {
	scheme, _, _ := strings.Cut(target, ":")
	return (scheme == "https" || scheme == "http" || scheme == "mailto") && len(target) <= maxURL &&
		!strings.ContainsFunc(target, unicode.IsSpace) && chat.VisibleCode(target) == target
}
