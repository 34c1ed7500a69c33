package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/tool"
)

const (
	maxPath  = 4096 // bytes
	maxLinks = 40   // symlinks followed for one path, as in Linux
)

var (
	errOutside = errors.New("it is outside the workspace; use a path inside it")
	errHidden  = errors.New("it is among Reprise's own config, keys and data, which no tool may reach")
)

// Workspace is a [tool.Workspace] as it lies on disk now.
type Workspace struct {
	dir    string
	links  []string // the symlinks that lead to dir
	hidden []hiddenPath
	around []hiddenPath // hidden but for dir, which they hold

	network            bool
	readable, writable []string // as they were granted
}

type hiddenPath struct {
	path  string
	links []string    // the symlinks that lead to it
	info  fs.FileInfo // nil if it does not exist
}

// Locate follows the symlinks in a workspace's paths. It changes nothing.
func Locate(w tool.Workspace) (*Workspace, error) {
	if !filepath.IsAbs(w.Dir) {
		return nil, fmt.Errorf("the workspace %q is not an absolute path", w.Dir)
	}
	dir, links, err := follow("/", w.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the workspace %s: %w", w.Dir, err)
	}
	if dir == "/" {
		return nil, errors.New("the workspace is /, which holds the whole machine; use another folder")
	}
	located := &Workspace{dir: dir, links: links, network: w.Network, readable: w.Readable, writable: w.Writable}
	for _, name := range w.Hidden {
		path, links, err := follow("/", name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("find %s: %w", name, err)
		case path == dir:
			return nil, fmt.Errorf("the workspace %s is where Reprise keeps its own files; use another folder", dir)
		}
		info, _ := os.Lstat(path) // what is missing is hidden by name
		if h := (hiddenPath{path, links, info}); within(path, dir) {
			located.around = append(located.around, h)
		} else {
			located.hidden = append(located.hidden, h)
		}
	}
	return located, nil
}

// Prepare is [Locate] for a call that runs: it also makes the folder.
func Prepare(w tool.Workspace) (*Workspace, error) {
	located, err := Locate(w)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(located.dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the workspace: %w", err)
	}
	return located, nil
}

// Dir is the workspace's absolute path, free of symlinks.
func (w *Workspace) Dir() string { return w.dir }

// Path is a place in a workspace, relative to it and free of symlinks. It may not exist.
type Path string

// Join names an entry of the folder p.
func (p Path) Join(name string) Path { return Path(filepath.Join(string(p), name)) }

// Dir is the folder that holds p.
func (p Path) Dir() Path { return Path(filepath.Dir(string(p))) }

// Base is the last element of p.
func (p Path) Base() string { return filepath.Base(string(p)) }

// Resolve finds where name leads, and the absolute paths of the symlinks on the
// way. It fails if that is outside the workspace or hidden.
func (w *Workspace) Resolve(name string) (path Path, links []string, err error) {
	if len(name) > maxPath || strings.Contains(name, "\x00") {
		return "", nil, fmt.Errorf("a path has at most %d bytes and no NUL", maxPath)
	}
	target, links, err := follow(w.dir, name)
	if err != nil {
		return "", nil, err
	}
	if !within(w.dir, target) {
		return "", nil, errOutside
	}
	path = Path(".").Join(target[len(w.dir):])
	if w.hides(path, nil) {
		return "", nil, errHidden
	}
	return path, links, nil
}

// Exposes reports whether a model's tools can change what lies at an absolute path, or where it leads.
func (w *Workspace) Exposes(name string) bool {
	open := []string{w.dir}
	for _, granted := range w.writable {
		if dir, _, err := follow("/", granted); err == nil {
			open = append(open, dir)
		}
	}
	target, links, err := follow("/", name)
	return err != nil || slices.ContainsFunc(append(links, target), func(path string) bool {
		return withinAny(open, path) && !slices.ContainsFunc(w.hidden, func(h hiddenPath) bool { return within(h.path, path) })
	})
}

// HiddenUnder lists the hidden paths under an absolute folder, relative to it.
func (w *Workspace) HiddenUnder(name string) (paths []string) {
	dir, _, err := follow("/", name)
	for _, h := range slices.Concat(w.hidden, w.around) {
		if err == nil && h.path != dir && within(dir, h.path) {
			paths = append(paths, filepath.Join(".", h.path[len(dir):]))
		}
	}
	return paths
}

// hides goes by name in any letter case, and by identity when info is not nil,
// which catches hard links and whatever other spellings a file system accepts.
func (w *Workspace) hides(path Path, info fs.FileInfo) bool {
	name := strings.ToLower(filepath.Join(w.dir, string(path)))
	return slices.ContainsFunc(w.hidden, func(h hiddenPath) bool {
		return within(w.dir, h.path) && within(strings.ToLower(h.path), name) || os.SameFile(h.info, info)
	})
}

// follow walks name from the folder at as the kernel would. Unlike
// [filepath.EvalSymlinks] it goes on through what does not exist.
func follow(at, name string) (target string, links []string, err error) {
	for rest := name; rest != ""; {
		if filepath.IsAbs(rest) {
			at = "/"
		}
		var element string
		element, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		rest = strings.TrimLeft(rest, "/")
		next := filepath.Join(at, element)
		link, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		if links = append(links, next); len(links) > maxLinks {
			return "", nil, errors.New("its symlinks form a loop")
		}
		rest = strings.TrimRight(link, "/") + "/" + rest
	}
	return at, links, nil
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}

// within reports whether path is dir or lies under it. Both are clean and absolute.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}
