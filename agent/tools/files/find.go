package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// Limits of a glob. Each pair of braces multiplies the work.
const (
	maxGlob       = 1024
	maxGlobBraces = 4
	maxGlobCommas = 32
)

type findArgs struct {
	Pattern string `json:"pattern" jsonschema:"Glob: *.go at any depth, or cmd/**/*.go"`
	Path    string `json:"path,omitempty"`
}

type findOutput struct {
	Text    string         `json:"text"`
	Paths   []confine.Path `json:"paths"`
	Skipped int            `json:"skipped"`
}

func findTool() *tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "find_files",
		Description: "Find workspace files by name, under path if given.",
		Effect:      record.EffectRead,
	}, func(ctx context.Context, call tool.Call, args findArgs) (findOutput, error) {
		return inWorkspace(call, "search", args.Path, func(w *confine.Workspace, dir confine.Path) (findOutput, error) {
			return find(ctx, w, dir, args.Pattern)
		})
	})
}

func find(ctx context.Context, w *confine.Workspace, dir confine.Path, glob string) (findOutput, error) {
	var text strings.Builder
	paths := []confine.Path{}
	unreadable, err := walk(ctx, w, dir, glob, func(path confine.Path, _ fs.FileInfo) error {
		if paths = append(paths, path); len(paths) > maxResults {
			return fmt.Errorf("more than %d files match; narrow the path or pattern", maxResults)
		}
		fmt.Fprintln(&text, shown(path))
		return nil
	})
	return findOutput{text.String() + unreadable.note(), paths, len(unreadable)}, err
}

// skipped lists what a search could not read.
type skipped []confine.Path

func (s skipped) note() string {
	if len(s) == 0 {
		return ""
	}
	return fmt.Sprintf("[not searched: %d binary or unreadable paths, such as %s]\n", len(s), shown(s[0]))
}

// walk visits what matches glob under top, folders aside, in order of name. It
// enters no symlink, and no .git folder below top.
func walk(ctx context.Context, w *confine.Workspace, top confine.Path, glob string, visit func(confine.Path, fs.FileInfo) error) (skipped, error) {
	matches, err := matcher(glob)
	if err != nil {
		return nil, err
	}
	var unreadable skipped
	visited := 0
	var descend func(dir confine.Path, prefix string) error
	descend = func(dir confine.Path, prefix string) error {
		infos, err := w.ReadDir(dir)
		if err != nil && dir == top {
			return err
		} else if err != nil {
			unreadable = append(unreadable, dir)
			return nil
		}
		if visited += len(infos); visited > maxVisited {
			return fmt.Errorf("it holds more than %d entries; narrow the path", maxVisited)
		}
		for _, info := range infos {
			path, relative := dir.Join(info.Name()), prefix+info.Name()
			switch err = ctx.Err(); {
			case err != nil:
			case info.IsDir() && info.Name() != ".git":
				err = descend(path, relative+"/")
			case !info.IsDir() && (matches(relative) || matches(string(path))):
				err = visit(path, info)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err = descend(top, "")
	return unreadable, err
}

// matcher follows .gitignore: a glob with no slash matches at any depth.
func matcher(glob string) (func(string) bool, error) {
	switch {
	case len(glob) > maxGlob || strings.Count(glob, "{") > maxGlobBraces || strings.Count(glob, ",") > maxGlobCommas:
		return nil, fmt.Errorf("a glob has at most %d bytes, %d pairs of braces and %d commas", maxGlob, maxGlobBraces, maxGlobCommas)
	case glob == "" || !doublestar.ValidatePattern(glob):
		return nil, fmt.Errorf("%q is not a glob; write one like *.go or cmd/**/*.{yml,yaml}", glob)
	case strings.HasPrefix(glob, "/") || strings.HasPrefix(glob, "../"):
		return nil, errors.New("a glob cannot start with / or ../; give the folder as path")
	case !strings.Contains(glob, "/"):
		glob = "**/" + glob
	}
	glob = strings.TrimPrefix(glob, "./")
	return func(name string) bool { return doublestar.MatchUnvalidated(glob, name) }, nil
}
