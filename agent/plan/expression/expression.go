// Package expression works out the ${…} of a plan.
//
// The syntax and its parser are expr-lang's. Its machine is not used, because a
// plan needs what that lacks: decimal numbers, objects that keep their order, an
// error for a missing field, a bound on time, and the same result at signing as
// at running.
package expression

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/reprise/reprise/internal/document"
)

// MaxLength is the most bytes between "${" and its "}".
const MaxLength = 2000

type value = *document.Node

// Template is text with any number of ${…} in it. "$${" stands for "${".
type Template struct {
	texts       []string // one before each expression, and one after the last
	Expressions []*Expression
}

// Expression is what one ${…} holds.
type Expression struct {
	Source     string
	References []Reference
	run        code
}

// Reference is a name that an expression reads.
type Reference struct {
	Name  string
	Field string // read from it, if the expression spells one out
}

// ParseTemplate finds and compiles the expressions in text.
func ParseTemplate(text string) (*Template, error) {
	t := new(Template)
	var literal strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if found && strings.HasSuffix(before, "$") {
			literal.WriteString(before + "{")
			text = rest
			continue
		}
		t.texts = append(t.texts, literal.String()+before)
		literal.Reset()
		if !found {
			return t, nil
		}
		end := closingBrace(rest)
		if end < 0 {
			return nil, fmt.Errorf(`%s has no closing "}" within %d bytes; if it holds " #", put the whole value in quotes`, document.Quote("${"+rest), MaxLength)
		}
		e, err := Parse(rest[:end])
		if err != nil {
			return nil, err
		}
		t.Expressions, text = append(t.Expressions, e), rest[end+1:]
	}
}

// closingBrace skips the braces of strings and objects. It returns -1 if there is none in reach.
func closingBrace(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text) && i <= MaxLength; i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// Parse compiles an expression that has no ${ and } around it.
func Parse(source string) (_ *Expression, err error) {
	e := &Expression{Source: source}
	defer e.catch(&err)
	if len(source) > MaxLength {
		fail("it is longer than %d bytes", MaxLength)
	}
	tree, err := parser.Parse(source)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		fail("not an expression (%s)", document.Clip(syntax.Message))
	} else if err != nil {
		return nil, err
	}
	c := compiler{source: []rune(source)}
	e.run = c.compile(tree.Node)
	e.References = c.references
	return e, nil
}

// String is the expression as a message shows it.
func (e *Expression) String() string { return "${" + document.Clip(e.Source) + "}" }

// Alone returns the expression that is the template's whole text, or nil.
func (t *Template) Alone() *Expression {
	if len(t.Expressions) == 1 && t.texts[0] == "" && t.texts[1] == "" {
		return t.Expressions[0]
	}
	return nil
}

// Expand fills in the template. An expression that stands alone keeps its type.
func (t *Template) Expand(s *Scope) (*document.Node, error) {
	return t.ExpandWith(s, func(_, value string) (string, error) { return value, nil })
}

// Texts returns the text before each expression, and after the last.
func (t *Template) Texts() []string { return t.texts }

// ExpandWith is like Expand, and passes each value that goes into text through escape, with all that is before it.
func (t *Template) ExpandWith(s *Scope, escape func(before, value string) (string, error)) (*document.Node, error) {
	if e := t.Alone(); e != nil {
		return e.Evaluate(s)
	}
	var text strings.Builder
	for i, e := range t.Expressions {
		v, err := e.evaluate(s, func(v value) value { return document.Text(s.spell(v)) })
		if err != nil {
			return nil, err
		}
		text.WriteString(t.texts[i])
		escaped, err := escape(text.String(), v.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e, err)
		}
		text.WriteString(escaped)
	}
	text.WriteString(t.texts[len(t.Expressions)])
	return document.Text(text.String()), nil
}

// Evaluate works out the value. It may share nodes with the scope's values.
func (e *Expression) Evaluate(s *Scope) (*document.Node, error) { return e.evaluate(s, s.weigh) }

func (e *Expression) evaluate(s *Scope, finish func(value) value) (_ value, err error) {
	defer e.catch(&err)
	s.variables = s.variables[:0]
	return finish(e.run(s)), nil
}

// failure unwinds a compilation or an evaluation, as in text/template. It never leaves the package.
type failure string

func fail(format string, args ...any) { panic(failure(fmt.Sprintf(format, args...))) }

func (e *Expression) catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = fmt.Errorf("%s: %s", e, cause)
	default:
		panic(cause)
	}
}
