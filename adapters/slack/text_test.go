package slack

import (
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
)

var typedAs = map[string]string{
	"<@UBOT> hello":                             "hello",
	"<@UBOT>:\u00a0!plan it":                    "!plan it",
	"ask <@UBOT|reprise> now":                   "ask now",
	"<@U1>\u00a0in <#C1|ops> or <#C2>":          "@U1 in #ops or #C2",
	"<!here> <!subteam^S1|@oncall>":             "@here @oncall",
	"a &lt;@UBOT&gt; &amp;lt; b":                "a <@UBOT> &lt; b",
	"<https://a.example/?x&amp;y>":              "https://a.example/?x&y",
	"<https://a.example|the graph>":             "the graph (https://a.example)",
	"<http://a.example|a.example>":              "a.example",
	"<mailto:a@b.example|a@b.example>":          "a@b.example",
	"<https://a.example/x|a.example/x>":         "https://a.example/x",
	"<https://a.example/b/c/d|a.example/b/…/d>": "https://a.example/b/c/d",
	"id=<tel:5550100123|555-010-0123>":          "id=555-010-0123",
	"<!date^1^{date}|1 January 1970>":           "1 January 1970",
	"List<String> is <nil>, 1 < 2, <> <@x":      "List<String> is <nil>, 1 < 2, <> <@x",
}

func TestDecodeText(t *testing.T) {
	for text, want := range typedAs {
		if got, mentioned := decodeText(text, "UBOT"); got != want || mentioned != strings.Contains(text, "<@UBOT") {
			t.Errorf("%q: got %q, %t; want %q", text, got, mentioned, want)
		}
	}
}

func TestChannelsAreNamedWithOrWithoutALabel(t *testing.T) {
	want := map[string]chat.ChannelID{"#ops": "slack:C1", "#C2": "slack:C2", "#C3": "slack:C3"}
	if got := namedChannels("<#C1|ops> <#C2|> <#C3>"); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzDecodeText(f *testing.F) {
	for text := range typedAs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, mentioned := decodeText(text, "UBOT")
		if mentioned && !strings.Contains(text, "<@UBOT") || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Errorf("got %q, %t", got, mentioned)
		}
		// Whatever a person types comes back as typed, and mentions nobody.
		if got, mentioned := decodeText(escaper.Replace(text), "UBOT"); got != strings.TrimSpace(text) || mentioned {
			t.Errorf("typed, got %q, %t", got, mentioned)
		}
	})
}

func FuzzMessage(f *testing.F) {
	for _, block := range []string{
		`{"type":"rich_text_list","indent":-1,"style":"ordered","elements":[{"type":"link","url":"u"},{"type":"date"}]}`,
		`{"type":"table","rows":[[{"type":"raw_number","value":3}],7]}`,
		`{"type":"section","fields":[{"type":"mrkdwn","text":"<!"}],"accessory":{"type":"button","url":"u"}}`,
	} {
		f.Add(`{"type":"message","channel":"C1","ts":"1.2","user":"U1","blocks":[` + block + `],"attachments":[{"blocks":[` + block + `]}]}`)
	}
	f.Fuzz(func(t *testing.T, body string) {
		e := posted(&identity{user: "UBOT"}, message{gjson.Parse(body)})
		if e != nil && (e.Key == "" || e.Author.Local() == "UBOT" || e.Invocation != nil || len(e.Attached) > maxAttached) {
			t.Errorf("got %+v", e)
		}
	})
}
