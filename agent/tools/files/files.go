// Package files holds the tools that read and write a workspace's files.
//
// A call that passes a limit fails, and a search counts what it could not read.
// Plans pass results on with nobody watching, so a part must never pass for the whole.
package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
)

const (
	maxText    = 4 << 20 // bytes of a file read whole or written, of one line, and of a search's matches
	maxResults = 10_000  // entries, paths or matches in one result
	maxVisited = 500_000 // entries that one search looks at
)

// Tools returns list_files, read_file, find_files, grep, write_file and edit_file.
func Tools() []*tool.Tool {
	w := new(writer)
	return []*tool.Tool{listTool(), readTool(), findTool(), grepTool(), w.writeTool(), w.editTool()}
}

// inWorkspace runs do on the place that name leads to, and words its failure.
func inWorkspace[Out any](call tool.Call, verb, name string, do func(*confine.Workspace, confine.Path) (Out, error)) (out Out, err error) {
	w, err := confine.Prepare(call.Workspace)
	if err != nil {
		return out, err
	}
	path, _, err := w.Resolve(name)
	if err == nil {
		out, err = do(w, path)
	}
	if err != nil {
		return out, fmt.Errorf("cannot %s %.200q: %w", verb, cmp.Or(name, "."), explain(err))
	}
	return out, nil
}

// explain adds the next step to the system's errors, and drops the host's paths.
func explain(err error) error {
	var errno syscall.Errno
	switch {
	case !errors.As(err, &errno):
		return err
	case errors.Is(errno, fs.ErrNotExist):
		return errors.New("it does not exist; list_files and find_files show what does")
	case errno == syscall.EISDIR:
		return errors.New("it is a folder; list_files shows what it holds")
	case errno == syscall.ENOTDIR:
		return errors.New("the path treats a file as a folder; check it with list_files")
	}
	return errno
}
