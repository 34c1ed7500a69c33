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

// covers lists the existing paths that a sandbox must cover to keep the hidden
// ones out of reach, none inside another.
//
// A symlink or a missing path cannot be covered, and a program that replaced or
// made it would choose the bot's next config. The folder that holds it stands in.
func (w *Workspace) covers() ([]string, error) {
	var paths []string
	system := systemPaths()
	for _, h := range w.hidden {
		loose := slices.Clone(h.links)
		switch {
		case h.info == nil:
			loose = append(loose, h.path)
		case within(w.dir, h.path) || slices.ContainsFunc(system, func(dir string) bool { return within(dir, h.path) }):
			paths = append(paths, h.path)
		}
		for _, path := range loose {
			if !within(w.dir, path) {
				continue
			}
			holder := existingParent(path)
			if holder == w.dir {
				return nil, fmt.Errorf("the sandbox cannot protect Reprise's own %s, which is a symlink or does not exist; use a workspace that does not hold it", path)
			}
			paths = append(paths, holder)
		}
	}
	slices.Sort(paths)
	var outermost []string
	for _, path := range paths {
		if !slices.ContainsFunc(outermost, func(dir string) bool { return within(dir, path) }) {
			outermost = append(outermost, path)
		}
	}
	return outermost, nil
}

func existingParent(path string) string {
	for {
		path = filepath.Dir(path)
		if _, err := os.Lstat(path); err == nil {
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
