package confine

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// errReplaced means that a name led elsewhere between its check and its use.
var errReplaced = errors.New("it was replaced while it was being opened; try again")

// Open opens a regular file for reading. It never waits on a pipe or device.
func (w *Workspace) Open(path Path) (*os.File, fs.FileInfo, error) {
	dir, err := w.openDir(path.Dir(), false)
	if err != nil {
		return nil, nil, err
	}
	defer dir.Close()
	checked, err := w.lstat(dir, path)
	switch {
	case err != nil:
		return nil, nil, err
	case checked.IsDir():
		return nil, nil, syscall.EISDIR
	case !checked.Mode().IsRegular():
		return nil, nil, errors.New("it is a pipe, socket or device, not a regular file")
	}
	file, err := dir.OpenFile(path.Base(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(checked, opened) {
		file.Close()
		return nil, nil, errReplaced
	}
	return file, checked, nil
}

// ReadDir describes a folder's entries that are not hidden, sorted by name.
func (w *Workspace) ReadDir(path Path) ([]fs.FileInfo, error) {
	dir, err := w.openDir(path, false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.Readdir(0)
	entries = slices.DeleteFunc(entries, func(e fs.FileInfo) bool { return w.hides(path.Join(e.Name()), e) })
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// MakeDir opens a folder, making it and its parents if they are missing.
func (w *Workspace) MakeDir(path Path) (*os.Root, error) { return w.openDir(path, true) }

// openDir descends one folder at a time. [os.Root] alone would stay inside the
// workspace, but follow a symlink made since [Workspace.Resolve] to a hidden path.
func (w *Workspace) openDir(path Path, create bool) (*os.Root, error) {
	dir, err := os.OpenRoot(w.dir)
	if err != nil || path == "." {
		return dir, err
	}
	var at Path
	for name := range strings.SplitSeq(string(path), "/") {
		at = at.Join(name)
		next, err := w.enter(dir, at, create)
		dir.Close()
		if err != nil {
			return nil, err
		}
		dir = next
	}
	return dir, nil
}

func (w *Workspace) enter(parent *os.Root, path Path, create bool) (*os.Root, error) {
	if create {
		if err := parent.Mkdir(path.Base(), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	checked, err := w.lstat(parent, path)
	if err != nil {
		return nil, err
	}
	if !checked.IsDir() {
		return nil, syscall.ENOTDIR
	}
	dir, err := parent.OpenRoot(path.Base())
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(checked, opened) {
		dir.Close()
		return nil, errReplaced
	}
	return dir, nil
}

func (w *Workspace) lstat(parent *os.Root, path Path) (fs.FileInfo, error) {
	info, err := parent.Lstat(path.Base())
	if err == nil && w.hides(path, info) {
		return nil, errHidden
	}
	return info, err
}
