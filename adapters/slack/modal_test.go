package slack

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/chat/layout"
	"github.com/reprise/reprise/internal/slacktest"
)

func numbered(prefix string, n int) (all []string) {
	for i := range n {
		all = append(all, fmt.Sprint(prefix, i))
	}
	return all
}

func TestLongTextIsSpreadAndJoined(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	text := strings.Join(numbered("  - id: étape", 400), "\n") + "\n\n"
	form := r.open(formOf(chat.Field{Name: "plan", Label: "Plan", Long: true, Values: []string{text}}))
	if len(form.Fields) != 3 {
		t.Fatalf("opened %+v", form.Fields)
	}
	var pieces []string
	for i, field := range form.Fields {
		if pieces = append(pieces, field.Values[0]); !strings.HasSuffix(pieces[i], "\n") || !field.Multiline {
			t.Errorf("piece %d is %+v", i, field)
		}
	}
	const first, second, third = "Plan (1 of 3)", "Plan (2 of 3)", "Plan (3 of 3)"
	for want, changes := range map[string]values{
		text:                  nil,
		pieces[0] + pieces[2]: {second: nil},
		pieces[0] + "added\n" + pieces[1] + pieces[2]: {first: {pieces[0] + "added"}},
		"all new": {first: {"all new"}, second: nil, third: nil},
	} {
		if diff := cmp.Diff(values{"plan": {want}}, r.send(form, changes)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOptionsAreDrawnByTheirNumber(t *testing.T) {
	for _, test := range []struct {
		options int
		several bool
		want    string
	}{
		{10, false, "radio_buttons"}, {10, true, "checkboxes"},
		{11, false, "static_select"}, {100, true, "multi_static_select"},
		{101, false, "static_select"}, {250, true, "multi_static_select"},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			options := numbered("tool", test.options)
			form := r.open(formOf(chat.Field{Name: "tools", Options: options, Several: test.several, Optional: true, Values: []string{"gone", "tool3"}}))
			if field := form.Field("tools"); field.Type != test.want || !slices.Equal(field.Options, options) || !slices.Equal(field.Values, []string{"tool3"}) {
				t.Errorf("opened %+v", field)
			}
			chosen := options[test.options-1:]
			if test.several {
				chosen = options[2:]
			}
			if diff := cmp.Diff(values{"tools": chosen}, r.send(form, values{"tools": chosen})); diff != "" {
				t.Error(diff)
			}
			if got := r.send(form, values{"tools": nil}); len(got) > 0 {
				t.Errorf("with nothing chosen: %v", got)
			}
		})
	}
}

func TestLongOptionsAreShownAndReturnedWhole(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	long := numbered(strings.Repeat("the same start ", 60), 5) // more than the metadata holds
	options := slices.Concat(long, []string{"short", "<!channel>", "&amp;", "two\nlines", "a\u202eb", " padded ", ""})
	form := r.open(formOf(chat.Field{Name: "answer", Options: append(options, "short"), Several: true}))
	for _, option := range append(long, "<!channel>", `a\u202Eb`) {
		if !strings.Contains(form.Text, option) {
			t.Errorf("%q is not shown in %q", option, form.Text)
		}
	}
	if diff := cmp.Diff(values{"answer": options}, r.send(form, values{"answer": form.Field("answer").Options})); diff != "" {
		t.Error(diff)
	}
}

// The stand-in fails the test on any modal that Slack would call malformed.
func TestAnyFormIsAcceptedAndComesBackAsItWas(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			g := &cardMaker{Rand: rand.New(rand.NewPCG(seed, 1)), budget: 15000}
			text := func() string { return strings.ToValidUTF8(g.string(), "?") }
			form, want := formOf(), values{}
			for _, name := range numbered("field", 1+g.IntN(4)) {
				field := chat.Field{Name: name, Label: g.string(), Hint: g.string(), Long: pick(g, true, false), Several: pick(g, true, false), Optional: true}
				field.Values = []string{text() + text() + text()}
				if field.Options = some(g, 30, func() string { return strings.NewReplacer("\x00", "0", "\u202e", "1").Replace(text()) }); len(field.Options) > 0 {
					field.Values = []string{pick(g, field.Options...)}
				}
				if form.Fields = append(form.Fields, field); field.Values[0] != "" || len(field.Options) > 0 {
					want[name] = field.Values
				}
			}
			form.Title, form.Submit, form.Intro = g.string(), g.string(), some(g, 10, g.block)
			// A block that is over a modal's size by itself is rightly refused.
			form.Intro = slices.DeleteFunc(form.Intro, func(b chat.Block) bool { return len(layout.Plain([]chat.Block{b})) > maxModal })
			if diff := cmp.Diff(want, r.send(r.open(form), nil)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func FuzzSpread(f *testing.F) {
	for _, seed := range []string{"a line\n", "\n", "😀", "word ", strings.Repeat("x", 2999) + "\n"} {
		f.Add(seed, uint16(3001/len(seed)+1))
	}
	f.Fuzz(func(t *testing.T, unit string, times uint16) {
		text := strings.Repeat(strings.ToValidUTF8(unit, "?"), min(int(times), chat.MaxField/(len(unit)+1)))
		pieces := spread(text)
		short := !slices.ContainsFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return len(line) > maxInput })
		for i, piece := range pieces {
			if len(piece) > maxInput || !utf8.ValidString(piece) || piece == "" && text != "" || short && i < len(pieces)-1 && !strings.HasSuffix(piece, "\n") {
				t.Errorf("piece %d is %q", i, piece)
			}
		}
		if strings.Join(pieces, "") != text {
			t.Errorf("got %q", pieces)
		}
	})
}

func FuzzSubmission(f *testing.F) {
	for _, state := range []string{`{"lines":{"value":"a"}}`, `{"value":{"selected_options":[{"value":"=a"},7]}}`, `{"value":{"selected_option":null}}`} {
		f.Add(submission("U1", "C1", state))
	}
	a, err := New(Config{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: slacktest.New(f, slacktest.Options{}).URL()}, slog.Default())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		e, intact := a.submitted(gjson.Parse(payload))
		if e != nil && (e.Message != "" || e.Author.Local() == "" || e.Invocation.Command == "" || !intact && len(e.Invocation.Values) > 0) {
			t.Errorf("got %+v", e)
		}
	})
}
