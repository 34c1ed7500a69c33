package files

import (
	"context"
	"errors"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"Must occur exactly once"`
	New  string `json:"new"`
}

func (wr *writer) editTool() *tool.Tool {
	t := tool.Typed(tool.Spec{
		Name:        "edit_file",
		Description: "Replace one passage of a workspace file.",
		Effect:      record.EffectWrite,
	}, func(_ context.Context, call tool.Call, args editArgs) (writeOutput, error) {
		wr.mu.Lock()
		defer wr.mu.Unlock()
		return inWorkspace(call, "edit", args.Path, func(w *confine.Workspace, path confine.Path) (writeOutput, error) {
			before, info, err := load(w, path)
			if err != nil {
				return writeOutput{}, err
			}
			after, err := substitute(before, args.Old, args.New)
			if err == nil {
				err = replace(w, path, info, after)
			}
			if err != nil {
				return writeOutput{}, err
			}
			return writeOutput{diff(path, before, after)}, nil
		})
	})
	t.Assess = assess
	return t
}

// substitute replaces the one occurrence of old. LF and CRLF match each other;
// the replacement takes the ending of the line it starts on, and the rest of text keeps its own.
func substitute(text, old, replacement string) (string, error) {
	if old == "" {
		return "", errors.New("old is empty; give the text to replace, or use write_file")
	}
	plain, old := withLF(text), withLF(old)
	at := strings.Index(plain, old)
	if at < 0 {
		return "", errors.New("old does not occur in it; read the file and copy the text exactly, with its spaces")
	}
	if strings.Contains(plain[at+1:], old) {
		return "", errors.New("old occurs more than once; add lines around it until it is unique")
	}
	start := advance(text, 0, at)
	end := advance(text, start, len(old))

	ending := strings.LastIndexByte(text, '\n') // the last line may have none of its own
	if next := strings.IndexByte(text[start:], '\n'); next >= 0 {
		ending = start + next
	}
	if ending >= 0 {
		replacement = withLF(replacement)
	}
	if ending > 0 && text[ending-1] == '\r' {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return text[:start] + replacement + text[end:], nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// advance moves n bytes on from at, counting CRLF as one.
func advance(text string, at, n int) int {
	for range n {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}
