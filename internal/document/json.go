package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// ParseJSON reads one JSON value. It refuses a repeated key, on which two readers could disagree.
func ParseJSON(source []byte) (*Node, error) {
	// Token alone would accept a value with more after it.
	if !json.Valid(source) {
		return nil, fmt.Errorf("not valid JSON: %w", json.Unmarshal(source, new(json.RawMessage)))
	}
	r := jsonReader{decoder: json.NewDecoder(bytes.NewReader(source)), source: source, line: firstLine(source)}
	r.decoder.UseNumber()
	return r.value(0)
}

// CountValues tells how large a tree JSON would make, without making it. An empty list or object counts twice.
func CountValues(source []byte) int {
	n := 1
	for i, quoted := 0, false; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			n++
		}
	}
	return n
}

// firstLine is 0 for a source of one line, where "line 1" would tell nobody anything.
func firstLine(source []byte) int {
	return min(1, bytes.Count(bytes.TrimSpace(source), []byte("\n")))
}

type jsonReader struct {
	decoder *json.Decoder
	source  []byte
	offset  int64 // up to which lines are counted
	line    int
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	if end := r.decoder.InputOffset(); r.line > 0 {
		r.line += bytes.Count(r.source[r.offset:end], []byte("\n"))
		r.offset = end
	}
	return token, err
}

func (r *jsonReader) value(depth int) (*Node, error) {
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	n := &Node{Line: r.line}
	switch token := token.(type) {
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(token)
	case string:
		n.Kind, n.Text = String, token
	case json.Number:
		n.Kind, n.Text = Number, string(token)
		if Oversized(n.Text) {
			return nil, oversized(n.Line)
		}
	case json.Delim:
		if depth == MaxDepth {
			return nil, tooDeep(n.Line)
		}
		if token == '[' {
			err = r.list(n, depth+1)
		} else {
			err = r.object(n, depth+1)
		}
		if err == nil {
			_, err = r.token()
		}
	}
	return n, err
}

func (r *jsonReader) list(n *Node, depth int) error {
	n.Kind = List
	for r.decoder.More() {
		item, err := r.value(depth)
		if err != nil {
			return err
		}
		n.Items = append(n.Items, item)
	}
	return nil
}

func (r *jsonReader) object(n *Node, depth int) error {
	n.Kind = Object
	seen := map[string]bool{}
	for r.decoder.More() {
		token, err := r.token()
		key, ok := token.(string)
		if !ok {
			return errors.Join(errors.New("expected a key"), err)
		}
		field := Field{Key: key, Line: r.line}
		if seen[key] {
			return repeated(field)
		}
		seen[key] = true
		if field.Value, err = r.value(depth); err != nil {
			return err
		}
		n.Fields = append(n.Fields, field)
	}
	return nil
}
