package slack

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
)

// Slack escapes these three characters and no others.
var (
	escaper   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
)

// decodeText turns a message's text back into what its author typed, less any
// mention of the user self, and reports whether there was one.
func decodeText(text, self string) (typed string, mentioned bool) {
	var b strings.Builder
	for text != "" {
		before, token, after := nextToken(text)
		b.WriteString(before)
		text = after
		target, _, _ := strings.Cut(token, "|")
		// Some clients end a mention with a no-break space.
		gap := strings.HasPrefix(target, "@") && strings.HasPrefix(text, "\u00a0")
		if gap {
			text = text[len("\u00a0"):]
		}
		if target == "@"+self {
			mentioned = true
			if b.Len() == 0 {
				text = strings.TrimLeft(text, ":,") // "@bot: do this"
			} else if strings.HasSuffix(b.String(), " ") {
				text, gap = strings.TrimPrefix(text, " "), false
			}
		} else if token != "" {
			b.WriteString(unwrap(token))
		}
		if gap {
			b.WriteByte(' ')
		}
	}
	return strings.TrimSpace(unescaper.Replace(b.String())), mentioned
}

// nextToken cuts text after its first ">", and returns what stood between that and a "<", if anything.
func nextToken(text string) (before, token, after string) {
	end := strings.IndexByte(text, '>')
	if end < 0 {
		return text, "", ""
	}
	start := strings.LastIndexByte(text[:end], '<')
	if start < 0 || start+1 == end {
		return text[:end+1], "", text[end+1:]
	}
	return text[:start], text[start+1 : end], text[end+1:]
}

var channelLink = regexp.MustCompile(`<#(\w+)(?:\|([^<>]*))?>`)

// namedChannels keeps the ids that [unwrap] leaves out.
func namedChannels(text string) (ids map[string]chat.ChannelID) {
	for _, link := range channelLink.FindAllStringSubmatch(text, -1) {
		if ids == nil {
			ids = map[string]chat.ChannelID{}
		}
		ids["#"+cmp.Or(link[2], link[1])] = chat.Slack.Channel(link[1])
	}
	return ids
}

// unwrap spells out a mention, date or link.
func unwrap(token string) string {
	target, label, _ := strings.Cut(token, "|")
	switch token[0] {
	case '@':
		return target
	case '#':
		return "#" + cmp.Or(label, target[1:])
	case '!':
		return cmp.Or(label, "@"+strings.TrimPrefix(target[1:], "subteam^"))
	}
	scheme, address, ok := strings.Cut(target, ":")
	if u, err := url.Parse(scheme + ":"); !ok || err != nil || u.Scheme == "" {
		return "<" + token + ">" // a program's unescaped angle brackets
	}
	address = strings.TrimPrefix(address, "//")
	switch start, _, shortened := strings.Cut(label, "…"); {
	case label == "":
	case scheme == "https" && label == address, shortened && start != "" && (strings.HasPrefix(address, start) || strings.HasPrefix(target, start)):
		return target // a pasted link, of which Slack shows only a part
	case label == address, scheme == "tel":
		return label // Slack made a link of a bare domain, address or number
	}
	return layout.Link(label, target)
}

// cutWord splits off the first word.
func cutWord(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}
