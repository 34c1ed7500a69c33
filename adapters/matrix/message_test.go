package matrix

import (
	"strings"
	"testing"
)

func TestMention(t *testing.T) {
	const pill = `<a href="https://matrix.to/#/%40reprise%3Ax.org">Ops &amp; Co</a>`
	for _, c := range []struct {
		text, markup, want string
		mentioned          bool
	}{
		{"Ops & Co: !plan it", pill + ": !plan it", "!plan it", true},
		{"ask Ops & Co", "ask " + pill, "ask Ops & Co", true},
		{"[Ops & Co](https://matrix.to/#/%40reprise%3Ax.org) hi", pill + " hi", "hi", true},
		{"@Reprise,\u00a0/plan", "", "/plan", true},
		{"@reprise:x.org hi", "", "hi", true},
		{"Helper: hi", "", "hi", true},
		{"@reprise", "", "", true},
		{"@reprise:other.org hi", "", "@reprise:other.org hi", false},
		{"@reprise-test hi", "", "@reprise-test hi", false},
		{"reprise is slow", "", "reprise is slow", false},
	} {
		if got, mentioned := withoutMention(c.text, c.markup, "@reprise:x.org", "Helper"); got != c.want || mentioned != c.mentioned {
			t.Errorf("%q gave %q, %v", c.text, got, mentioned)
		}
	}
}

func TestLinksOfAnAlertAreKept(t *testing.T) {
	got := hiddenLinks("Disk full", `<a href="https://g.example/d?a=1&amp;b=2"><b>Disk</b> full</a> <a href="https://matrix.to/#/@a:b">a</a>`)
	if got != "Disk full (https://g.example/d?a=1&b=2)" {
		t.Error(got)
	}
}

func FuzzMentionOnlyTakesOffTheStart(f *testing.F) {
	f.Add("Bot: hi", `<a href="matrix:u/reprise:x.org">Bot</a>: hi`, "İ")
	f.Fuzz(func(t *testing.T, text, markup, nickname string) {
		if got, _ := withoutMention(text, markup, "@reprise:x.org", nickname); !strings.HasSuffix(strings.TrimSpace(text), got) {
			t.Errorf("%q gave %q", text, got)
		}
	})
}
