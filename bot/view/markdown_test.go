package view

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/bot/chat"
)

func TestMarkdown(t *testing.T) {
	para := func(parts ...chat.Text) []chat.Block { return []chat.Block{chat.Paragraph{Text: join(parts...)}} }
	for source, want := range map[string][]chat.Block{
		"a **b _c_** `d*e`":          para(plain("a "), styled(chat.Bold, "b "), styled(chat.Bold|chat.Italic, "c"), plain(" "), styled(chat.Mono, "d*e")),
		"one\ntwo":                   para(plain("one\ntwo")),
		`1 \* 2 &lt; 3 & \&amp;`:     para(plain("1 * 2 < 3 & &amp;")),
		"~~no~~ ~/a~ in ~5 to ~9 s":  para(styled(chat.Strike, "no"), plain(" ~/a~ in ~5 to ~9 s")),
		"<!channel>":                 para(plain("<!channel>")),
		"hi <@U1> <b>x</b> @room":    para(plain("hi <@U1> <b>x</b> @room")),
		"[x](javascript:alert(1))":   para(plain("x (javascript:alert(1))")),
		"![x](https://a.example/i)":  para(chat.Text{{Text: "x", URL: "https://a.example/i"}}),
		"see https://a.example/?a=1": para(plain("see "), chat.Text{{Text: "https://a.example/?a=1", URL: "https://a.example/?a=1"}}),
		"# T\n> q\n\n---":            {chat.Heading{Text: plain("T")}, chat.Quote{Text: plain("q")}, chat.Rule{}},
		"```go\nunclosed":            {chat.Code{Language: "go", Source: "unclosed"}},
		"3. a\n   - [x] b\n4. c\n   ```\n   d\n   ```\n5. e\n\n   f": {
			chat.List{Items: []chat.Item{{Number: 3, Text: plain("a")}, {Depth: 1, Text: plain("☑ b")}, {Number: 4, Text: plain("c")}}},
			chat.Code{Source: "d"},
			chat.List{Items: []chat.Item{{Number: 5, Text: join(plain("e"), plain("\n"), plain("f"))}}},
		},
		"|a|b|\n|-|-|\n|1<br>2|\n|x\\|y|z|": {chat.Table{
			Head: []chat.Text{plain("a"), plain("b")}, Rows: [][]chat.Text{{plain("1\n2"), nil}, {plain("x|y"), plain("z")}},
		}},
	} {
		if diff := cmp.Diff(want, Markdown(source)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", source, diff)
		}
	}
}

// FuzzMarkdown checks what adapters rely on.
func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{"- \n  -\n", "|a|\n|-|\n|b|c|", "> - [a](b)\n> ```", "~a~ <x@y.z> ***b***", "[r]: x\n\n[r]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		blocks := Markdown(source)
		summary(blocks)
		for _, block := range blocks {
			switch block := block.(type) {
			case chat.Paragraph:
				for _, span := range block.Text {
					if span.User != "" || span.URL != safeURL(span.URL) {
						t.Errorf("active span %+v", span)
					}
				}
			case chat.Table:
				for _, row := range block.Rows {
					if len(row) != len(block.Head) {
						t.Errorf("ragged table %+v", block)
					}
				}
			default:
			}
		}
	})
}

func TestArgumentsAreShownWhole(t *testing.T) {
	long := strings.Repeat("x ", 3000) + "; rm -rf ."
	got := whole([]byte(`{"command":"`+long+`","path":"a  b","n":12345678901234567890,"old":""}`), nil)
	want := []chat.Block{
		chat.Paragraph{Text: join(plain("old: "), styled(chat.Mono, `""`), plain("\nn: "), styled(chat.Mono, "12345678901234567890"))},
		chat.Note{Text: plain("path")}, chat.Code{Source: "a  b"},
		chat.Note{Text: plain("command")}, chat.Code{Source: long},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
