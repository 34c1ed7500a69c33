package confine

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

// stubborn leaves a child behind that ignores polite signals.
const stubborn = `(trap '' TERM HUP; echo ready; exec sleep 60) & wait`

func TestExitCodesAndOutput(t *testing.T) {
	eachWay(t, func(f *fixture) {
		if code, out := f.run(`cat; echo out; echo err >&2; exit 3`); code != 3 || out != "out\nerr\n" {
			f.Errorf("got %d, %q", code, out)
		}
		if code, _ := f.run(`kill -9 $$`); code != 137 {
			f.Errorf("a signal gave exit code %d", code)
		}
	})
}

func TestAChildGetsOnlyTheAllowlist(t *testing.T) {
	t.Setenv("REPRISE_CANARY", "canary")
	allowed := []string{"GIVEN", "HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "PWD", "TMPDIR", "TZ", "USER", "GIT_CONFIG_NOSYSTEM"}
	eachWay(t, func(f *fixture) {
		var out strings.Builder
		_, err := f.sandbox(f.Context(), f.workspace(), Command{
			Argv: []string{"/usr/bin/env"}, Env: map[string]string{"GIVEN": "a=b $c"}, Stdout: &out, Stderr: io.Discard,
		})
		if err != nil || !strings.Contains(out.String(), "GIVEN=a=b $c\n") {
			f.Errorf("got %q, %v", &out, err)
		}
		for line := range strings.Lines(out.String()) {
			if name, _, _ := strings.Cut(line, "="); !slices.Contains(allowed, name) {
				f.Errorf("the child has %s", name)
			}
		}
	})
}

func TestCancellingKillsTheWholeGroup(t *testing.T) {
	eachWay(t, func(f *fixture) {
		line, reason := f.lifeline(), errors.New("enough")
		ctx, cancel := context.WithCancelCause(f.Context())
		var watching sync.WaitGroup
		watching.Go(func() { line.awaitReady(); cancel(reason) })
		_, err := f.sandbox(ctx, f.workspace(), bash(stubborn, line.w, io.Discard))
		if !errors.Is(err, ErrKilled) || !errors.Is(err, reason) {
			f.Errorf("error = %v", err)
		}
		watching.Wait()
		line.awaitEnd()

		if _, err = f.sandbox(ctx, f.workspace(), bash(":", io.Discard, io.Discard)); err == nil || errors.Is(err, ErrKilled) {
			f.Errorf("a program that never started gave %v", err)
		}
	})
}

func TestBackgroundProcessesEndWithTheProgram(t *testing.T) {
	eachWay(t, func(f *fixture) {
		script := `nohup sleep 60 &`
		if f.way != "trusted" {
			script += ` setsid -f sleep 60; set -m; sleep 60 &`
		}
		line := f.lifeline()
		_, err := f.sandbox(f.Context(), f.workspace(), bash(script, line.w, io.Discard))
		f.must(err)
		line.awaitEnd()
	})
}

func (f *fixture) bot(script string) *exec.Cmd {
	self, err := os.Executable()
	f.must(err)
	return exec.Command(self, botFlag, f.way, f.workspace().Dir(), script)
}

func TestChildrenDieWithTheBot(t *testing.T) {
	eachWay(t, func(f *fixture) {
		line, bot := f.lifeline(), f.bot(stubborn)
		bot.Stdout, bot.Env = line.w, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + f.outside}
		f.must(bot.Start())
		line.awaitReady()
		f.must(bot.Process.Kill())
		_ = bot.Wait() // reports the kill
		line.awaitEnd()
	})
}

func TestBadCommandsNameTheCause(t *testing.T) {
	for want, c := range map[string]Command{
		"the command is empty": {},
		"not on PATH":          {Argv: []string{"env"}, Env: map[string]string{"PATH": ".:/nowhere"}},
		"NUL":                  {Argv: []string{"env", "a\x00"}},
		"longer than 120 KiB":  {Argv: []string{"env"}, Env: map[string]string{"A": strings.Repeat("a", maxString)}},
		"cannot name":          {Argv: []string{"env"}, Env: map[string]string{"A=B": ""}},
	} {
		if _, err := Run(t.Context(), "", c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := Run(t.Context(), "/no/such/folder", bash(":", io.Discard, io.Discard))
	if err == nil || !strings.Contains(err.Error(), "/no/such/folder") {
		t.Errorf("a missing folder gave %v", err)
	}
}
