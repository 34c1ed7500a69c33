package expression

import (
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

func choose(condition, then, otherwise code) code {
	return func(s *Scope) value {
		if truth(condition(s)) {
			return then(s)
		}
		return otherwise(s)
	}
}

func unary(operator string, operand code) code {
	if apply := arithmetic[operator]; apply != nil {
		return func(s *Scope) value { return s.calculate(apply, whole(0), operand(s)) }
	}
	return func(s *Scope) value { return document.Boolean(!truth(operand(s))) }
}

func binary(operator string, left, right code) code {
	if test := tests[operator]; test != nil {
		return func(s *Scope) value { return document.Boolean(test(s, left(s), right(s))) }
	}
	switch operator {
	case "&&", "and":
		return func(s *Scope) value { return document.Boolean(truth(left(s)) && truth(right(s))) }
	case "||", "or":
		return func(s *Scope) value { return document.Boolean(truth(left(s)) || truth(right(s))) }
	case "??":
		return func(s *Scope) value {
			if v := left(s); v.Kind != document.Null {
				return v
			}
			return right(s)
		}
	case "..":
		return func(s *Scope) value { return s.count(s.integer(left(s)), s.integer(right(s))) }
	}
	apply := arithmetic[operator]
	if apply == nil {
		fail("plans do not support the operator %s", operator)
	}
	return func(s *Scope) value {
		a, b := left(s), right(s)
		if operator == "+" && a.Kind == document.String {
			return document.Text(s.text(a) + s.text(b))
		}
		return s.calculate(apply, a, b)
	}
}

var tests = map[string]func(s *Scope, a, b value) bool{
	"==":         (*Scope).equal,
	"!=":         func(s *Scope, a, b value) bool { return !s.equal(a, b) },
	"<":          func(s *Scope, a, b value) bool { return s.compare(a, b) < 0 },
	"<=":         func(s *Scope, a, b value) bool { return s.compare(a, b) <= 0 },
	">":          func(s *Scope, a, b value) bool { return s.compare(a, b) > 0 },
	">=":         func(s *Scope, a, b value) bool { return s.compare(a, b) >= 0 },
	"in":         (*Scope).in,
	"matches":    (*Scope).matches,
	"contains":   func(s *Scope, a, b value) bool { return strings.Contains(s.text(a), s.text(b)) },
	"startsWith": func(s *Scope, a, b value) bool { return strings.HasPrefix(s.text(a), s.text(b)) },
	"endsWith":   func(s *Scope, a, b value) bool { return strings.HasSuffix(s.text(a), s.text(b)) },
}

func (s *Scope) count(from, to int) value {
	s.spend(max(0, to-from+1))
	var items []value
	for i := from; i <= to; i++ {
		items = append(items, whole(i))
	}
	return list(items)
}

// compare orders two numbers or two texts.
func (s *Scope) compare(a, b value) int {
	s.spend(1)
	if a.Kind == document.String && b.Kind == document.String {
		return strings.Compare(s.text(a), s.text(b))
	}
	return s.decimal(a).Cmp(s.decimal(b))
}

func (s *Scope) equal(a, b value) bool {
	if s.spend(1); a.Kind != b.Kind || len(a.Fields) != len(b.Fields) {
		return false
	}
	switch a.Kind {
	case document.Number, document.String:
		return s.compare(a, b) == 0
	case document.List:
		return slices.EqualFunc(a.Items, b.Items, s.equal)
	case document.Object:
		return !slices.ContainsFunc(a.Fields, func(f document.Field) bool {
			other := s.field(b, f.Key)
			return other == nil || !s.equal(f.Value, other)
		})
	default:
		return a.True() == b.True()
	}
}

func (s *Scope) in(needle, haystack value) bool {
	if haystack.Kind == document.Object {
		return s.field(haystack, s.text(needle)) != nil
	}
	return slices.ContainsFunc(want(haystack, document.List).Items, func(item value) bool { return s.equal(needle, item) })
}
