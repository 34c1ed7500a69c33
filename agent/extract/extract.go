// Package extract gets the text out of a document.
package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/reprise/reprise/internal/document"
)

const (
	// MaxBytes is the size of the largest document.
	MaxBytes = 32 << 20
	// maxHTML is lower because a page's tree takes many times its size.
	maxHTML = 8 << 20
)

// Text returns the text of a Markdown, plain text, HTML or PDF document, in UTF-8 with \n
// for line ends. HTML keeps its headings as Markdown's, and each page of a PDF gets one.
// It gives up on a PDF when ctx ends.
func Text(ctx context.Context, name string, data []byte) (string, error) {
	text, err := read(ctx, name, data)
	if err != nil {
		return "", fmt.Errorf("%s %w", document.Quote(name), err)
	}
	return text, nil
}

func read(ctx context.Context, name string, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", tooLarge(MaxBytes)
	}
	if bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \t\r\n"), []byte("%PDF-")) {
		return fromPDF(ctx, data, pdfTimeout)
	}
	text, ok := Plain(data)
	if !ok {
		return "", errors.New("is not Markdown, text, HTML or PDF; save it as one of those")
	}
	if isHTML(name, text) {
		return fromHTML(text)
	}
	return text, nil
}

func tooLarge(limit int) error {
	return fmt.Errorf("is larger than %d MiB; split it into several files", limit>>20)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Plain decodes a text file and leaves any markup as it is. It reports false for one that is not text.
func Plain(data []byte) (text string, ok bool) {
	// The guess looks only at the start, and takes plain ASCII there for Windows-1252.
	if encoding, _, certain := charset.DetermineEncoding(data, ""); certain || !utf8.Valid(data) {
		var err error
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return "", false
		}
	}
	// A log may hold a stray control character, but a tenth of compressed data is such.
	controls := 0
	for _, c := range data {
		if c < '\a' || (c > '\r' && c < ' ' && c != '\x1b') {
			controls++
		}
	}
	if bytes.IndexByte(data, 0) >= 0 || controls > 1+len(data)/50 {
		return "", false
	}
	return lineEnds.Replace(strings.ToValidUTF8(strings.TrimLeft(string(data), "\uFEFF"), "\uFFFD")), true
}

// isHTML asks the name only about text that starts with a tag, since Markdown may do so too.
func isHTML(name, text string) bool {
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 1024)]))
	extension := strings.ToLower(path.Ext(name))
	switch {
	case !strings.HasPrefix(start, "<"):
		return false
	case slices.Contains([]string{".html", ".htm", ".xhtml"}, extension), strings.Contains(start, "<!doctype html"), strings.Contains(start, "<html"):
		return true
	}
	return !slices.Contains([]string{".md", ".markdown", ".mdx"}, extension) && strings.HasPrefix(http.DetectContentType([]byte(start)), "text/html")
}
