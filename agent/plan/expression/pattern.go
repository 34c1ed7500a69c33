package expression

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

// Limits on a regular expression.
const (
	maxPattern = 1000 // bytes
	maxProgram = 2500 // instructions, with repeats written out
)

// maxPatternWork is what the patterns of one plan's inputs may take to compile, in operations.
const maxPatternWork = 1_000_000

var errPatterns = errors.New("the plan's patterns are too large together; use + or * in place of long counted repeats, and (?i) only on narrow ranges")

// Patterns compiles regular expressions within a budget for them all.
type Patterns struct{ worked int }

// Compile reads a regular expression from a plan.
func (p *Patterns) Compile(source string) (*regexp.Regexp, error) {
	compiled, err := compilePattern(source, func(work int) error {
		if p.worked += work; p.worked > maxPatternWork {
			return errPatterns
		}
		return nil
	})
	return compiled.Regexp, err
}

// pattern is a regular expression whose cost for each byte of text is bounded.
type pattern struct {
	*regexp.Regexp
	size int
}

// compilePattern pays for each costly part before it is done.
func compilePattern(source string, pay func(work int) error) (p pattern, err error) {
	if len(source) > maxPattern {
		return p, fmt.Errorf("the pattern is longer than %d bytes", maxPattern)
	}
	if err := pay(10*len(source) + foldingWork(source)); err != nil {
		return p, err
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return p, fmt.Errorf("%s; use RE2 syntax, which has no lookaheads", document.Clip(err.Error()))
	}
	// Compiling writes each repeat out, and may copy a class's ranges for each.
	parts, ranges := measure(tree)
	if parts > 2*maxProgram {
		return p, errLargePattern
	}
	if err := pay(ranges / 16); err != nil {
		return p, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return p, errLargePattern
	}
	p.size = len(program.Inst)
	if err := pay(10 * p.size); err != nil {
		return p, err
	}
	p.Regexp, err = regexp.Compile(source)
	return p, err
}

var errLargePattern = errors.New("the pattern is too large; use + or * in place of long counted repeats")

// measure counts the leaves of a pattern and the ranges of its classes, with repeats written out.
func measure(tree *syntax.Regexp) (leaves, ranges int) {
	switch {
	case tree.Op == syntax.OpLiteral:
		return len(tree.Rune), 0
	case len(tree.Sub) == 0:
		return 1, len(tree.Rune) / 2
	}
	times := max(1, tree.Min, tree.Max)
	for _, sub := range tree.Sub {
		l, r := measure(sub)
		leaves, ranges = leaves+times*l, ranges+times*r
	}
	return leaves, ranges
}

var (
	ignoresCase = lazy.Regexp(`\(\?[a-zA-Z]*i`)
	wideRange   = lazy.Regexp(`-(\\x\{[[:xdigit:]]{4}|[\x{1000}-\x{10ffff}])`)
)

// foldingWork is the cost of (?i), for which the parser visits each character of each range.
func foldingWork(source string) (work int) {
	if !ignoresCase().MatchString(source) {
		return 0
	}
	return 15_000 * len(wideRange().FindAllString(source, -1))
}

func (s *Scope) matches(subject, source value) bool {
	p, known := s.patterns[s.text(source)]
	if !known {
		var err error
		if p, err = compilePattern(source.Text, func(work int) error { s.spend(work); return nil }); err != nil {
			fail("%v", err)
		}
		if s.patterns == nil {
			s.patterns = map[string]pattern{}
		}
		s.patterns[source.Text] = p
	}
	s.spend(p.size * len(s.text(subject)) / (4 * bytesPerWork))
	return p.MatchString(subject.Text)
}
