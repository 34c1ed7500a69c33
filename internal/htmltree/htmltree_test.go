package htmltree

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestWellFormedPagesAreUnchanged(t *testing.T) {
	const page = `<html><head></head><body><p><a href="/x" title="&lt;b&gt;">a <b>b</b></a><br/><code>c</code></p><xmp><i>d</i></xmp></body></html>`
	root, err := Parse(strings.Replace(page, "&lt;b&gt;", "<b>", 1))
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := html.Render(&got, root); err != nil || got.String() != page {
		t.Errorf("got %s, %v", &got, err)
	}
}

func TestTooManyTags(t *testing.T) {
	if _, err := Parse(strings.Repeat("<p>", MaxTags+1)); err == nil {
		t.Error("it was parsed")
	}
}

func FuzzTreeGrowsOnlyWithItsSource(f *testing.F) {
	reopening := "<p>"
	for i := range 100 {
		reopening += fmt.Sprintf("<B a=%d><font\tb=%[1]d>", i)
	}
	f.Add(reopening + strings.Repeat("<p>x", 100))
	f.Add("<table><a>x<td><b>y</p><select><i>")
	f.Fuzz(func(t *testing.T, source string) {
		root, err := Parse(source)
		if err != nil {
			return
		}
		if nodes := len(slices.Collect(root.Descendants())); nodes > 5*(1+strings.Count(source, "<")) {
			t.Errorf("%d nodes", nodes)
		}
	})
}
