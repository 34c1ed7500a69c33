package expression

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"github.com/reprise/reprise/internal/document"
)

// Limits on a regular expression.
const (
	maxPattern = 1000 // bytes
	maxProgram = 2500 // instructions, with repeats written out
)

// Pattern is a regular expression whose cost for each byte of text is bounded.
type Pattern struct {
	*regexp.Regexp
	size int
}

// CompilePattern reads a regular expression from a plan.
func CompilePattern(source string) (*Pattern, error) {
	if len(source) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxPattern)
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%s; use RE2 syntax, which has no lookaheads", document.Clip(err.Error()))
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return nil, errors.New("the pattern is too large; use + or * in place of long counted repeats")
	}
	compiled, err := regexp.Compile(source)
	return &Pattern{compiled, len(program.Inst)}, err
}

func (s *Scope) matches(subject, source value) bool {
	p := s.patterns[s.text(source)]
	if p == nil {
		var err error
		if p, err = CompilePattern(source.Text); err != nil {
			fail("%v", err)
		}
		s.spend(10 * (len(source.Text) + p.size))
		if s.patterns == nil {
			s.patterns = map[string]*Pattern{}
		}
		s.patterns[source.Text] = p
	}
	s.spend(p.size * len(s.text(subject)) / (4 * bytesPerWork))
	return p.MatchString(subject.Text)
}
