package console

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/reprise/reprise/bot/chat"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func everyBlock() chat.Card {
	return question(
		chat.Heading{Text: text("Why the export is late")},
		chat.Paragraph{Text: chat.Text{
			{Text: "The job "}, {Text: "nightly-export-7d9f", Style: chat.Mono}, {Text: " waits on a lock that "},
			{Text: "alice", User: alice}, {Text: " took, "}, {Text: "not on disk", Style: chat.Strike}, {Text: ". See "},
			{Text: "the ", URL: "https://example.org/runbook"}, {Text: "runbook", Style: chat.Bold, URL: "https://example.org/runbook"},
			{Text: " or "}, {Text: "https://example.org", URL: "https://example.org"}, {Text: ".\nA second line."},
		}},
		chat.List{Items: []chat.Item{
			{Number: 9, Text: text("Find the session that holds the lock on the exports table")},
			{Depth: 1, Text: text("数据库连接池已满，导出任务正在等待可用的连接")},
			{Number: 10, Text: text("End it")},
		}},
		chat.Quote{Text: text("canceling statement due to lock timeout while updating tuple")},
		chat.Code{Language: "sh", Source: "kubectl -n prod rollout restart deployment/nightly-export --timeout=90s\n\techo \x1b[2Jok\r\u202e\n"},
		chat.Table{Head: row("Pod", "State", "Why"), Rows: [][]chat.Text{
			row("export-1", "Waiting", "Blocked by a migration that has held its lock since midnight"),
			row("导出-2", "", "Fine"),
		}},
		chat.Table{Head: row("Image", "Digest"), Rows: [][]chat.Text{
			row("example.org/team/export:1.42", "sha256:9f2c41d09f2c41d0"),
			row("example.org/team/api:7", "sha256:77aa"),
		}},
		chat.Rule{},
		steps(step(chat.MarkDone, "sql_query 12 ms"), step(chat.MarkFailed, "shell exited with 1: the deployment was not found in prod")),
		chat.Note{Text: text("Expires in an hour")},
	)
}

func TestGolden(t *testing.T) {
	for name, p := range map[string]page{"pipe": {}, "80": {width: 80}, "40": {width: 40}, "colour": {width: 60, colour: true}} {
		t.Run(name, func(t *testing.T) {
			got := strings.ReplaceAll(strings.Join(p.card(everyBlock()), "\n")+"\n", "\x1b", "␛")
			path := "testdata/" + name + ".golden"
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRenderIsPlainOffATerminal(t *testing.T) {
	var out strings.Builder
	if err := Render(question(chat.Heading{Text: text("Run?")}), &out); err != nil {
		t.Fatal(err)
	}
	if want := "Run?\n\nApprove: !approve K7Q2MX\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestTablesFitAndLoseNothing(t *testing.T) {
	letters := []rune("abc界語")
	cell := rapid.Map(rapid.StringOfN(rapid.RuneFrom(append([]rune(" \n"), letters...)), 0, 40, -1), text)
	rapid.Check(t, func(t *rapid.T) {
		columns, width := rapid.IntRange(1, 6).Draw(t, "columns"), rapid.IntRange(10, 100).Draw(t, "width")
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, columns, columns), 0, 4).Draw(t, "rows")
		lines := page{width: width, colour: true}.table(chat.Table{Head: slices.Repeat(row("H"), columns), Rows: rows})
		for _, line := range lines {
			if ansi.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		all := slices.Concat(slices.Concat(rows...)...).String()
		for _, letter := range letters {
			if got, want := strings.Count(strings.Join(lines, ""), string(letter)), strings.Count(all, string(letter)); got != want {
				t.Fatalf("%c appears %d times, want %d", letter, got, want)
			}
		}
	})
}

func FuzzNoControlSurvives(f *testing.F) {
	for _, seed := range []string{
		"\x1b[2J", "\x1b[31mred", "\x1b]52;c;aGk=\a", "rm -rf /\rls", "a\b\bb", "\u009b2J", "\x9b2J", "\xc2",
		"\u202egnp.exe", "\u2066\u061c\u200f", "\u2028\x7f\x00", "界\t👩‍💻 e\u0301\n",
	} {
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(7))
	}
	ownStyles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	f.Fuzz(func(t *testing.T, s string, width uint8) {
		half := len(s) / 2
		spans := chat.Text{{Text: s[:half]}, {Text: s[half:]}, {Text: s, URL: s + "/", Style: chat.Strike}}
		card := chat.Card{
			Blocks: []chat.Block{
				chat.Paragraph{Text: spans}, chat.Heading{Text: spans}, chat.Note{Text: spans}, chat.Quote{Text: spans},
				chat.Code{Language: s, Source: s}, chat.List{Items: []chat.Item{{Text: spans}}},
				chat.Table{Head: []chat.Text{spans}, Rows: [][]chat.Text{{spans}}},
				steps(chat.Step{Mark: chat.Mark(s), Text: spans}),
			},
			Buttons: []chat.Button{{Label: s, Invocation: chat.Invocation{Command: s, Text: s}}},
		}
		for _, colour := range []bool{false, true} {
			out := strings.Join(page{int(width), colour}.card(card), "\n")
			if colour {
				out = ownStyles.ReplaceAllString(out, "")
			}
			if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool {
				const layoutAndMarks = "\n\t\u061c\u200e\u200f" // prose keeps its direction marks
				return !strings.ContainsRune(layoutAndMarks, r) && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
			}) {
				t.Fatalf("a control survived in %q", out)
			}
		}
	})
}

func BenchmarkLayOut(b *testing.B) {
	card := everyBlock()
	for b.Loop() {
		page{width: 80, colour: true}.card(card)
	}
}
