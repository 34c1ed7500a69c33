package plan

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

// files reads the workspace paths that a signature pins, in their normal order and spelling.
func (r *reader) files(c document.Cursor) (paths []string) {
	if !c.Is(document.List) {
		return nil
	}
	if len(c.Node.Items) > MaxFiles {
		c.Fail("there are more than %d; list their folder instead", MaxFiles)
		return nil
	}
	for _, item := range c.Items {
		switch name := strings.TrimSpace(item.Text()); {
		case strings.Contains(name, "${"):
			item.Fail("${…} is not expanded here, since the files are pinned before any step runs; write the path out")
		case strings.ContainsAny(name, "*?"):
			item.Fail("takes no pattern; list each file, or their folder")
		case !filepath.IsLocal(name) || strings.Contains(name, "\x00"):
			item.Fail("must be a file or folder inside the workspace, such as scripts/export.sh")
		default:
			paths = append(paths, path.Clean(name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
