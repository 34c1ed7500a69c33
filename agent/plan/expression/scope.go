package expression

import (
	"fmt"

	"github.com/reprise/reprise/internal/document"
)

// Work is counted, not timed, so that a plan which passes on one machine passes on all.
const (
	baseWork     = 50_000
	workPerByte  = 4 // of the scope's data, so that linear work on a large output fits
	maxWork      = 4_000_000
	bytesPerWork = 16 // of text that is read or made
)

// Scope holds the values that expressions can name, and the work that they may still do together.
type Scope struct {
	values       map[string]value
	variables    []value // of let, and each predicate's item and index
	patterns     map[string]pattern
	size, worked int
}

// Define gives a name to a JSON value.
func (s *Scope) Define(name string, data []byte) error {
	v, err := document.ParseJSON(data)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	s.Set(name, v, len(data))
	return nil
}

// Set gives a name to a value that took size bytes as JSON.
func (s *Scope) Set(name string, v *document.Node, size int) {
	if s.values == nil {
		s.values = map[string]value{}
	}
	if s.values[name] != v {
		s.values[name], s.size = v, s.size+size
	}
}

// Worked counts the operations so far.
func (s *Scope) Worked() int { return s.worked }

func (s *Scope) spend(work int) {
	limit := min(baseWork+workPerByte*s.size, maxWork)
	if s.worked += work; s.worked > limit {
		fail("it takes more than the %d operations that this step may use; do the work in a step of its own", limit)
	}
}

// touch pays for one pass over the text, items or fields of v.
func (s *Scope) touch(v value) value {
	s.spend(len(v.Text)/bytesPerWork + len(v.Items) + len(v.Fields))
	return v
}

// weigh pays for a pass over everything under v. Values are shared, so a cheap one can be vast.
func (s *Scope) weigh(v value) value {
	s.weighAt(v, 0)
	return v
}

func (s *Scope) weighAt(v value, depth int) {
	if depth > document.MaxDepth {
		fail("values are nested more than %d deep", document.MaxDepth)
	}
	s.touch(v)
	for _, item := range v.Items {
		s.weighAt(item, depth+1)
	}
	for _, f := range v.Fields {
		s.spend(len(f.Key) / bytesPerWork)
		s.weighAt(f.Value, depth+1)
	}
}

func want(v value, kind document.Kind) value {
	if v.Kind != kind {
		fail("it needs %s, not %s%s", kind, v.Kind, conversion(v.Kind, kind))
	}
	return v
}

func conversion(from, to document.Kind) string {
	switch {
	case from == document.Null:
		return "; give a fallback with ??"
	case to == document.String:
		return "; convert it with string(…)"
	case from == document.String && to == document.Number:
		return "; convert it with int(…) or float(…)"
	case from == document.String && to != document.Bool:
		return "; read JSON text with fromJSON(…)"
	}
	return ""
}

func (s *Scope) text(v value) string   { return s.touch(want(v, document.String)).Text }
func (s *Scope) items(v value) []value { return s.touch(want(v, document.List)).Items }
func truth(v value) bool               { return want(v, document.Bool).True() }
func list(items []value) value         { return &document.Node{Kind: document.List, Items: items} }
func null() value                      { return &document.Node{} }

// spell is v as it appears inside text. Null has no spelling: "/srv/${name}" must not become "/srv/".
func (s *Scope) spell(v value) string {
	if v.Kind == document.String || v.Kind == document.Null {
		return s.text(v)
	}
	return string(s.weigh(v).JSON())
}

// field pays for the search, in which eight short keys count as one operation.
func (s *Scope) field(object value, name string) value {
	s.spend(len(object.Fields) * (1 + len(name)/bytesPerWork) / 8)
	return object.Get(name)
}

// member reads a field or an item. If lenient, a missing one is null.
func (s *Scope) member(of, key value, lenient bool) value {
	var found value
	switch of.Kind {
	case document.Object:
		name := s.text(key)
		if found = s.field(of, name); found == nil && !lenient {
			fail("there is no field %s%s", document.Quote(name), document.Alternatives(name, "the fields", of.Keys()))
		}
	case document.List:
		if key.Kind == document.String {
			fail("a list has no field %s; pick an item with [0], or count with len(…)", document.Quote(key.Text))
		}
		i := s.integer(key)
		if i < 0 {
			i += len(of.Items)
		}
		if 0 <= i && i < len(of.Items) {
			found = of.Items[i]
		} else if !lenient {
			fail("there is no item %s in a list of %d", key.Text, len(of.Items))
		}
	default:
		if of.Kind != document.Null || !lenient {
			fail("%s has no field or item %s%s", of.Kind, document.Quote(key.Text), conversion(of.Kind, document.Object))
		}
	}
	if found == nil {
		return null()
	}
	return found
}
