package document

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/reprise/reprise/internal/lazy"
)

const noBreakSpaceFix = "replace each no-break space (U+00A0), which pasting leaves, with a plain space"

var (
	strayNoBreakSpace = lazy.Regexp(`(?m)(^ *-?|:)\x{a0}`)
	slashComment      = lazy.Regexp(`(?m)(^|\s)//`)
)

// syntaxProblem adds the likely fix to the parser's complaint.
func (r *yamlReader) syntaxProblem(err error) error {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("not valid YAML: %w", err)
	}
	cause, fix := failure.Message, "check the indentation, quotes and brackets"
	line := string(r.line(failure.Mark.Line))
	// The parser may notice a slip only a line or two later.
	nearby := strings.Join([]string{
		string(r.line(failure.ContextMark.Line)), string(r.line(failure.Mark.Line - 2)), string(r.line(failure.Mark.Line - 1)), line,
	}, "\n")
	switch {
	case strings.Contains(cause, "anchor"): // the parser quotes the name, which may be a password
		cause, fix = "unknown anchor", `put a value that starts with "*" in quotes`
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		fix = "indent with spaces, not tabs"
	case strayNoBreakSpace().MatchString(nearby):
		fix = noBreakSpaceFix + " on this line and above it"
	case slashComment().MatchString(nearby):
		fix = `start a comment with "#", not "//"`
	case strings.HasPrefix(line, "```"):
		fix = "remove the code fence and any text around it"
	case strings.Contains(cause, "escape"):
		fix = "put text with backslashes in single quotes"
	case strings.Contains(cause, "cannot start any token"):
		fix = `put a value that starts with "@", "%" or a backtick in quotes`
	case strings.Contains(cause, "mapping values"):
		fix = `put a value that holds ": " in quotes, and check the indentation`
	case strings.Contains(cause, "expected ','") && strings.Contains(line, "${"):
		fix = `inside {…} or […], put a value that holds ${…} in quotes`
	case failure.ContextMark.Line > 0 && failure.ContextMark.Line != failure.Mark.Line:
		fix += fmt.Sprintf(" from line %d on", failure.ContextMark.Line)
	}
	return Problem{Line: failure.Mark.Line, Text: fmt.Sprintf("not valid YAML (%s); %s", cause, fix)}
}
