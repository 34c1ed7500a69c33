package skills

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/extract"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxFile   = 256 << 10
	maxListed = 100
)

type readArgs struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
}

type readResult struct {
	Text  string   `json:"text"`
	Files []string `json:"files,omitempty"`
}

// Tool makes skill_read, which reads any skill of the library.
func (l *Library) Tool() *tool.Tool {
	spec := tool.Spec{Name: "skill_read", Description: "Read a skill's instructions, or with file, one of its files.", Effect: record.EffectRead}
	return tool.Typed(spec, func(_ context.Context, _ tool.Call, in readArgs) (readResult, error) {
		e, err := l.find(in.Name)
		if err != nil {
			return readResult{}, err
		}
		file := path.Clean(in.File)
		if file == "." || file == skillFile {
			return readResult{Text: e.body, Files: files(e.dir)}, nil
		}
		text, err := readText(e.dir, file)
		return readResult{Text: text}, err
	})
}

// hidden keeps .env and .git, among others, from a model.
func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// readText follows no path or link out of dir.
func readText(dir, file string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := document.Quote(file)
	info, err := root.Stat(file)
	if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(strings.Split(file, "/"), hidden) {
		return "", fmt.Errorf("%s is not a file inside the skill's folder; its files are [%s]", name, document.Join(files(dir)))
	}
	if info.Size() > maxFile {
		return "", fmt.Errorf("%s is larger than %d KiB; split it, or make it knowledge", name, maxFile>>10)
	}
	data, err := root.ReadFile(file)
	if err != nil {
		return "", err
	}
	text, ok := extract.Plain(data)
	if !ok {
		return "", fmt.Errorf("%s is not text; save it as UTF-8", name)
	}
	return text, nil
}

// files lists the first of a skill's other files.
func files(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error { // what cannot be read is not listed
		switch {
		case err != nil || name == "." || name == skillFile:
		case len(names) == maxListed:
			return fs.SkipAll
		case hidden(d.Name()) && d.IsDir():
			return fs.SkipDir
		case !hidden(d.Name()) && !d.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names
}
