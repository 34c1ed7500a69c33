package files

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

type listArgs struct {
	Path string `json:"path,omitempty"`
}

type listOutput struct {
	Text    string  `json:"text"`
	Entries []entry `json:"entries"`
}

type entry struct {
	Path confine.Path `json:"path"`
	Type entryType    `json:"type"`
	Size int64        `json:"size"`
}

type entryType string

const (
	typeFile    entryType = "file"
	typeFolder  entryType = "folder"
	typeSymlink entryType = "symlink"
	typeOther   entryType = "other"
)

func listTool() *tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "list_files",
		Description: "List one workspace folder, by default the top one. In plans, entries: [{path, type, size}].",
		Effect:      record.EffectRead,
	}, func(_ context.Context, call tool.Call, args listArgs) (listOutput, error) {
		return inWorkspace(call, "list", args.Path, list)
	})
}

func list(w *confine.Workspace, dir confine.Path) (listOutput, error) {
	infos, err := w.ReadDir(dir)
	if err != nil {
		return listOutput{}, err
	}
	if len(infos) > maxResults {
		return listOutput{}, fmt.Errorf("it has more than %d entries; pick some with find_files", maxResults)
	}
	var text strings.Builder
	entries := make([]entry, len(infos))
	for i, info := range infos {
		e, mark := entry{Path: dir.Join(info.Name())}, ""
		switch info.Mode().Type() {
		case 0:
			e.Type, e.Size = typeFile, info.Size()
		case fs.ModeDir:
			e.Type, mark = typeFolder, "/"
		case fs.ModeSymlink:
			e.Type = typeSymlink
		default:
			e.Type = typeOther
		}
		entries[i] = e
		fmt.Fprintln(&text, shown(e.Path)+mark)
	}
	return listOutput{text.String(), entries}, nil
}

// shown keeps a name with a line break in it from passing for two.
func shown(path confine.Path) string {
	if strings.ContainsFunc(string(path), unicode.IsControl) {
		return strconv.Quote(string(path))
	}
	return string(path)
}
