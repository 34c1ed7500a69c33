// Package document reads and writes YAML and JSON as one tree of JSON values
// that keeps lines, the order of keys and every digit.
//
// Its errors never quote a value, because a value may be a secret.
package document

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Limits on any document.
const (
	MaxDepth       = 64   // lists and objects inside each other
	MaxDigits      = 1000 // characters of one number
	maxExponentLen = 3    // digits; arithmetic on 1e999999 takes a million of them
)

// Kind is the JSON type of a value.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

// String names the kind for a person, as in "must be a list".
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "an object"}[k]
}

// Node is one value.
type Node struct {
	Kind   Kind
	Line   int     // from 1; 0 if it was not read from a source of several lines
	Text   string  // of a scalar, as it was written
	Items  []*Node // of a list
	Fields []Field // of an object; no key is repeated
}

// Field is one key of an object and its value.
type Field struct {
	Key   string
	Line  int
	Value *Node
}

// Text makes a string.
func Text(text string) *Node { return &Node{Kind: String, Text: text} }

// Boolean makes true or false.
func Boolean(value bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(value)} }

// Get returns the value of key, or nil.
func (n *Node) Get(key string) *Node {
	for _, f := range n.Fields {
		if f.Key == key {
			return f.Value
		}
	}
	return nil
}

// Add appends a key that the object does not have yet.
func (n *Node) Add(key string, value *Node) {
	n.Fields = append(n.Fields, Field{Key: key, Value: value})
}

// Keys lists an object's keys.
func (n *Node) Keys() []string {
	keys := make([]string, len(n.Fields))
	for i, f := range n.Fields {
		keys[i] = f.Key
	}
	return keys
}

// True reports whether n is the boolean true.
func (n *Node) True() bool { return n.Kind == Bool && strings.EqualFold(n.Text, "true") }

// Sort puts the keys of every object under n in byte order.
func (n *Node) Sort() {
	slices.SortFunc(n.Fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	for _, f := range n.Fields {
		f.Value.Sort()
	}
	for _, item := range n.Items {
		item.Sort()
	}
}

// JSON writes n without spaces, and with the string escapes of RFC 8785.
// Digests are taken of these bytes, so they must not follow encoding/json,
// whose escapes have changed between releases.
func (n *Node) JSON() json.RawMessage { return n.appendJSON(nil) }

func (n *Node) appendJSON(out []byte) []byte {
	switch n.Kind {
	case Bool:
		return strconv.AppendBool(out, n.True())
	case Number:
		return append(out, n.Text...)
	case String:
		return appendString(out, n.Text)
	case List:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		for i, f := range n.Fields {
			if i > 0 {
				out = append(out, ',')
			}
			out = f.Value.appendJSON(append(appendString(out, f.Key), ':'))
		}
		return append(out, '}')
	default:
		return append(out, "null"...)
	}
}

func appendString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for _, c := range []byte(text) {
		if c >= ' ' && c != '"' && c != '\\' {
			out = append(out, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			out = append(out, '\\', `"\bfnrt`[i])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(out, '"')
}

// IsNumber reports whether text is a number as JSON writes one.
func IsNumber(text string) bool {
	return text != "" && strings.Trim(text, "0123456789.eE+-") == "" && json.Valid([]byte(text))
}

// Oversized reports whether a number is past the limits.
func Oversized(number string) bool {
	_, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	return len(number) > MaxDigits || len(strings.TrimLeft(exponent, "+-")) > maxExponentLen
}

// ParseBool reads true, yes or on and their opposites, in any case.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
