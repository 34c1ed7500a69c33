package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"syscall"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxPattern = 4096 // bytes

	byteOrderMark = "\ufeff"
)

var errTooManyMatches = fmt.Errorf("more than %d lines or %d MiB match; narrow the pattern, path or glob", maxResults, maxText>>20)

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2; (?i) ignores case"`
	Path    string `json:"path,omitempty" jsonschema:"File or folder"`
	Glob    string `json:"glob,omitempty" jsonschema:"As in find_files"`
}

type grepOutput struct {
	Text    string  `json:"text"`
	Matches []match `json:"matches"`
	Skipped int     `json:"skipped"`
}

type match struct {
	Path confine.Path `json:"path"`
	Line int          `json:"line"`
	Text string       `json:"text"`
}

func grepTool() *tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "grep",
		Description: "Find matching lines in workspace text files. In plans, matches: [{path, line, text}].",
		Effect:      record.EffectRead,
	}, func(ctx context.Context, call tool.Call, args grepArgs) (grepOutput, error) {
		if len(args.Pattern) > maxPattern {
			return grepOutput{}, fmt.Errorf("the pattern is longer than %d bytes; search for a part of it", maxPattern)
		}
		pattern, err := regexp.Compile(args.Pattern)
		if err != nil {
			return grepOutput{}, fmt.Errorf(`%w; use RE2 syntax, with \ before a literal sign`, err)
		}
		return inWorkspace(call, "search", args.Path, func(w *confine.Workspace, path confine.Path) (grepOutput, error) {
			s := search{workspace: w, pattern: pattern, matches: []match{}}
			err := s.file(ctx, path)
			if errors.Is(err, syscall.EISDIR) {
				err = s.folder(ctx, path, cmp.Or(args.Glob, "*"))
			}
			return grepOutput{s.text.String() + s.skipped.note(), s.matches, len(s.skipped)}, err
		})
	})
}

type search struct {
	workspace *confine.Workspace
	pattern   *regexp.Regexp
	text      strings.Builder
	matches   []match
	skipped   skipped
}

func (s *search) folder(ctx context.Context, dir confine.Path, glob string) error {
	folders, err := walk(ctx, s.workspace, dir, glob, func(path confine.Path, info fs.FileInfo) error {
		if !info.Mode().IsRegular() {
			return nil
		}
		err := s.file(ctx, path)
		if errors.Is(err, errTooManyMatches) {
			return err
		}
		if err != nil {
			s.skipped = append(s.skipped, path)
		}
		return ctx.Err()
	})
	s.skipped = append(s.skipped, folders...)
	return err
}

func (s *search) file(ctx context.Context, path confine.Path) error {
	file, _, err := s.workspace.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = eachLine(ctx, file, func(number int, line []byte) error {
		if number == 1 {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		if line = bytes.TrimRight(line, "\r\n"); !s.pattern.Match(line) {
			return nil
		}
		s.matches = append(s.matches, match{path, number, string(line)})
		fmt.Fprintf(&s.text, "%s:%d:%s\n", shown(path), number, line)
		if len(s.matches) > maxResults || s.text.Len() > maxText {
			return errTooManyMatches
		}
		return nil
	})
	return err
}
