package command

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/storage/record"
)

func TestBare(t *testing.T) {
	for typed, want := range map[string]string{
		"“fix‑export”.": "fix-export", "`fix—export`,": "fix-export", "*fix-export*": "fix-export", "(v2)": "v2", "‘my\u00a0plan.yaml’": "my plan.yaml",
		"./p.yaml": "./p.yaml", "*.example.org.": "*.example.org", "!room:example.org": "!room:example.org", "[::1]": "[::1]", "_private": "_private",
		"<fix-export>.": "fix-export", "<*.example.org>": "*.example.org", "“<5 min”": "<5 min",
	} {
		if got := bare(typed); got != want {
			t.Errorf("bare(%q) = %q", typed, got)
		}
	}
}

func TestFields(t *testing.T) {
	for text, want := range map[string][]string{
		`p.yaml a="b c" d=`:           {"p.yaml", "a=b c", "d="},
		"“my plan.yaml”\u00a0a=‘b c’": {"my plan.yaml", "a=b c"},
		`a=it's b=x="y"`:              {"a=it's", `b=x="y"`},
		`a='["x y"]' ""`:              {`a=["x y"]`, ""},
		`a=‘it’s down’ b='isn't'`:     {"a=it’s down", "b=isn't"},
		`a="say “hi” now" b="“x”"`:    {"a=say “hi” now", "b=“x”"},
		`a=“x“, b=”y z”.`:             {"a=x", "b=y z"},
		"a=1.2. b=x—y c=\"\u00a0 \"":  {"a=1.2.", "b=x—y", "c=\u00a0 "},
		`a="open`:                     nil,
		`a="x"y`:                      nil,
	} {
		if got, err := fields(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("fields(%q) = %q, %v", text, got, err)
		}
	}
}

func TestProseStaysAsTyped(t *testing.T) {
	const prose = "Run journalctl --no-pager, and look for “disk full”.\n'Tis often env=prod — sorry"
	p, err := sortProse("—match “Disk (a|b)” "+prose+" --COOLDOWN=1h", triggerOptions...)
	if err != nil || !slices.Equal(p.words, []string{prose}) || !maps.Equal(p.options, map[string]string{"match": "Disk (a|b)", "cooldown": "1h"}) {
		t.Errorf("%q, %v", p, err)
	}
	for text, want := range map[string]string{"look --mtach=x": `did you mean "match"`, "look --match": "has no value", `--match="x`: "not closed", "--match=a --match=b": "twice"} {
		if _, err := sortProse(text, triggerOptions...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAnOptionTypedExactlyIsThatOption(t *testing.T) {
	if got, err := choose(record.Question{Options: []string{"Restart?", "Restart"}}, "Restart"); err != nil || got[0] != "Restart" {
		t.Errorf("%q, %v", got, err)
	}
}

func FuzzFields(f *testing.F) {
	f.Add(`a="say “hi” now" —match ‘it’s’.`)
	f.Add("\"'`\xff")
	f.Fuzz(func(t *testing.T, text string) {
		if words, err := fields(text); !strings.ContainsAny(text, quotes) && (err != nil || !slices.Equal(words, strings.Fields(text))) {
			t.Errorf("%q has no quotes, and gives %q, %v", text, words, err)
		}
		if quoted, ok := quote(text); ok {
			if words, _ := fields("a=" + quoted + " b"); !slices.Equal(words, []string{"a=" + text, "b"}) {
				t.Errorf("%q reads back as %q", text, words)
			}
		}
		text = strings.TrimSpace(text)
		if p, err := sortProse(text, triggerOptions...); err == nil && len(p.options) == 0 && strings.Join(p.words, "") != text {
			t.Errorf("%q has become %q", text, p.words)
		}
	})
}
