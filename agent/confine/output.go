package confine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reprise/reprise/agent/tool"
)

const (
	// MaxOutput is how many bytes an [Output] keeps of each stream.
	MaxOutput = 4 << 20
	maxTail   = 2 << 10 // bytes shown as progress, and in the error of a program that was killed
)

// Output is the result of a tool that runs a program.
type Output struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	ExitCode  int    `json:"exit_code"`
	Truncated bool   `json:"truncated"`
}

// Failure makes a non-zero exit a failed call.
func (o Output) Failure() string {
	if o.ExitCode == 0 {
		return ""
	}
	return fmt.Sprintf("exit code %d", o.ExitCode)
}

// Collect has run start c for a tool's call, and shows its latest lines in
// thread, if there is one. The error wraps [tool.ErrCutOff] if c was killed.
func Collect(ctx context.Context, thread tool.Thread, c Command, run func(context.Context, Command) (int, error)) (Output, error) {
	stdout, stderr := &Capture{Limit: MaxOutput}, &Capture{Limit: MaxOutput}
	c.Stdout, c.Stderr = stdout, stderr
	// A secret is masked only when it is whole, and a tail could hold part of one that has several lines.
	multiline := slices.ContainsFunc(slices.Collect(maps.Values(c.Env)), func(value string) bool { return strings.ContainsAny(value, lineEnds) })
	if thread != nil && c.Private == "" && !multiline {
		t := &tail{show: thread.Progress}
		c.Stdout, c.Stderr = io.MultiWriter(stdout, &lines{tail: t}), io.MultiWriter(stderr, &lines{tail: t})
	}
	code, err := run(ctx, c)
	switch {
	case errors.Is(err, ErrKilled):
		return Output{}, fmt.Errorf("%w: the command was %w%s", tool.ErrCutOff, err, lastWords(stdout, stderr))
	case err != nil:
		return Output{}, fmt.Errorf("the command did not start: %w", err)
	}
	return Output{stdout.String(), stderr.String(), code, stdout.Truncated() || stderr.Truncated()}, nil
}

// lastWords helps the person who must decide what a killed command did.
func lastWords(stdout, stderr *Capture) string {
	both := &Capture{Limit: maxTail}
	if n, _ := io.WriteString(both, stdout.String()+stderr.String()); n == 0 {
		return ""
	}
	return ". Its output so far:\n" + both.String()
}

// lineEnds includes that of a progress bar.
const lineEnds = "\r\n"

// tail is the latest whole lines of both streams.
type tail struct {
	show func(string)
	mu   sync.Mutex
	text []byte
}

func (t *tail) add(whole []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, whole...)
	if over := len(t.text) - maxTail; over > 0 {
		t.text = append(t.text[:0], t.text[over+bytes.IndexByte(t.text[over-1:], '\n'):]...)
	}
	t.show(strings.ToValidUTF8(strings.TrimSuffix(string(t.text), "\n"), "\uFFFD"))
}

// lines passes one stream's lines to a tail as they are completed.
type lines struct {
	tail *tail
	open []byte // the start of the line that has not ended
}

func (l *lines) Write(p []byte) (int, error) {
	var whole []byte
	for _, b := range p {
		switch ends := b == '\n' || b == '\r'; {
		case !ends && len(l.open) < maxTail:
			l.open = append(l.open, b)
		case !ends || len(l.open) == 0:
		case len(l.open) == maxTail:
			whole, l.open = append(whole, "[a long line]\n"...), l.open[:0]
		default:
			whole, l.open = append(append(whole, l.open...), '\n'), l.open[:0]
		}
	}
	if len(whole) > 0 {
		l.tail.add(whole)
	}
	return len(p), nil
}
