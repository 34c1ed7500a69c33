package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reprise/reprise/internal/lazy"
)

// ReadFile reads enough of a file for [Parse] to read or refuse it.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

var openingFence = lazy.Regexp("^(\\s*)(```+)(?i:ya?ml|json)?[ \t]*")

// plainText undoes what saving or pasting did to a source, and keeps each line's number.
func plainText(source []byte) ([]byte, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if fence := openingFence().FindSubmatch(text); fence != nil {
		if body, closed := bytes.CutSuffix(bytes.TrimRight(text[len(fence[0]):], " \t\n"), fence[2]); closed {
			return append(bytes.Clone(fence[1]), body...), nil
		}
	}
	return text, nil
}
