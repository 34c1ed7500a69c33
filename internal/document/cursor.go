package document

import (
	"slices"
	"strconv"
	"time"

	"github.com/reprise/reprise/internal/suggest"
)

// Cursor reads typed values at one place in a document. Where the value is
// absent or null a method returns zero; where it is wrong it also adds a problem.
type Cursor struct {
	Node     *Node  // nil if absent
	Where    string // names the place in problems
	line     int
	problems *Problems
}

// At starts reading at n.
func (p *Problems) At(n *Node, where string) Cursor {
	return Cursor{Node: n, Where: where, line: n.Line, problems: p}
}

// Fail adds a problem at this place.
func (c Cursor) Fail(format string, args ...any) { c.problems.Add(c.line, c.Where, format, args...) }

// Given reports whether there is a value other than null.
func (c Cursor) Given() bool { return c.Node != nil && c.Node.Kind != Null }

// Is reports whether a value of that kind is given.
func (c Cursor) Is(kind Kind) bool {
	if c.Given() && c.Node.Kind != kind {
		c.Fail("must be %s, not %s", kind, c.Node.Kind)
	}
	return c.Given() && c.Node.Kind == kind
}

// Object is like Is(Object), and adds a problem for each key that is not known.
func (c Cursor) Object(known ...string) bool {
	if !c.Given() {
		return false
	}
	if c.Node.Kind != Object {
		c.Fail("must be an object, not %s; its keys are: %s", c.Node.Kind, Join(known))
		return false
	}
	for _, f := range c.Node.Fields {
		if !slices.Contains(known, f.Key) && !c.problems.Full() {
			c.problems.Add(f.Line, c.Where, "unknown key %s%s", Quote(clipKey(f.Key)), Alternatives(f.Key, "the keys", known))
		}
	}
	return true
}

// Alternatives ends a message about a wrong name with the nearest known one, or else all of them.
func Alternatives[S ~string](typed S, what string, known []S) string {
	if hint := suggest.Hint(typed, known); hint != "" {
		return hint
	}
	return "; " + what + " are: " + Join(known)
}

// Key moves to the value of key.
func (c Cursor) Key(key string) Cursor {
	if c.Node != nil {
		for _, f := range c.Node.Fields {
			if f.Key == key {
				return c.field(f)
			}
		}
	}
	return c.field(Field{Key: key, Line: c.line})
}

func (c Cursor) field(f Field) Cursor {
	if c.Where != "" {
		c.Where += "."
	}
	return Cursor{Node: f.Value, Where: c.Where + clipKey(f.Key), line: f.Line, problems: c.problems}
}

// Fields visits each key of an object.
func (c Cursor) Fields(yield func(string, Cursor) bool) {
	if !c.Is(Object) {
		return
	}
	for _, f := range c.Node.Fields {
		if c.problems.Full() || !yield(f.Key, c.field(f)) {
			return
		}
	}
}

// Items visits each item of a list.
func (c Cursor) Items(yield func(int, Cursor) bool) {
	if !c.Is(List) {
		return
	}
	for i, item := range c.Node.Items {
		if c.problems.Full() || !yield(i, c.problems.At(item, c.Where+"["+strconv.Itoa(i)+"]")) {
			return
		}
	}
}

// Text reads any scalar as it was written, so 1.10 is "1.10".
func (c Cursor) Text() string {
	if !c.Given() {
		return ""
	}
	if c.Node.Kind == List || c.Node.Kind == Object {
		c.Fail("must be text, not %s", c.Node.Kind)
	}
	return c.Node.Text
}

// Bool reads true or false.
func (c Cursor) Bool() bool {
	if !c.Given() {
		return false
	}
	value, ok := ParseBool(c.Node.Text)
	if !ok {
		c.Fail("must be true or false")
	}
	return value
}

// Count reads a whole number above zero.
func (c Cursor) Count() int {
	if !c.Given() {
		return 0
	}
	count, err := strconv.Atoi(c.Node.Text)
	if err != nil || count < 1 {
		c.Fail("must be a whole number above zero, in digits only")
	}
	return count
}

// Duration reads a time above zero.
func (c Cursor) Duration() time.Duration {
	if !c.Given() {
		return 0
	}
	duration, err := time.ParseDuration(c.Node.Text)
	if err != nil || duration <= 0 {
		c.Fail("must be a time above zero with its unit, such as 90s, 15m or 24h")
	}
	return duration
}

// OneOf reads one of the allowed words.
func OneOf[S ~string](c Cursor, allowed ...S) S {
	if !c.Given() {
		return ""
	}
	word := S(c.Node.Text)
	if !slices.Contains(allowed, word) {
		c.Fail("must be one of %s%s", Join(allowed), suggest.Hint(word, allowed))
		return ""
	}
	return word
}
