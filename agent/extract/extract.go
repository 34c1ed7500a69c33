// Package extract gets the text out of a document.
package extract

import (
	"fmt"
	"unicode/utf8"
)

// Text returns a document's text.
func Text(name string, data []byte) (string, error) {
	if !utf8.Valid(data) {
		return "", fmt.Errorf("%s is not text", name)
	}
	return string(data), nil
}
