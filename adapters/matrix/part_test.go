package matrix

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/reprise/reprise/bot/chat"
)

func words(text string) chat.Text { return chat.Text{{Text: text}} }

func TestCardAsHTMLAndAsText(t *testing.T) {
	parts := partsOf(chat.Card{
		Blocks: []chat.Block{
			chat.Paragraph{Text: chat.Text{{Text: "@room <b> see x.org/a "}, {Text: "this", URL: "https://x.org/b"}}},
			chat.List{Items: []chat.Item{{Number: 2, Text: words("a")}, {Depth: 1, Text: words("b")}, {Number: 3, Text: words("c")}}},
			chat.Table{Head: []chat.Text{words("名"), words("n")}, Rows: [][]chat.Text{{words("abc"), words("1")}}},
		},
		Notify:  []chat.UserID{"matrix:@ann:x.org"},
		Buttons: []chat.Button{{Label: "Approve", Reaction: "✅", Invocation: chat.Invocation{Command: "approve", Text: "7A"}}},
	}, true)
	got := parts[0].content
	const wantHTML = `<p>＠room &lt;b&gt; see <code>x.org/a</code> this (<code>https://x.org/b</code>)</p>` +
		`<ol start="2"><li>a<ul><li>b</li></ul></li><li>c</li></ol><pre><code>名   n` + "\n───  ─\nabc  1" + `</code></pre>` +
		`<p>Waiting for <a href="https://matrix.to/#/@ann:x.org">@ann:x.org</a><br>✅ Approve: <code>!approve 7A</code></p>`
	if len(parts) != 1 || got.FormattedBody != wantHTML || got.MsgType != "m.text" || !got.Mentions.Has("@ann:x.org") || got.Mentions.Room {
		t.Errorf("got %+v", got)
	}
	if !strings.HasPrefix(got.Body, "＠room <b> see x.org/a this (https://x.org/b)\n\n2. a\n  • b\n3. c") {
		t.Errorf("body = %q", got.Body)
	}
}

func TestLongAnswerIsAFileButALongApprovalIsShownWhole(t *testing.T) {
	source := strings.Repeat("<&>\n", 20_000)
	card := chat.Card{Blocks: []chat.Block{chat.Code{Source: source}}}
	if parts := partsOf(card, false); len(parts) != 2 || string(parts[1].file.Data) != source {
		t.Errorf("%d parts", len(parts))
	}
	card.Buttons = []chat.Button{{Label: "Approve", Reaction: "✅"}}
	var shown string
	parts := partsOf(card, false)
	for i, p := range parts {
		if shown += p.content.Body; len(p.mark.Buttons) > 0 != (i == len(parts)-1) {
			t.Errorf("part %d has buttons %v", i, p.mark.Buttons)
		}
	}
	if !strings.HasPrefix(shown, source) {
		t.Error("the parts do not add up to the code")
	}
}

func FuzzTextStaysTextAndFits(f *testing.F) {
	for _, seed := range []string{"<img src=x>", `"><a href="x`, "@ROOM", "http://a.b/<i>", "\u202e\x00\xff", "&<>'\""} {
		f.Add(seed, uint16(0))
		f.Add(seed, uint16(3000))
	}
	ours := strings.Fields("p h4 sub blockquote pre code ul ol li b i del br")
	f.Fuzz(func(t *testing.T, s string, times uint16) {
		s = strings.Repeat(s, 1+int(times)%(1+20_000/(1+len(s))))
		text := chat.Text{{Text: s}, {Text: s, Style: chat.Mono | chat.Bold}, {Text: s, URL: s}}
		for _, p := range paginate([]chat.Block{
			chat.Paragraph{Text: text}, chat.Code{Language: s, Source: s}, chat.List{Items: []chat.Item{{Text: text}}},
			chat.Table{Head: []chat.Text{text}, Rows: [][]chat.Text{{text}}},
		}) {
			if encoded, _ := json.Marshal(p.content); len(encoded) > maxContent || roomPing().MatchString(p.content.Body) {
				t.Fatalf("%d bytes: %.200s", len(encoded), encoded)
			}
			for tokens := html.NewTokenizer(strings.NewReader(p.content.FormattedBody)); tokens.Next() != html.ErrorToken; {
				if token := tokens.Token(); token.Type != html.TextToken && !slices.Contains(ours, token.Data) {
					t.Fatalf("the text made %v", token)
				}
			}
		}
	})
}
