package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func FuzzATreeIsInProportionToItsPage(f *testing.F) {
	var open strings.Builder
	for i := range 100 {
		fmt.Fprintf(&open, "<B id=%d>", i)
	}
	f.Add("<p>" + open.String() + strings.Repeat("<p>x", 100))
	f.Add("<svg><style><p>" + open.String() + strings.Repeat("<p>x", 100))
	f.Add("<p><a" + strings.Repeat(" x", 100) + ">" + strings.Repeat("<p>x", 100))
	f.Fuzz(func(t *testing.T, source string) {
		root, err := Parse(source)
		if err != nil {
			return
		}
		size := 0
		for _, n := range slices.Collect(root.Descendants()) {
			size += 1 + len(n.Attr)
		}
		if size > len(source)+3 {
			t.Errorf("%d bytes became %d nodes and attributes", len(source), size)
		}
	})
}

func TestFormattingKeepsItsText(t *testing.T) {
	const source = `<p><b>Bold <A href=/x>link</a></b> <img alt="a<b c"><xmp><i>raw</i></xmp>`
	got := readable(source, &url.URL{Scheme: "https", Host: "example.org"})
	for _, want := range []string{"Bold ", "https://example.org/x", "a<b c", "<i>raw</i>"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}
