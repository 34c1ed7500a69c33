package config

import (
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

func settings(yield func(Setting) bool) {
	for _, topic := range Reference {
		for _, s := range topic.Settings {
			if !yield(s) {
				return
			}
		}
	}
}

// Variable is the one that overrides a key of the [Reference], or "" if none does.
func Variable(key string) string {
	for s := range settings {
		if s.Key == key {
			return s.Variable
		}
	}
	return ""
}

// object reports whether an object is given, and refuses any key in it that the
// [Reference] does not have after the prefix.
func object(c document.Cursor, prefix string) bool {
	if !c.Given() {
		return false
	}
	var known []string
	for s := range settings {
		if rest, ok := strings.CutPrefix(s.Key, prefix); ok && rest != "" {
			key, _, _ := strings.Cut(rest, ".")
			if key = strings.TrimSuffix(key, "[]"); !slices.Contains(known, key) {
				known = append(known, key)
			}
		}
	}
	return c.Object(known...)
}
