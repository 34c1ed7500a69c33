package document_test

import (
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/reprise/reprise/internal/document"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestAsPeopleSaveIt(t *testing.T) {
	const yaml, want = "# note\na: |\n  é😀\n  two\nb: 1\n", `{"a":"é😀\ntwo\n","b":1}`
	for name, source := range map[string]string{
		"plain":    yaml,
		"BOM":      "\ufeff" + yaml,
		"CRLF":     strings.ReplaceAll(yaml, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(yaml, "\n", "\r"),
		"UTF-16LE": inUTF16("\ufeff"+yaml, binary.LittleEndian),
		"UTF-16BE": inUTF16("\ufeff"+yaml, binary.BigEndian),
		"markers":  strings.Replace(yaml, "# note", "---", 1) + "---\n",
		"fence":    strings.Replace(yaml, "# note", "```yaml", 1) + "```\n\n",
		"Slack's":  "```" + strings.TrimSpace(yaml) + "```",
		"JSON":     "```json\n{\n\t\"a\":\n\t\"é\\ud83d\\ude00\\ntwo\\n\",\n\t\"b\": 1}\n```",
		"lax JSON": "{\n\n  'a': \"é😀\\ntwo\\n\",\n\n  b: 1,\n}",
	} {
		n, err := document.Parse([]byte(source))
		if err != nil || string(n.JSON()) != want {
			t.Errorf("%s: got %v, %v", name, n, err)
		} else if line := n.Fields[1].Line; line != 5 {
			t.Errorf("%s: b is on line %d", name, line)
		}
	}
}

var values = map[string]string{
	"": `null`,
	"[0755, 1_000, 0x1F, 2026-01-02, 12:30, no, .inf, +1]":        `["0755","1_000","0x1F","2026-01-02","12:30","no",".inf","+1"]`,
	"[1.10, 123456789012345678901234567890, 1e400, True, ~, '1']": `[1.10,123456789012345678901234567890,1e400,true,null,"1"]`,
	"a: &a {x: 1, y: 2}\nb: {<<: [*a], y: 3}":                     `{"a":{"x":1,"y":2},"b":{"y":3,"x":1}}`,
	`"<&>\u2028\u0001"`:         "\"<&>\u2028\\u0001\"",
	"a: |\n  ```\n  x\n  ```\n": "{\"a\":\"```\\nx\\n```\\n\"}",
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	for source, want := range values {
		if n, err := document.Parse([]byte(source)); err != nil || string(n.JSON()) != want {
			t.Errorf("%s: got %v, %v; want %s", source, n, err, want)
		}
	}
}

var refusals = map[string]string{
	"a:\n\tb: hunter2":            "line 2: not valid YAML (found character that cannot start any token); indent with spaces",
	"a: hunter2\na: 2":            `line 2: the key "a" is given twice`,
	"{\"a\": 1,\n\"a\": 2}":       `line 2: the key "a" is given twice`,
	"{a:hunter2, a:hunter2}":      `"a:…"`,
	"a: ! grep hunter2":           "put the value in quotes",
	"a: &x ! grep hunter2":        "put the value in quotes",
	"a: !hunter2":                 "put the value in quotes",
	"a: *hunter2":                 `starts with "*"`,
	"a: @hunter2":                 `starts with "@"`,
	"a: {{hunter2}}":              `starts with "{{"`,
	"a: {b: ${hunter2}}":          "holds ${…} in quotes",
	"a: echo hunter2: x":          `holds ": "`,
	`a: "C:\hunter2"`:             "single quotes",
	"a: \"hunter2\nb: 1\n":        "from line 1 on",
	"a: 1\n---\nb: 2":             "second document",
	"Here it is:\n```\na: 1\n```": "remove the code fence",
	"# x\u2028a: 1":               "line 1: U+2028 is an invisible line break",
	"a: caf\xe9":                  "save it as UTF-8",
	"\ufeffa: caf\xe9":            "save it as UTF-8",
	"a\x00:\x00":                  "save it as UTF-8",
	"a:\u00a0hunter2\nb: 1":       "no-break space",
	"a:\n\u00a0\u00a0b: 1":        "line 2: replace each no-break space",
	"// note\n{\n\"a\": 1}":       `not "//"`,
	"<<: 1":                       "takes an object",
	"a: 1e9999":                   "exponent",
	"[1e9999]":                    "exponent",
	"&a [*a]":                     "nested more than 64 deep",
}

func TestRefusals(t *testing.T) {
	check := func(source, want string) {
		t.Helper()
		_, err := document.Parse([]byte(source))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q", source, err, want)
		}
	}
	for source, want := range refusals {
		check(source, want)
	}
	check(strings.Repeat(" ", document.MaxBytes+1), "limit of 1 MiB")
	check(strings.Repeat("[", 65)+strings.Repeat("]", 65), "nested more than 64 deep")
	check("["+strings.Repeat("a,", document.MaxValues)+"]", "commas, colons and brackets")
	aliases := "- &a [x, x]\n"
	for c := 'b'; c <= 'z'; c++ {
		aliases += "- &" + string(c) + " [*" + string(c-1) + ", *" + string(c-1) + "]\n"
	}
	check(aliases, "counting what aliases repeat")
}

func TestCountValues(t *testing.T) {
	for source, want := range map[string]int{`1`: 1, `[1,2]`: 3, `{"a,[":"\",{","b":[null]}`: 4, `["\\",1]`: 3} {
		if got := document.CountValues([]byte(source)); got != want {
			t.Errorf("%s has %d values; want %d", source, got, want)
		}
	}
}

func roundTrip(t *testing.T, n *document.Node) {
	t.Helper()
	want := n.JSON()
	if !json.Valid(want) {
		t.Fatalf("not JSON: %s", want)
	}
	for _, written := range []string{string(want), n.YAML()} {
		if again, err := document.Parse([]byte(written)); err != nil {
			t.Fatalf("%s as %q: %v", want, written, err)
		} else if string(again.JSON()) != string(want) {
			t.Fatalf("%s as %q became %s", want, written, again.JSON())
		}
	}
}

func TestAnyTextSurvivesWriting(t *testing.T) {
	pieces := []string{
		"a", "1", "null", "true", "e", ".", " ", "  ", "\n", "\t", "\r", ":", "#", "-", "---", "...", "?", "!", "&", "*", "|", ">", "<<", "'", `"`,
		`\`, "`", "```", "${", "}", "[", ",", "%", "@", "~", "é", "😀", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		n, value := &document.Node{Kind: document.Object}, document.Text(text.String())
		n.Add(value.Text, value)
		n.Add("list", &document.Node{Kind: document.List, Items: []*document.Node{value, value}})
		roundTrip(t, n)
	}
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{values, refusals} {
		for source := range seeds {
			f.Add([]byte(source))
		}
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		if n, err := document.Parse(source); err == nil {
			roundTrip(t, &document.Node{Kind: document.List, Items: []*document.Node{n}})
		}
	})
}
