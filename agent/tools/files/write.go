package files

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB; change it with shell", maxText>>20)

// writer makes one change at a time, so that two edits of a file both take effect.
type writer struct{ mu sync.Mutex }

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type writeOutput struct {
	Diff string `json:"diff"`
}

func (wr *writer) writeTool() *tool.Tool {
	t := tool.Typed(tool.Spec{
		Name:        "write_file",
		Description: "Create or replace a workspace file, with any missing folders.",
		Effect:      record.EffectWrite,
	}, func(_ context.Context, call tool.Call, args writeArgs) (writeOutput, error) {
		wr.mu.Lock()
		defer wr.mu.Unlock()
		return inWorkspace(call, "write", args.Path, func(w *confine.Workspace, path confine.Path) (writeOutput, error) {
			if strings.HasSuffix(args.Path, "/") {
				return writeOutput{}, errors.New("it ends in /; name a file, and its folders are made for it")
			}
			return write(w, path, args.Content)
		})
	})
	t.Assess = assess
	return t
}

func write(w *confine.Workspace, path confine.Path, content string) (writeOutput, error) {
	before, info, err := load(w, path)
	opaque := errors.Is(err, errBinary) || errors.Is(err, errTooLarge)
	if err == nil || opaque || errors.Is(err, fs.ErrNotExist) {
		err = replace(w, path, info, content)
	}
	switch {
	case err != nil:
		return writeOutput{}, err
	case opaque:
		return writeOutput{fmt.Sprintf("Replaced %s, which was %d bytes and binary or too large to compare.\n", shown(path), info.Size())}, nil
	case info == nil:
		return writeOutput{udiff.Unified(os.DevNull, "b/"+shown(path), "", content)}, nil
	}
	return writeOutput{diff(path, before, content)}, nil
}

func diff(path confine.Path, before, after string) string {
	return udiff.Unified("a/"+shown(path), "b/"+shown(path), before, after)
}

// load reads a text file. It describes the file even if it is binary or too large.
func load(w *confine.Workspace, path confine.Path) (string, fs.FileInfo, error) {
	file, info, err := w.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxText+1))
	switch {
	case err != nil:
	case len(data) > maxText:
		err = errTooLarge
	case !isText(data):
		err = errBinary
	}
	return string(data), info, err
}

// replace puts content at path in one step, with the mode of old if that is not nil.
func replace(w *confine.Workspace, path confine.Path, old fs.FileInfo, content string) error {
	if len(content) > maxText {
		return fmt.Errorf("the new text is larger than %d MiB; split it or use shell", maxText>>20)
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		if mode = old.Mode().Perm(); mode&0o222 == 0 {
			return errors.New("it is read-only; make it writable first")
		}
	}
	dir, err := w.MakeDir(path.Dir())
	if err != nil {
		return err
	}
	defer dir.Close()
	temporary := ".reprise-" + rand.Text()
	file, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err == nil && old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root may keep another's ownership
		err = file.Chmod(mode)                         // which the umask narrowed
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = dir.Rename(temporary, path.Base())
	}
	if err != nil {
		return errors.Join(err, dir.Remove(temporary))
	}
	return nil
}

// assess calls for a person when a write reaches git's own files.
func assess(call tool.Call) tool.Access {
	var args struct {
		Path string `json:"path"`
	}
	if json.Unmarshal(call.Args, &args) == nil && underGit(call.Workspace, args.Path) {
		return tool.Access{Caution: "it writes under .git, where a hook or setting can make git run a program"}
	}
	return tool.Access{}
}

func underGit(workspace tool.Workspace, name string) bool {
	w, err := confine.Locate(workspace)
	if err != nil {
		return false // the call will fail
	}
	path, links, err := w.Resolve(name)
	if err != nil {
		return false
	}
	// A .git that is a symlink gives its folder a second name.
	if git, _, err := w.Resolve(".git"); err == nil && strings.HasPrefix(string(path)+"/", string(git)+"/") {
		return true
	}
	route := strings.Join(append(links, filepath.Join(w.Dir(), string(path))), "/")
	return slices.ContainsFunc(strings.Split(route, "/"), func(element string) bool { return strings.EqualFold(element, ".git") })
}
