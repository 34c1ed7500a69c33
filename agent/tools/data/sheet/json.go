package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

// maxJSON is the largest JSON file, which is held in memory.
const maxJSON = 128 << 20

var (
	looksLikeJSON   = lazy.Regexp(`^(\[\s*)?\{\s*"`)
	looksLikeMarkup = lazy.Regexp(`^<(?i:!doctype|html|\?xml|table)`)
)

// json reads a list of objects, an object that holds one such list, or objects one after another.
func (r *reading) json(out io.Writer) error {
	if r.Size > maxJSON {
		return fmt.Errorf("it is JSON larger than the limit of %d MiB; split it, or save it as CSV", maxJSON>>20)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, r.Size+bytes.MinRead))
	if _, err := buffer.ReadFrom(r.text()); err != nil {
		return err
	}
	source := bytes.TrimRight(buffer.Bytes(), " \t\r\n")
	if !utf8.Valid(source) {
		return errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if !json.Valid(source) {
		return table.FromObjects(out, func(yield func(string, error) bool) { r.eachValue(source, yield) })
	}
	root := gjson.ParseBytes(source)
	if !root.IsObject() {
		return table.FromList(out, root)
	}
	var lists []string
	var rows gjson.Result
	for key, value := range root.ForEach {
		if value.IsArray() && value.Get("0").IsObject() {
			lists, rows = append(lists, key.Str), value
		}
	}
	switch {
	case len(lists) > 1:
		return fmt.Errorf("it holds several lists of rows (%s); save the one to read in a file of its own", document.Join(lists))
	case len(lists) == 1:
		r.note("The rows are those under %s.", document.Quote(lists[0]))
		return table.FromList(out, rows)
	}
	r.note("The file is one object, which is read as one row.")
	return table.FromObjects(out, func(yield func(string, error) bool) { yield(root.Raw, nil) })
}

func (r *reading) eachValue(source []byte, yield func(string, error) bool) {
	for values := json.NewDecoder(bytes.NewReader(source)); ; {
		var value json.RawMessage
		err := values.Decode(&value)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			at, rest := len(source), source[values.InputOffset():]
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest, &value)); ok {
				at -= len(rest) - max(int(syntax.Offset)-1, 0)
			}
			err = fmt.Errorf("line %d is not valid JSON (%w); correct it, or export the file again", 1+bytes.Count(source[:at], []byte("\n")), err)
		} else {
			err = r.ctx.Err()
		}
		if !yield(string(value), err) || err != nil {
			return
		}
	}
}
