package confine

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const testMemory, testThreads = 48 << 20, 40

// hold keeps 20 MB in a process that it leaves to be adopted.
const hold = `hold() { ( { head -c 20000000 /dev/zero; sleep 60; } | tail -c 30000000 >/dev/null & ); }; `

func TestAProgramPastALimitIsKilled(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		scripts := map[string]string{
			hold + "hold; hold; hold":              "may use 48 MiB",
			"for i in {1..50}; do sleep 60 & done": "may have 40 processes",
		}
		if f.way == "bubblewrap" {
			scripts["head -c 30000000 /dev/zero | tee /tmp/a > /dev/shm/b"] = "may use 48 MiB"
		}
		for script, want := range scripts {
			line := f.lifeline()
			_, err := newWarden(testMemory, testThreads).guard(f.sandbox)(f.Context(), f.workspace(), bash(script+"; sleep 60", line.w, io.Discard))
			if !errors.Is(err, ErrKilled) || !strings.Contains(err.Error(), want) {
				f.Errorf("%s: %v", script, err)
			}
			line.awaitEnd()
		}
	})
}

func TestProgramsShareTheLimitsAndTheLargestIsKilled(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		run := newWarden(testMemory, testThreads).guard(f.sandbox)
		ctx, stop := context.WithCancel(f.Context())
		defer stop()
		small, line, workspace := make(chan error), f.lifeline(), f.workspace()
		go func() {
			_, err := run(ctx, workspace, bash("for i in {1..10}; do sleep 60 & done; echo ready; wait", line.w, io.Discard))
			small <- err
		}()
		line.awaitReady()
		if _, err := run(ctx, workspace, bash("for i in {1..32}; do sleep 60 & done; wait", io.Discard, io.Discard)); !errors.Is(err, ErrKilled) {
			f.Errorf("the larger ended with %v", err)
		}
		if stop(); !errors.Is(<-small, context.Canceled) {
			f.Error("the smaller did not last")
		}
	})
}

func TestAKilledProgramNoLongerCounts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("there is no /proc")
	}
	w, killed := newWarden(math.MaxInt64, 0), 0
	w.groups[syscall.Getpgrp()] = func(error) { killed++ } // which stands for one that is slow to die
	if w.inspect(maps.Clone(w.groups)); killed != 1 || len(w.groups) > 0 {
		t.Errorf("it was killed %d times, and %d programs still count", killed, len(w.groups))
	}
}

func TestSharedMemoryCountsOnce(t *testing.T) {
	eachSandbox(t, func(f *fixture) {
		f.sandbox = newWarden(testMemory, testThreads).guard(f.sandbox)
		if code, out := f.run(`printf -v big %8000000s; for i in {1..12}; do (sleep 0.5; :) & done; wait`); code != 0 {
			f.Error(out)
		}
	})
}

func TestABusyProgramGivesWay(t *testing.T) {
	each(t, []string{"bubblewrap"}, func(f *fixture) {
		sandbox, err := Detect()
		f.must(err)
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		_, err = sandbox(ctx, f.workspace(), bash(`until (($(nice) >= 10)); do for i in {1..9999}; do :; done; done; cp /proc/self/oom_score_adj .`, io.Discard, io.Discard))
		f.must(err)
		if score, _ := os.ReadFile(filepath.Join(f.Dir, "oom_score_adj")); string(score) != "1000\n" {
			f.Errorf("its score for the kernel's killer is %q", score)
		}
	})
}

// A program chooses its own name.
func FuzzStat(f *testing.F) {
	f.Add("a) R 1 1 (b\n")
	f.Fuzz(func(t *testing.T, name string) {
		parseStat(7, name)
		got, ok := parseStat(7, "7 ("+name+") S 4 5 6 0 -1 0 0 0 0 0 10 20 30 40 20 2 3 0 99 4096 1 0\n")
		if want := (process{7, 4, 5, 2, 3, int64(os.Getpagesize()), time.Second}); !ok || got != want {
			t.Errorf("got %+v", got)
		}
	})
}
