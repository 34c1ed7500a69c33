package slacktest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// rule checks a decoded JSON value. Its error starts with the path to the fault.
type rule func(value any) error

// fields are the rules of an object's members. A name ending in "?" is optional.
type fields map[string]rule

func (f fields) check(value any) error {
	o, ok := value.(object)
	if !ok {
		return fmt.Errorf(": %v is not an object", value)
	}
	for name := range f {
		if _, ok := o[name]; !ok && !strings.HasSuffix(name, "?") {
			return fmt.Errorf(".%s: missing", name)
		}
	}
	for name, member := range o {
		check := f[name]
		if check == nil {
			check = f[name+"?"]
		}
		if check == nil && name != "type" {
			return fmt.Errorf(".%s: unknown, or not modelled", name)
		}
		if check != nil {
			if err := check(member); err != nil {
				return fmt.Errorf(".%s%w", name, err)
			}
		}
	}
	return nil
}

// types are the objects allowed in one place, by their "type".
type types map[string]fields

func (t types) check(value any) error {
	f, ok := t[at(value, "type")]
	if !ok {
		return fmt.Errorf(".type: %q is not allowed here, or not modelled", at(value, "type"))
	}
	return f.check(value)
}

// list allows 1 to most items.
func list(most int, item rule) rule {
	return func(value any) error {
		items, _ := value.([]any)
		if len(items) == 0 || len(items) > most {
			return fmt.Errorf(": %d items, not 1 to %d", len(items), most)
		}
		for i, value := range items {
			if err := item(value); err != nil {
				return fmt.Errorf("[%d]%w", i, err)
			}
		}
		return nil
	}
}

// chars allows a string of 1 to most characters.
func chars(most int) rule {
	return func(value any) error {
		s, _ := value.(string)
		if n := utf8.RuneCountInString(s); n == 0 || n > most {
			return fmt.Errorf(": %d characters, not 1 to %d", n, most)
		}
		return nil
	}
}

func matching(pattern string) rule {
	re := regexp.MustCompile(pattern)
	return func(value any) error {
		if s, _ := value.(string); !re.MatchString(s) {
			return fmt.Errorf(": %q does not match %s", value, pattern)
		}
		return nil
	}
}

func upTo(most float64) rule {
	return func(value any) error {
		if n, ok := value.(float64); !ok || n < 0 || n > most {
			return fmt.Errorf(": %v is not 0 to %v", value, most)
		}
		return nil
	}
}

func oneOf(allowed ...any) rule {
	return func(value any) error {
		if !slices.Contains(allowed, value) {
			return fmt.Errorf(": %v is none of %v", value, allowed)
		}
		return nil
	}
}

// member is a member of a decoded object, or nil.
func member(value any, name string) any {
	o, _ := value.(object)
	return o[name]
}

// at is a member that is a string, or "".
func at(value any, name string) string {
	s, _ := member(value, name).(string)
	return s
}

// items is a member that is an array, or nil.
func items(value any, name string) []any {
	all, _ := member(value, name).([]any)
	return all
}
