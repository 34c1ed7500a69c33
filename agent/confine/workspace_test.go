package confine

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/tool"
)

func TestUnfitWorkspacesAreRefused(t *testing.T) {
	dir := t.TempDir()
	for want, w := range map[string]tool.Workspace{
		"not an absolute path": {Dir: "work"},
		"the whole machine":    {Dir: "/"},
		"keeps its own files":  {Dir: dir, Hidden: []string{dir + "/"}},
	} {
		if _, err := Locate(w); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", w, err, want)
		}
	}
}

func TestASymlinkMadeAfterResolvingIsNotFollowed(t *testing.T) {
	each(t, []string{"trusted"}, func(f *fixture) {
		f.Hidden = []string{filepath.Dir(f.write("data/key", "canary"))}
		w := f.workspace()
		for name, target := range map[string]string{"folder/key": "data", "file": "data/key"} {
			path, _, err := w.Resolve(name)
			f.must(err)
			link, _, _ := strings.Cut(name, "/")
			f.must(os.Symlink(target, filepath.Join(f.Dir, link)))
			if _, _, err := w.Open(path); err == nil {
				f.Errorf("%s was opened", name)
			}
			if _, _, err := w.Resolve(name); !errors.Is(err, errHidden) {
				f.Errorf("%s resolves with %v", name, err)
			}
		}
	})
}
