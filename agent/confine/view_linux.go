//go:build amd64 || arm64

package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// systemPaths lists what a sandboxed program may read outside its workspace.
// Of /etc and /usr it names only the parts that hold no secrets.
var systemPaths = sync.OnceValue(func() []string {
	var paths []string
	for _, prefix := range []string{"/", "/usr/", "/usr/local/"} {
		for _, name := range []string{"bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share"} {
			paths = append(paths, prefix+name)
		}
	}
	paths = append(paths, "/usr/local/go")
	for _, name := range []string{
		"alternatives", "fonts", "group", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "locale.alias",
		"localtime", "magic", "mime.types", "nsswitch.conf", "os-release", "passwd", "protocols",
		"services", "ssl/certs", "ssl/openssl.cnf", "terminfo", "timezone",
	} {
		paths = append(paths, "/etc/"+name)
	}
	for _, pattern := range []string{"/etc/java-*/security", "/etc/java-*/*.cfg", "/etc/perl", "/etc/python3*"} {
		found, _ := filepath.Glob(pattern) // fails only for a malformed pattern
		paths = append(paths, found...)
	}
	return paths
})

// sandboxEnv is the environment of a sandboxed program. It takes nothing from the bot's.
func sandboxEnv(tmp string) map[string]string {
	return map[string]string{
		"HOME": tmp, "LANG": "C.UTF-8", "PATH": systemPath, "TMPDIR": tmp,
		"GIT_CONFIG_NOSYSTEM": "1", // git gives up when /etc/gitconfig is there but closed to it
	}
}

// view is what one sandboxed program sees besides the system's paths. Its paths exist and are free of symlinks.
type view struct {
	writable, readable []string
	links              []string // the symlinks by which granted paths are named
	// covers are what the sandbox must hide. Only the workspace and the call's private folder show through them.
	covers []string
}

func (w *Workspace) view(c Command) (*view, error) {
	v := &view{writable: []string{w.dir}}
	if err := v.grant(w); err != nil {
		return nil, err
	}
	if err := v.cover(w); err != nil {
		return nil, err
	}
	if c.Private != "" {
		path, links, err := follow("/", c.Private)
		if err != nil {
			return nil, fmt.Errorf("find the call's secret files: %w", err)
		}
		v.readable, v.links = append(v.readable, path), append(v.links, links...)
	}
	return v, nil
}

func (v *view) writes(path string) bool { return withinAny(v.writable, path) }

func (v *view) shows(path string) bool {
	return v.writes(path) || withinAny(v.readable, path) || withinAny(systemPaths(), path)
}

// cover finds what keeps the hidden paths out of reach.
//
// A symlink or a missing path cannot be covered, and a program that replaced or
// made it would choose the bot's next config. The folder that holds it stands in.
func (v *view) cover(w *Workspace) error {
	var inner, outer []string
	for _, h := range slices.Concat(w.hidden, w.around) {
		loose := slices.Clone(h.links)
		switch {
		case h.info == nil:
			loose = append(loose, h.path)
		case !v.shows(h.path):
		case within(h.path, w.dir):
			outer = append(outer, h.path)
		default:
			inner = append(inner, h.path)
		}
		for _, path := range loose {
			if !v.writes(path) {
				continue
			}
			holder := existingParent(path)
			if slices.Contains(v.writable, holder) {
				return fmt.Errorf("the sandbox cannot protect Reprise's own %s, which is a symlink or does not exist; use a workspace and writable folders that do not hold it", path)
			}
			inner = append(inner, holder)
		}
	}
	v.covers = append(outermost(outer), outermost(inner)...)
	return nil
}

// outermost sorts paths, and drops those that lie within another.
func outermost(paths []string) (outer []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(outer, path) {
			outer = append(outer, path)
		}
	}
	return outer
}

func existingParent(path string) string {
	for {
		if path = filepath.Dir(path); exists(path) {
			return path
		}
	}
}

// memoryFile hands data to a launcher. On its command line, every user could read it.
func memoryFile(data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("reprise", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "reprise")
	if _, err := file.WriteAt(data, 0); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
