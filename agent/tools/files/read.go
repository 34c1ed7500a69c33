package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

var (
	errBinary   = errors.New("it is binary or not UTF-8 text; inspect or convert it with shell")
	errLongLine = fmt.Errorf("it has a line longer than %d MiB; cut it with shell", maxText>>20)
)

type readArgs struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty" jsonschema:"From 1"`
	EndLine   int    `json:"end_line,omitempty" jsonschema:"Inclusive"`
}

type readOutput struct {
	Text       string `json:"text"`
	TotalLines int    `json:"total_lines"`
}

func readTool() *tool.Tool {
	return tool.Typed(tool.Spec{
		Name:        "read_file",
		Description: "Read a workspace text file, whole or a range of lines.",
		Effect:      record.EffectRead,
	}, func(ctx context.Context, call tool.Call, args readArgs) (readOutput, error) {
		return inWorkspace(call, "read", args.Path, func(w *confine.Workspace, path confine.Path) (readOutput, error) {
			return read(ctx, w, path, args.StartLine, args.EndLine)
		})
	})
}

// read returns the lines from start to end, byte for byte. Zero leaves an end open.
func read(ctx context.Context, w *confine.Workspace, path confine.Path, start, end int) (readOutput, error) {
	if start < 0 || end < 0 || end > 0 && end < start {
		return readOutput{}, errors.New("lines count from 1, and end_line cannot come before start_line")
	}
	file, _, err := w.Open(path)
	if err != nil {
		return readOutput{}, err
	}
	defer file.Close()
	var text strings.Builder
	total, err := eachLine(ctx, file, func(number int, line []byte) error {
		switch {
		case number < start || end > 0 && number > end:
			return nil
		case !isText(line):
			return errBinary
		case text.Len()+len(line) > maxText:
			return fmt.Errorf("that is more than %d MiB; read a range, at most start_line %d to end_line %d", maxText>>20, max(start, 1), number-1)
		}
		text.Write(line)
		return nil
	})
	if err == nil && start > max(total, 1) {
		err = fmt.Errorf("it ends at line %d, before start_line %d", total, start)
	}
	return readOutput{text.String(), total}, err
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// eachLine visits each line, with its ending, and returns how many there were.
// A NUL in the first block marks the file as binary.
func eachLine(ctx context.Context, r io.Reader, visit func(number int, line []byte) error) (int, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxText+1)
	first := true
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if first && bytes.IndexByte(data, 0) >= 0 {
			return 0, nil, errBinary
		}
		first = false
		n := bytes.IndexByte(data, '\n') + 1
		if n == 0 && atEOF {
			n = len(data)
		}
		if n == 0 {
			return 0, nil, nil
		}
		return n, data[:n], ctx.Err()
	})
	number := 0
	for lines.Scan() {
		number++
		if err := visit(number, lines.Bytes()); err != nil {
			return number, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return number, errLongLine
	}
	return number, lines.Err()
}
