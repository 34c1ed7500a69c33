package extract

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// pdf writes a file with a page for each content stream. It has no index of its objects, which readers must rebuild.
func pdf(streams ...string) []byte {
	var kids, objects string
	for i, stream := range streams {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write([]byte(stream))
		_ = w.Close()
		n := 3 + 2*i
		kids += fmt.Sprintf("%d 0 R ", n)
		objects += fmt.Sprintf("%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R"+
			"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>> endobj\n"+
			"%[2]d 0 obj <</Filter/FlateDecode/Length %d>> stream\n%s\nendstream endobj\n", n, n+1, packed.Len(), &packed)
	}
	return fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj\n%strailer <</Root 1 0 R>>\n%%%%EOF",
		len(streams), kids, objects)
}

func shows(text string) string { return "BT /F 12 Tf 50 700 Td " + text + " ET\n" }

func TestText(t *testing.T) {
	ascii := strings.Repeat("x", 2000)
	for _, c := range []struct{ name, data, want string }{
		{"empty.txt", "", ""},
		{"mark.md", "\uFEFF# Café\r\nold\rmac", "# Café\nold\nmac"},
		{"late.txt", ascii + "é", ascii + "é"},
		{"windows.txt", "caf\xe9 \x80", "café €"},
		{"utf16.txt", "\xff\xfeh\x00\xe9\x00", "hé"},
		{"colour.log", "\x1b[31mred\x1b[0m", "\x1b[31mred\x1b[0m"},
		{"misnamed.pdf", "just text", "just text"},
		{"readme.md", "<p>logo</p>\n# Title", "<p>logo</p>\n# Title"},
		{"page.txt", "<!DOCTYPE html><nav>Home</nav><h2>A</h2><script>x</script><pre># b</pre>", "## A\n\n```\n# b\n```"},
		{"japanese.html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"scan.bin", string(pdf(shows(`[(caf\351)-400(menu)] TJ`), "", shows("(# two) Tj"))), "# Page 1\n\ncafé menu\n\n# Page 3\n\n    # two"},
	} {
		if got, err := Text(t.Context(), c.name, []byte(c.data)); got != c.want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"image.txt": {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "is not Markdown, text, HTML or PDF"},
		"huge.txt":  {strings.Repeat("a", MaxBytes+1), "larger than 32 MiB"},
		"deep.html": {strings.Repeat("<div>", 10_000), "nested too deeply"},
		"blank.pdf": {string(pdf("0 0 9 9 re f")), "no text"},
		"cut.pdf":   {"%PDF-1.7\n1 0 obj <<", "damaged"},
		"loop.pdf":  {strings.Replace(string(pdf("")), "Kids[3", "Kids[2", 1), "damaged"},
	} {
		if _, err := Text(t.Context(), name, []byte(c.data)); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gave %v; want %q", name, err, c.want)
		}
	}
}

func TestASlowPDFIsStoppedAndTheNextIsRead(t *testing.T) {
	if _, err := fromPDF(t.Context(), pdf(strings.Repeat(shows("(a) Tj"), 300_000)), 50*time.Millisecond); !errors.Is(err, errSlow) {
		t.Errorf("got %v", err)
	}
	if text, err := Text(t.Context(), "next.pdf", pdf(shows("(fine) Tj"))); !strings.HasSuffix(text, "fine") {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAPDFIsGivenUpWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	slow := pdf(strings.Repeat(shows("(a) Tj"), 300_000))
	if _, err := Text(ctx, "slow.pdf", slow); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while reading, got %v", err)
	}
	turn <- struct{}{}
	defer func() { <-turn }()
	if _, err := Text(ctx, "slow.pdf", slow); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while waiting, got %v", err)
	}
}

// FuzzText has no PDF among its seeds, since the fuzzer cannot see into WebAssembly.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"# a\r\n", "\xff\xfea\x00", "<html><pre><nav>a</nav></pre><a href=//b>c"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, _ := Text(t.Context(), "f", data); !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Errorf("%q cannot be stored", text)
		}
	})
}
