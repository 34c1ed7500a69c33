package confine

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/tool"
)

type watcher struct {
	tool.Thread
	shown []string
}

func (w *watcher) Progress(text string) { w.shown = append(w.shown, text) }

// progress is what a program shows that writes each piece in turn, to stderr if it starts with !.
func progress(t *testing.T, c Command, pieces ...string) []string {
	t.Helper()
	var w watcher
	_, err := Collect(t.Context(), &w, c, func(_ context.Context, c Command) (code int, err error) {
		for _, piece := range pieces {
			text, isError := strings.CutPrefix(piece, "!")
			_, err = io.WriteString(map[bool]io.Writer{false: c.Stdout, true: c.Stderr}[isError], text)
		}
		return 0, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return w.shown
}

func TestProgressIsWholeLines(t *testing.T) {
	long := strings.Repeat("x", maxTail-1)
	got := progress(t, Command{}, "can", "!10%\r", "ary\r\nopen", long+"\n", long+"\n", "\xff\n")
	if want := []string{"10%", "10%\ncanary", "10%\ncanary\n[a long line]", long, "\uFFFD"}; !slices.Equal(got, want) {
		t.Errorf("got %.40q", got)
	}
}

func TestThereIsNoProgressWhereItCouldShowPartOfASecret(t *testing.T) {
	for _, c := range []Command{{Private: "/run/call"}, {Env: map[string]string{"KEY": "one\ntwo"}}} {
		if got := progress(t, c, "one\n", "two\n"); got != nil {
			t.Errorf("%+v showed %q", c, got)
		}
	}
}
