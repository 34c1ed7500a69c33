//go:build amd64 || arm64

package confine

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Bubblewrap returns the sandbox made of namespaces, if it works here.
func Bubblewrap() (Sandbox, error) {
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	filter, err := binary.Append(nil, binary.NativeEndian, bubblewrapFilter())
	if err != nil {
		return nil, err
	}
	return probe("bubblewrap", bubblewrap{path, filter}.run)
}

type bubblewrap struct {
	path   string
	filter []byte
}

func (b bubblewrap) run(ctx context.Context, w *Workspace, c Command) (int, error) {
	environ, err := c.environ(sandboxEnv("/tmp"))
	if err != nil {
		return 0, err
	}
	v, err := w.view(c)
	if err != nil {
		return 0, err
	}
	args := slices.Concat(
		[]string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--seccomp", "4"},
		v.mounts(), []string{"--remount-ro", "/", "--chdir", w.dir},
	)
	if w.network {
		args = append(args, "--share-net")
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, "--setenv", name, value)
	}
	options, err := memoryFile([]byte(strings.Join(args, "\x00") + "\x00"))
	if err != nil {
		return 0, err
	}
	defer options.Close()
	filter, err := memoryFile(b.filter)
	if err != nil {
		return 0, err
	}
	defer filter.Close()
	return c.supervise(ctx, &exec.Cmd{
		Path:       b.path,
		Args:       append([]string{"bwrap", "--args", "3", "--"}, c.Argv...),
		Env:        []string{},
		ExtraFiles: []*os.File{options, filter},
	})
}

// mounts builds the view, each folder before what it holds.
func (v *view) mounts() []string {
	mounts := map[string][]string{}
	for _, path := range slices.Concat(systemPaths(), v.links) {
		// A second mount of /usr/lib at /lib would lack the first one's covers.
		switch target, err := os.Readlink(path); {
		case v.shows(filepath.Dir(path)):
		case err == nil:
			mounts[path] = []string{"--symlink", target, path}
		default:
			mounts[path] = []string{"--ro-bind-try", path, path}
		}
	}
	for _, path := range v.readable {
		mounts[path] = []string{"--ro-bind", path, path}
	}
	// A mount point cannot be renamed, so mounting each parent of a hidden path
	// on itself keeps that path where the next call will look for it.
	writable := slices.Clone(v.writable)
	for _, path := range v.covers {
		for dir := filepath.Dir(path); v.writes(dir); dir = filepath.Dir(dir) {
			writable = append(writable, dir)
		}
	}
	for _, path := range writable {
		mounts[path] = []string{"--bind", path, path}
	}
	var seals []string
	for _, path := range v.covers {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			mounts[path], seals = []string{"--perms", "0111", "--tmpfs", path}, append(seals, "--remount-ro", path)
		} else {
			mounts[path] = []string{"--ro-bind", os.DevNull, path} // mounted nodev, so it cannot be opened
		}
	}
	args := []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	for _, path := range slices.Sorted(maps.Keys(mounts)) {
		args = append(args, mounts[path]...)
	}
	return append(args, seals...)
}
