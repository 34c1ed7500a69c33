package table

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func store(t *testing.T, list string) *bytes.Buffer {
	t.Helper()
	var stored bytes.Buffer
	if err := FromJSON(&stored, []byte(list)); err != nil {
		t.Fatal(err)
	}
	return &stored
}

func TestObjectsKeepOrderAndDigits(t *testing.T) {
	var got strings.Builder
	stored := store(t, ` [{"z": 9007199254740993, "a": "x\n\"é"}, {"m": [1, {"k": "]"}], "z": 0.10000000000000000001, "a": true}]`)
	want := `[{"z":9007199254740993,"a":"x\n\"é","m":null},{"z":0.10000000000000000001,"a":true,"m":[1,{"k":"]"}]}]`
	if err := WriteJSON(&got, stored); err != nil || got.String() != want {
		t.Errorf("got %s, %v", &got, err)
	}
}

func TestBadLists(t *testing.T) {
	for list, want := range map[string]string{
		``: "list of row objects", `{"a":1}`: "list of row objects", `[{"a":1},2]`: "row 2 is not an object", `[{"a":1,"a":2}]`: `"a" twice`,
	} {
		if err := FromJSON(io.Discard, []byte(list)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", list, err, want)
		}
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	for list, want := range map[string]string{
		`[{"=h":"=1+1","n":-5},{"=h":" @x","n":"-5"},{"=h":"a,b","n":null}]`: "'=h,n\n'=1+1,-5\n\" '@x\",'-5\n\"a,b\",\n",
		`[{"a":"x;=1"},{"a":"\u00a0+1"},{"a":["y;@z"]}]`:                     "a\nx;'=1\n\"\u00a0'+1\"\n\"[\"\"y;'@z\"\"]\"\n",
		`[{"a":1},{"a":null}]`: "a\n1\n\"\"\n",
	} {
		var got strings.Builder
		if err := WriteCSV(&got, store(t, list)); err != nil || got.String() != want {
			t.Errorf("got %q, %v; want %q", &got, err, want)
		}
	}
}

func TestPreviewCountsEveryRow(t *testing.T) {
	columns, rows, total, err := Preview(store(t, `[{"a":"x","b":null},{"a":2},{"a":3}]`), 1)
	if diff := cmp.Diff([]any{[]string{"a", "b"}, [][]string{{"x", ""}}, 3, nil}, []any{columns, rows, total, err}); diff != "" {
		t.Error(diff)
	}
}

func TestDistinct(t *testing.T) {
	if diff := cmp.Diff([]string{"id", "id_3", "column_3", "id_2"}, Distinct([]string{"id", "id", "", "id_2"})); diff != "" {
		t.Error(diff)
	}
}

func TestCellsThatShareALongTextAreNotCopied(t *testing.T) {
	w, _ := NewWriter(io.Discard, make([]string, 100))
	err := w.Write(slices.Repeat([]Cell{{Text, strings.Repeat("x", 1<<20)}}, 100))
	if err == nil || !strings.Contains(err.Error(), "row 1 is larger") || cap(w.pending) > 1<<20 {
		t.Errorf("got %v, and a buffer of %d bytes", err, cap(w.pending))
	}
}

func TestRowLimit(t *testing.T) {
	w, err := NewWriter(io.Discard, []string{"a"})
	for row := make([]Cell, 1); err == nil; {
		err = w.Write(row)
	}
	if w.Rows() != MaxRows+1 || !strings.Contains(err.Error(), "limit of 2000000 rows") {
		t.Errorf("row %d: %v", w.Rows(), err)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(`[{"a":-1.5e3,"b":"x\\\"","c":[{}],"":null},{}]`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = WriteCSV(io.Discard, strings.NewReader(text)) // as a stored table it is most likely damaged
		var stored, list, again bytes.Buffer
		if FromJSON(&stored, []byte(text)) != nil {
			return
		}
		if err := WriteJSON(&list, bytes.NewReader(stored.Bytes())); err != nil || !json.Valid(list.Bytes()) {
			t.Fatalf("%s: %v", &list, err)
		}
		if err := FromJSON(&again, list.Bytes()); strings.ToValidUTF8(text, "") == text && (err != nil || again.String() != stored.String()) {
			t.Errorf("%s became %s, %v", &stored, &again, err)
		}
	})
}
