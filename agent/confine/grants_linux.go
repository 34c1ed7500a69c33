//go:build amd64 || arm64

package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// networkPaths lists what resolving a name and checking a certificate read.
var networkPaths = []string{
	"/etc/gai.conf", "/etc/host.conf", "/etc/hosts", "/etc/resolv.conf", "/etc/ssl/cert.pem",
	"/etc/ca-certificates", "/etc/pki/ca-trust", "/etc/pki/tls/cert.pem", "/etc/pki/tls/certs",
}

// grant is a granted path as it lies on disk now.
type grant struct {
	name, path string
	links      []string
	writable   bool
}

// grant adds to v what the operator has granted. A grant only adds: one that lies within another that allows as much is left out.
func (v *view) grant(w *Workspace) error {
	var grants []grant
	for i, name := range slices.Concat(w.writable, w.readable) {
		g, err := w.locateGrant(name, i < len(w.writable))
		if err != nil {
			return fmt.Errorf("the shell is granted %s, but %w; have an admin change the grant", name, err)
		}
		grants = append(grants, g)
		if g.writable {
			v.writable = append(v.writable, g.path)
		}
	}
	v.writable = outermost(v.writable)
	for _, name := range networkPaths {
		if path, links, err := follow("/", name); w.network && err == nil && exists(path) {
			grants = append(grants, grant{name, path, links, false})
		}
	}
	for _, g := range grants {
		if i := slices.IndexFunc(g.links, v.writes); i >= 0 {
			return fmt.Errorf("the shell is granted %s, but a command could redirect the symlink %s; have an admin grant the folder that it leads to", g.name, g.links[i])
		}
		if v.links = append(v.links, g.links...); !v.writes(g.path) {
			v.readable = append(v.readable, g.path)
		}
	}
	v.readable = outermost(v.readable)
	return nil
}

func (w *Workspace) locateGrant(name string, writable bool) (grant, error) {
	path, links, err := follow("/", name)
	holds := func(inner string) bool { return within(path, inner) }
	tmp, _, _ := follow("/", os.TempDir())
	switch {
	case err != nil:
	case !filepath.IsAbs(name):
		err = errors.New("it is not an absolute path")
	case !exists(path):
		err = errors.New("it does not exist")
	case withinAny([]string{"/proc", "/dev"}, path) || holds("/tmp") || holds(tmp):
		err = errors.New("the sandbox keeps /proc, /dev and the temporary folder to itself")
	case within(w.dir, path):
	case slices.ContainsFunc(slices.Concat(w.hidden, w.around), func(h hiddenPath) bool { return within(h.path, path) }):
		err = errHidden
	case writable && (holds(w.dir) || slices.ContainsFunc(w.links, holds)):
		err = errors.New("it holds the workspace, which a command could then swap for any folder")
	}
	return grant{name, path, links, writable}, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
