package data

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/data/sheet"
	"github.com/reprise/reprise/storage/record"
)

type readArgs struct {
	Path  string `json:"path"`
	Sheet string `json:"sheet"`
}

type readOutput struct {
	tableOutput
	Notes []string `json:"notes"`
}

// TableRead returns table_read, which needs a workspace.
func TableRead() *tool.Tool {
	return define(tool.Spec{
		Name:        "table_read",
		Description: "Read a workspace CSV, TSV, JSON, JSON lines or xlsx file as a table.",
		Effect:      record.EffectRead,
		Schema:      object(`"path":{"type":"string"},"sheet":{"type":"string"}`, "path"),
		Outputs:     tableFields("notes"),
	}, timed(typed(func(ctx context.Context, call tool.Call, args readArgs) (readOutput, error) {
		out, err := read(ctx, call, args)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("it does not exist; list_files and find_files show what does")
		} else if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err // without the host's paths
		}
		if err != nil {
			return out, fmt.Errorf("cannot read %.200q: %w", args.Path, err)
		}
		return out, nil
	})))
}

func read(ctx context.Context, call tool.Call, args readArgs) (out readOutput, err error) {
	w, err := confine.Prepare(call.Workspace)
	if err != nil {
		return out, err
	}
	path, _, err := w.Resolve(args.Path)
	if err != nil {
		return out, err
	}
	file, info, err := w.Open(path)
	if err != nil {
		return out, err
	}
	defer file.Close()
	var notes []string
	out.tableOutput, err = putTable(call.Artifacts, func(stored io.Writer) (err error) {
		notes, err = sheet.Read(ctx, stored, sheet.File{ReaderAt: file, Name: path.Base(), Size: info.Size(), Sheet: args.Sheet})
		return err
	})
	if len(notes) > previewNotes {
		notes = append(notes[:previewNotes], fmt.Sprintf("There are %s.", plural(len(notes)-previewNotes, "more note")))
	}
	out.Notes = append([]string{}, notes...)
	out.Text = strings.Join(append(slices.Clip(notes), out.Text), "\n")
	return out, err
}
