package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/tidwall/gjson"
)

// FromJSON writes a list of row objects as a stored table.
func FromJSON(w io.Writer, list []byte) error {
	if !json.Valid(list) {
		return errNoList
	}
	return FromList(w, gjson.ParseBytes(list))
}

var errNoList = errors.New("a table must be a JSON list of row objects")

// FromList is [FromJSON] for JSON that is known to be valid.
func FromList(w io.Writer, list gjson.Result) error {
	if !list.IsArray() {
		return errNoList
	}
	return FromObjects(w, func(yield func(string, error) bool) {
		list.ForEach(func(_, row gjson.Result) bool { return yield(row.Raw, nil) })
	})
}

// FromObjects writes valid JSON objects as a stored table. Its columns are every key, in the order
// of first use, so it ranges over objects twice.
func FromObjects(w io.Writer, objects iter.Seq2[string, error]) error {
	var columns []string
	places, number := map[string]int{}, 0
	var lastUse []int
	for object, err := range objects {
		if err != nil {
			return err
		}
		parsed := gjson.Parse(object)
		if number++; !parsed.IsObject() {
			return fmt.Errorf(`row %d is not an object; write each row like {"name": "a", "size": 1}`, number)
		}
		if len(object) > 2*MaxRowBytes { // its keys and layout are not stored
			return errLargeRow(number)
		}
		if err := CheckSize(0, number); err != nil {
			return err
		}
		for key := range parsed.ForEach {
			place, known := places[key.Str]
			switch {
			case !known && len(columns) == MaxColumns:
				return fmt.Errorf("the rows have more than the limit of %d different keys; use fewer", MaxColumns)
			case !known:
				places[key.Str], columns, lastUse = len(columns), append(columns, key.Str), append(lastUse, number)
			case lastUse[place] == number:
				return fmt.Errorf("row %d has the key %.80q twice; keep one", number, key.Str)
			default:
				lastUse[place] = number
			}
		}
	}
	out, err := NewWriter(w, columns)
	if err != nil {
		return err
	}
	row := make([]Cell, len(columns))
	for object, err := range objects {
		if err != nil {
			return err
		}
		clear(row)
		for key, value := range gjson.Parse(object).ForEach {
			place, known := places[key.Str]
			if !known {
				return errors.New("the rows changed while they were read; try again")
			}
			row[place] = FromValue(value.Raw)
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	return out.Flush()
}
