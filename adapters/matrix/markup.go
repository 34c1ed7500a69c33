package matrix

import (
	"fmt"
	"html"
	"strings"

	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
	"github.com/reprise/reprise/internal/lazy"
)

var (
	// address is what a client would make a link of, and have its homeserver fetch for a preview.
	address  = lazy.Regexp(`(?i)\b[a-z][a-z0-9+.-]*://\S+|\b[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?/\S*`)
	roomPing = lazy.Regexp(`(?i)@(room)\b`)
	language = lazy.Regexp(`^[\w+#-]{1,32}$`)
)

// defuse keeps text from calling the whole room on servers and clients that go by its words.
func defuse(text string) string { return roomPing().ReplaceAllString(text, "＠$1") }

// visible returns text with nothing hidden. A link becomes its label and its address as
// code, because a sender cannot turn previews off, and a preview fetches what a model chose.
func visible(text chat.Text) chat.Text {
	out := make(chat.Text, 0, len(text))
	for i, span := range text {
		target := span.URL
		if _, _, err := id.UserID(span.User.Local()).ParseAndValidateRelaxed(); err != nil {
			span.User = ""
		}
		if span.Text, span.URL = span.Visible(), ""; span.Text != "" {
			out = append(out, span)
		}
		if target != "" && !strings.HasSuffix(target, "/"+span.Text) && target != span.Text && (i+1 == len(text) || text[i+1].URL != target) {
			out = append(out, chat.Span{Text: " ("}, chat.Span{Text: chat.VisibleCode(target), Style: chat.Mono}, chat.Span{Text: ")"})
		}
	}
	return out
}

// markup writes blocks, which hold no table, as the HTML that every client shows.
func markup(blocks []chat.Block) string {
	var b strings.Builder
	for _, block := range blocks {
		switch block := block.(type) {
		case chat.Paragraph:
			b.WriteString("<p>" + inline(block.Text) + "</p>")
		case chat.Heading:
			b.WriteString("<h4>" + inline(block.Text) + "</h4>")
		case chat.Note:
			b.WriteString("<p><sub>" + inline(block.Text) + "</sub></p>")
		case chat.Quote:
			b.WriteString("<blockquote>" + inline(block.Text) + "</blockquote>")
		case chat.Code:
			var class string
			if language().MatchString(block.Language) {
				class = ` class="language-` + block.Language + `"`
			}
			b.WriteString("<pre><code" + class + ">" + html.EscapeString(block.Source) + "</code></pre>")
		case chat.List:
			list(&b, block.Items)
		case chat.Steps:
			b.WriteString("<p>" + inline(layout.JoinSteps(block.Rows)) + "</p>")
		case chat.Rule:
			b.WriteString("<hr>")
		case chat.Table:
		}
	}
	return b.String()
}

// list nests each run of deeper items in the item before it.
func list(b *strings.Builder, items []chat.Item) {
	for len(items) > 0 {
		first := items[0]
		opening, closing := "<ul>", "</ul>"
		if first.Number > 0 {
			opening, closing = fmt.Sprintf(`<ol start="%d">`, first.Number), "</ol>"
		}
		b.WriteString(opening)
		for number := first.Number; len(items) > 0 && layout.Depth(items[0]) == layout.Depth(first) && items[0].Number == number; {
			end := 1
			for end < len(items) && layout.Depth(items[end]) > layout.Depth(first) {
				end++
			}
			b.WriteString("<li>" + inline(items[0].Text))
			list(b, items[1:end])
			b.WriteString("</li>")
			if items = items[end:]; number > 0 {
				number++
			}
		}
		b.WriteString(closing)
	}
}

var styleTags = []struct {
	style chat.Style
	tag   string
}{{chat.Mono, "code"}, {chat.Bold, "b"}, {chat.Italic, "i"}, {chat.Strike, "del"}}

func inline(text chat.Text) string {
	var b strings.Builder
	for _, span := range text {
		var written string
		switch {
		case span.User != "":
			user := id.UserID(span.User.Local())
			written = `<a href="` + html.EscapeString(user.URI().MatrixToURL()) + `">` + html.EscapeString(user.String()) + "</a>"
		case span.Style&chat.Mono != 0:
			written = html.EscapeString(span.Text)
		default:
			written = address().ReplaceAllString(html.EscapeString(defuse(span.Text)), "<code>$0</code>")
		}
		for _, s := range styleTags {
			if span.Style&s.style != 0 {
				written = "<" + s.tag + ">" + written + "</" + s.tag + ">"
			}
		}
		b.WriteString(strings.ReplaceAll(written, "\n", "<br>"))
	}
	return b.String()
}
