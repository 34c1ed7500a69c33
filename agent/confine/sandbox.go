package confine

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// probeTimeout bounds the trial run of a sandbox.
const probeTimeout = 10 * time.Second

// Sandbox runs a program in a workspace. The program can change nothing else but
// a private temporary folder, read little else, and reach no network or other
// process, unless the workspace grants more. The results are those of [Run].
type Sandbox func(context.Context, *Workspace, Command) (int, error)

// Detect returns the best sandbox that works here, or says why none does.
// Its programs share half of the bot's memory. Only the first call takes time.
func Detect() (Sandbox, error) { return detect() }

var detect = sync.OnceValues(func() (Sandbox, error) {
	sandbox, first := Bubblewrap()
	if first != nil {
		var second error
		if sandbox, second = Landlock(); second != nil {
			return nil, fmt.Errorf("%w; %w", first, second)
		}
	}
	return newWarden(availableMemory()/2, maxThreads).guard(sandbox), nil
})

// probe returns sandbox if a program really runs in it. Containers often have
// the parts installed and forbid their use.
func probe(name string, sandbox Sandbox) (Sandbox, error) {
	dir, err := os.MkdirTemp("", "reprise-probe-")
	if err != nil {
		return nil, fmt.Errorf("try %s: %w", name, err)
	}
	defer os.Remove(dir)
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	var stderr strings.Builder
	code, err := sandbox(ctx, &Workspace{dir: dir}, Command{Argv: []string{"/bin/sh", "-c", ":"}, Stdout: io.Discard, Stderr: &stderr})
	if err == nil && code != 0 {
		err = fmt.Errorf("exit code %d: %.200s", code, strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not work: %w", name, err)
	}
	return sandbox, nil
}
