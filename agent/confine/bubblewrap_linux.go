//go:build amd64 || arm64

package confine

import (
	"context"
	"encoding/binary"
	"errors"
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
	return probe("bubblewrap", bubblewrap{path, systemMounts(), filter}.run)
}

type bubblewrap struct {
	path   string
	mounts []string
	filter []byte
}

func (b bubblewrap) run(ctx context.Context, w *Workspace, c Command) (int, error) {
	environ, err := c.environ(sandboxEnv("/tmp"))
	if err != nil {
		return 0, err
	}
	workspace, err := workspaceMounts(w)
	if err != nil {
		return 0, err
	}
	args := slices.Concat(
		[]string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--seccomp", "4"},
		b.mounts, workspace, []string{"--remount-ro", "/", "--chdir", w.dir},
	)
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

func systemMounts() []string {
	args := []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	for _, path := range systemPaths() {
		// A second mount of /usr/lib at /lib would lack the first one's covers.
		if target, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", target, path)
		} else {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	return args
}

func workspaceMounts(w *Workspace) ([]string, error) {
	covers, err := w.covers()
	if err != nil {
		return nil, err
	}
	// A mount point cannot be renamed, so mounting each parent of a hidden path
	// on itself keeps that path where the next call will look for it.
	writable := []string{w.dir}
	for _, path := range covers {
		for dir := filepath.Dir(path); within(w.dir, dir); dir = filepath.Dir(dir) {
			writable = append(writable, dir)
		}
	}
	slices.Sort(writable)
	var args []string
	for _, dir := range slices.Compact(writable) {
		args = append(args, "--bind", dir, dir)
	}
	for _, path := range covers {
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			args = append(args, "--perms", "0000", "--tmpfs", path, "--remount-ro", path)
		} else {
			args = append(args, "--ro-bind", os.DevNull, path) // mounted nodev, so it cannot be opened
		}
	}
	return args, nil
}
