package tool

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/suggest"
)

func types(s *jsonschema.Schema) []string {
	if s.Type != "" {
		return []string{s.Type}
	}
	return s.Types
}

func kindOf(schemaType string) document.Kind {
	switch schemaType {
	case "boolean":
		return document.Bool
	case "integer", "number":
		return document.Number
	case "string":
		return document.String
	case "array":
		return document.List
	case "object":
		return document.Object
	}
	return document.Null
}

func admits(s *jsonschema.Schema, n *document.Node) bool {
	return len(types(s)) == 0 || slices.ContainsFunc(types(s), func(name string) bool {
		return kindOf(name) == n.Kind && (name != "integer" || number(n) == math.Trunc(number(n)))
	})
}

// number is as precise as the schema's own bounds.
func number(n *document.Node) float64 {
	value, _ := strconv.ParseFloat(n.Text, 64)
	return value
}

func (e explainer) wrongType(want []string, n *document.Node, path string) []document.Problem {
	var names []string
	for _, name := range want {
		if name == "integer" {
			names = append(names, "a whole number")
		} else if name != "null" || len(want) == 1 {
			names = append(names, kindOf(name).String())
		}
	}
	got := n.Kind.String()
	if scalar := n.Kind == document.Number || n.Kind == document.Bool; scalar && !e.open[n] {
		got = document.Clip(n.Text)
		if slices.Contains(want, "string") {
			got += "; put it in quotes"
		}
	}
	if e.open[n] && slices.Contains(want, "string") {
		got += "; write ${string(…)} to make it text"
	}
	return misfit(n.Line, "argument %s must be %s, not %s", document.Quote(path), strings.Join(slices.Compact(names), " or "), got)
}

// unmet words the first of the schema's demands on n itself that n does not meet.
func unmet(s *jsonschema.Schema, n *document.Node) string {
	allowed := s.Enum
	if s.Const != nil {
		allowed = []any{*s.Const}
	}
	if demand := unlisted(allowed, n); demand != "" {
		return demand
	}
	switch n.Kind {
	case document.Number:
		if value := number(n); s.ExclusiveMinimum != nil && value <= *s.ExclusiveMinimum {
			return fmt.Sprint("be more than ", *s.ExclusiveMinimum)
		} else if s.ExclusiveMaximum != nil && value >= *s.ExclusiveMaximum {
			return fmt.Sprint("be less than ", *s.ExclusiveMaximum)
		}
		return outside(number(n), s.Minimum, s.Maximum, "be %s %v")
	case document.String:
		if s.Pattern != "" {
			if matched, _ := regexp.MatchString(s.Pattern, n.Text); !matched {
				return "match the pattern " + s.Pattern
			}
		}
		return outside(utf8.RuneCountInString(n.Text), s.MinLength, s.MaxLength, "have a length of %s %v")
	case document.List:
		return outside(len(n.Items), s.MinItems, s.MaxItems, "have a length of %s %v")
	default:
		return ""
	}
}

func unlisted(allowed []any, n *document.Node) string {
	if len(allowed) == 0 {
		return ""
	}
	var value any
	if n.Kind == document.List || n.Kind == document.Object || json.Unmarshal(n.JSON(), &value) != nil || slices.Contains(allowed, value) {
		return ""
	}
	names := make([]string, len(allowed))
	for i, option := range allowed {
		names[i] = fmt.Sprint(option)
	}
	if slices.Contains(names, n.Text) {
		return fmt.Sprintf("be one of %s, but not as %s", document.Join(names), n.Kind)
	}
	return "be one of " + document.Join(names) + suggest.Hint(n.Text, names)
}

func outside[N int | float64](value N, least, most *N, format string) string {
	switch {
	case least != nil && value < *least:
		return fmt.Sprintf(format, "at least", *least)
	case most != nil && value > *most:
		return fmt.Sprintf(format, "at most", *most)
	}
	return ""
}
