package command

import (
	"strings"
	"testing"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ text, anywhere, addressed string }{
		{"!plan fix it", "!plan fix it", "!plan fix it"},
		{"  !PLAN:\n fix\nit ", "!plan fix\nit", "!plan fix\nit"},
		{"！help", "!help", "!help"},
		{"!stop.", "!stop", "!stop"},
		{"/execute go", "", "!execute go"},
		{"`!approve 2ABCDE`", "", "!approve 2ABCDE"},
		{"`!approve 2ABCDE`.", "", "!approve 2ABCDE"},
		{"```\n!run p\n```", "", "!run p"},
		{"“!status”", "", "!status"},
		{"*!status*", "", "!status"},
		{"\u200b!run\u00a0p", "!run p", "!run p"},
		{"`!stop` does what?", "", ""},
		{"`!stop` or `!new`", "", ""},
		{"!deploy web", "", "!deploy web"},
		{"/exeucte go", "", "!exeucte go"},
		{"stop the server", "", ""},
		{"/tmp is full", "", ""},
		{"/run/lock is full", "", ""},
		{"!!! it is down", "", ""},
		{"!= means what?", "", ""},
		{"", "", ""},
	} {
		for addressed, want := range map[bool]string{false: c.anywhere, true: c.addressed} {
			i, ok := Parse(c.text, addressed)
			if ok != (want != "") || ok && i.String() != want {
				t.Errorf("Parse(%q, %t) = %q, %t; want %q", c.text, addressed, i, ok, want)
			}
		}
	}
}

func TestCodeAsPeopleTypeIt(t *testing.T) {
	for _, text := range []string{"2ABCDE", "2abcde", "`2ABCDE`", "“2abcde”.", "2ABCDE too risky", "Code 2ABCDE", "(#2abcde)", "*2ABCDE*", "2ABC\u200bDE"} {
		if got := CodeOf(chat.Invocation{Command: "Deny", Text: text}); got != "2ABCDE" {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := CodeOf(chat.Invocation{Command: "plan", Text: "2ABCDE"}); got != "" {
		t.Errorf("a request was taken for the code %q", got)
	}
}

func TestMistyped(t *testing.T) {
	for text, want := range map[string]bool{"!aprove 2ABCDE": true, "!Sttop.": true, "!deploy web": false, "!ping": false, "aprove": false} {
		if _, got := Mistyped(text); got != want {
			t.Errorf("Mistyped(%q) = %t", text, got)
		}
	}
}

func TestInputsAreUnambiguous(t *testing.T) {
	for want, words := range map[string][]string{"twice": {"a=1", "a=2"}, "name=value": {"a", "=", "1"}} {
		if _, err := Inputs(words); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", words, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("!run “a b” c='d'")
	f.Add("`/Approve 2abcde`")
	f.Fuzz(func(t *testing.T, text string) {
		i, ok := Parse(text, true)
		if !ok {
			return
		}
		if again, ok := Parse(i.String(), true); !ok || again.String() != i.String() {
			t.Errorf("%q is %q, which reads back as %q", text, i, again)
		}
		if span := view.Span(i.Text); strings.Count(span, "`") != 2 || strings.Contains(span, "\n") {
			t.Errorf("%q breaks out of %q", i.Text, span)
		}
		words, _ := fields(i.Text)
		_, _ = Inputs(words)
	})
}
