// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/hbollon/go-edlib"
)

// maxLength bounds the work: nothing longer is a typo of a name.
const maxLength = 128

// Nearest returns the known name closest to typed, if one is close enough.
func Nearest[S ~string](typed S, known []S) (best S, found bool) {
	if len(typed) > maxLength {
		return best, false
	}
	least := max(1, len(typed)/3) + 1
	for _, name := range known {
		distance := edlib.OSADamerauLevenshteinDistance(strings.ToLower(string(typed)), strings.ToLower(string(name)))
		if distance < least {
			best, least, found = name, distance, true
		}
	}
	return best, found
}

// Hint is ` (did you mean "name"?)`, or "" when no known name is close.
func Hint[S ~string](typed S, known []S) string {
	if name, ok := Nearest(typed, known); ok {
		return fmt.Sprintf(" (did you mean %q?)", name)
	}
	return ""
}
