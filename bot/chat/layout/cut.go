package layout

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/chat"
)

func sizeOf(text chat.Text) (size int) {
	for _, span := range text {
		size += len(Link(span.Text, span.URL))
	}
	return size
}

// cutText splits text so that head is no larger than size, keeping links and mentions whole.
// It reuses text's memory for tail.
func cutText(text chat.Text, size int) (head, tail chat.Text) {
	for i, span := range text {
		if n := sizeOf(text[i : i+1]); n <= size {
			size -= n
			continue
		}
		head = slices.Clone(text[:i])
		if span.URL == "" && span.User == "" {
			if span.Text, text[i].Text = Cut(span.Text, size); span.Text != "" {
				head = append(head, span)
			}
		}
		return head, text[i:]
	}
	return text, nil
}

// Cut splits s so that head has at most n bytes. It cuts after a line or
// else a word if one ends in the second half, and never inside a character.
func Cut(s string, n int) (head, tail string) {
	if len(s) <= n {
		return s, ""
	}
	for _, separator := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(s[:n], separator); i >= n/2 {
			return s[:i+1], s[i+1:]
		}
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n], s[n:]
}

// Clip shortens s to at most n bytes, and marks the cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	head, _ := Cut(s, n-len("…"))
	return head + "…"
}
