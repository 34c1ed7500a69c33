// Package lazy puts off work until its result is needed, so that start-up does not pay for it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern at its first use, and panics then if it is not valid.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
