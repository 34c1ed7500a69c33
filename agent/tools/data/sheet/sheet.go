// Package sheet reads a table from a file as people save it: CSV, TSV, JSON, JSON lines or xlsx.
//
// Whatever it leaves out or has to assume, it says in a note.
package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reprise/reprise/agent/table"
)

// File is a file to read. It is read more than once, so that none of it need stay in memory.
type File struct {
	io.ReaderAt
	Name  string
	Size  int64
	Sheet string // of a workbook; empty for the first
}

var errEmpty = errors.New("it holds no table; check the export that made it")

// reading is the state of one call of Read.
type reading struct {
	File
	ctx   context.Context
	notes []string
}

func (r *reading) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// Read writes file as a stored table.
func Read(ctx context.Context, out io.Writer, file File) (notes []string, err error) {
	r := &reading{File: file, ctx: ctx}
	err = r.read(out)
	return r.notes, err
}

func (r *reading) read(out io.Writer) error {
	if r.Size > table.MaxBytes {
		return fmt.Errorf("it is larger than the limit of %d MiB; split it", table.MaxBytes>>20)
	}
	head, err := io.ReadAll(io.LimitReader(r.text(), 256<<10))
	if err != nil {
		return err
	}
	extension := strings.ToLower(filepath.Ext(r.Name))
	start := bytes.TrimSpace(head)
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return r.workbook(out)
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("it is an old .xls workbook or has a password; save it as .xlsx or CSV, without one")
	case r.Sheet != "":
		return errors.New("it is not an xlsx workbook, so it has no sheets; leave out sheet")
	case len(start) == 0:
		return errEmpty
	case slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension), looksLikeJSON().Match(start):
		return r.json(out)
	case looksLikeMarkup().Match(start):
		return errors.New("it is HTML or XML, as a failed download often is; export it as CSV or xlsx")
	}
	return r.delimited(out, string(head), extension)
}

// text starts to read the file as UTF-8, or as what its byte order mark says.
func (r *reading) text() io.Reader {
	return transform.NewReader(io.NewSectionReader(r, 0, r.Size), unicode.BOMOverride(transform.Nop))
}
