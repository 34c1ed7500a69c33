package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a source, which keep a small one from growing through its aliases.
const (
	MaxBytes    = 1 << 20
	MaxValues   = 200_000
	maxExpanded = 2 * MaxBytes
)

// Parse reads one document of YAML or JSON, which may be in a code fence. An empty source is null.
//
// Only JSON's spellings make an unquoted value a number, so 0755, 1_000 and
// 2026-01-02 stay text, as do yes and no. Tags are refused.
func Parse(source []byte) (*Node, error) {
	source, err := plainText(source)
	if err != nil {
		return nil, err
	}
	// YAML reads nearly all JSON, but not surrogate pairs or long keys.
	if json.Valid(source) {
		return ParseJSON(source)
	}
	r, marks := yamlReader{source: []rune(string(source))}, 0
	for i, c := range r.source {
		switch c {
		case ',', ':', '[', '{': // the parser holds a kilobyte for each until its outermost bracket closes
			if marks++; marks > MaxValues {
				return nil, fmt.Errorf("it is YAML with more than %d commas, colons and brackets; keep large data in a file of its own", MaxValues)
			}
		case '\n':
			r.lineEnds = append(r.lineEnds, i)
		case '\u0085', '\u2028', '\u2029': // the parser ends a line here, and an editor does not
			return nil, Problem{Line: len(r.lineEnds) + 1, Text: fmt.Sprintf(`%U is an invisible line break; remove it, or write \u%04x inside double quotes`, c, c)}
		}
	}
	root, decoder := &Node{}, yaml.NewDecoder(bytes.NewReader(source))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, r.syntaxProblem(err)
		}
		n, err := r.value(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case root.Kind == Null:
			root = n
		case n.Kind != Null:
			return nil, Problem{Line: n.Line, Text: `a second document starts here; remove the "---" above it, or move it to its own file`}
		}
	}
}

type yamlReader struct {
	source        []rune
	lineEnds      []int
	values, bytes int // read so far, aliases expanded
}

// line returns the text of a line, counted from 1.
func (r *yamlReader) line(number int) []rune {
	if number < 1 || number > len(r.lineEnds)+1 {
		return nil
	}
	start, end := 0, len(r.source)
	if number > 1 {
		start = r.lineEnds[number-2] + 1
	}
	if number <= len(r.lineEnds) {
		end = r.lineEnds[number-1]
	}
	return r.source[start:end]
}

func (r *yamlReader) value(y *yaml.Node, depth int) (*Node, error) {
	r.values++
	r.bytes += len(y.Value)
	switch {
	case r.values > MaxValues || r.bytes > maxExpanded:
		return nil, Problem{Line: y.Line, Text: fmt.Sprintf("the document is past the limit of %d values or %d MiB, counting what aliases repeat", MaxValues, maxExpanded>>20)}
	case r.tagged(y):
		return nil, Problem{Line: y.Line, Text: `YAML takes a leading "!" for a tag; put the value in quotes`}
	case y.Kind == yaml.AliasNode:
		return r.value(y.Alias, depth)
	case y.Kind == yaml.ScalarNode:
		n := &Node{Kind: String, Line: y.Line, Text: y.Value}
		if y.Style == 0 {
			n.Kind = unquotedKind(y.Value)
		}
		if n.Kind == Number && Oversized(n.Text) {
			return nil, oversized(y.Line)
		}
		return n, nil
	case depth == MaxDepth:
		return nil, tooDeep(y.Line)
	case y.Kind == yaml.MappingNode:
		return r.object(y, depth+1)
	}
	n := &Node{Kind: List, Line: y.Line}
	for _, child := range y.Content {
		item, err := r.value(child, depth+1)
		if err != nil {
			return nil, err
		}
		n.Items = append(n.Items, item)
	}
	return n, nil
}

// tagged also looks at the source, since the parser drops a bare "!" without
// trace and would turn `! grep x` into its opposite.
func (r *yamlReader) tagged(y *yaml.Node) bool {
	line := r.line(y.Line)
	at := max(0, y.Column-1)
	if y.Anchor != "" {
		at += len("&" + y.Anchor)
		for at < len(line) && line[at] == ' ' {
			at++
		}
	}
	return y.Style&yaml.TaggedStyle != 0 || at < len(line) && line[at] == '!'
}

func unquotedKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if IsNumber(text) {
		return Number
	}
	return String
}

func (r *yamlReader) object(y *yaml.Node, depth int) (*Node, error) {
	n := &Node{Kind: Object, Line: y.Line}
	seen := map[string]bool{}
	var merged []*Node
	for i := 0; i < len(y.Content); i += 2 {
		key, err := r.value(y.Content[i], depth)
		if err != nil {
			return nil, err
		}
		field := Field{Key: key.Text, Line: key.Line}
		if field.Value, err = r.value(y.Content[i+1], depth); err != nil {
			return nil, err
		}
		switch {
		case key.Kind == List || key.Kind == Object:
			return nil, Problem{Line: key.Line, Text: `a key must be text; put a value that starts with "{{" in quotes`}
		case y.Content[i].Style == 0 && strings.HasPrefix(field.Key, "\u00a0"): // it looks like indentation
			return nil, Problem{Line: key.Line, Text: noBreakSpaceFix}
		case seen[field.Key]:
			return nil, repeated(field)
		case field.Key != mergeKey || y.Content[i].Style != 0:
			n.Fields = append(n.Fields, field)
		case field.Value.Kind == List:
			merged = field.Value.Items
		default:
			merged = []*Node{field.Value}
		}
		seen[field.Key] = true
	}
	for _, base := range merged {
		if base.Kind != Object {
			return nil, Problem{Line: base.Line, Text: `"<<" takes an object or a list of objects`}
		}
		for _, field := range base.Fields {
			if !seen[field.Key] {
				seen[field.Key] = true
				n.Fields = append(n.Fields, field)
			}
		}
	}
	return n, nil
}

const mergeKey = "<<"
