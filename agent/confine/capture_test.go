package confine

import (
	"io"
	"strings"
	"testing"
)

func TestCaptureSaysWhatItLeavesOut(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "",
		"twelve bytes":                       "twelve bytes",
		strings.Repeat("0123456789", 9):      "012345\n[78 of 90 bytes left out]\n456789",
		"one\ntwo\nthree\nfour\nfive\nsix\n": "one\n[21 of 28 bytes left out]\nsix\n",
		"a" + strings.Repeat("é", 20) + "z":  "aéé\n[32 of 42 bytes left out]\nééz",
	} {
		for size := 1; size <= len(text)+1; size++ {
			c := &Capture{Limit: 12}
			for at := 0; at < len(text); at += size {
				_, _ = io.WriteString(c, text[at:min(at+size, len(text))])
			}
			if c.String() != want || c.Truncated() != (text != want) {
				t.Fatalf("%q in writes of %d gave %q, want %q", text, size, c, want)
			}
		}
	}
}
