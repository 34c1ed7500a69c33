package confine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	maxThreads = 2048 // of all sandboxed programs
	watchEvery = 100 * time.Millisecond
	// A program that has used this much CPU time gives way to the bot.
	yieldAfter = time.Second
)

// warden keeps sandboxed programs from crowding out the bot. While together they
// are past a limit, it kills the one that has most.
//
// It measures, because a cgroup takes privileges, and an rlimit bounds neither
// a sum of processes nor root, and counts memory that a runtime only reserves.
type warden struct {
	memory  int64 // bytes
	threads int

	mu       sync.Mutex
	groups   map[int]context.CancelCauseFunc // how to kill each program, by its process group
	watching bool
}

func newWarden(memory int64, threads int) *warden {
	return &warden{memory: memory, threads: threads, groups: map[int]context.CancelCauseFunc{}}
}

// availableMemory is the machine's, or the limit of the bot's container or service if that is less.
func availableMemory() int64 {
	least := uint64(math.MaxInt64)
	for _, source := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := source(); err == nil {
			least = min(least, limit)
		}
	}
	return int64(least)
}

// guard has the warden watch whatever sandbox runs.
func (w *warden) guard(sandbox Sandbox) Sandbox {
	return func(ctx context.Context, workspace *Workspace, c Command) (int, error) {
		ctx, kill := context.WithCancelCause(ctx)
		defer kill(nil)
		c.watch = func(group int) func() { return w.add(group, kill) }
		return sandbox(ctx, workspace, c)
	}
}

func (w *warden) add(group int, kill context.CancelCauseFunc) (remove func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.groups[group] = kill; !w.watching {
		w.watching = true
		go w.watch()
	}
	return func() { w.remove(group) }
}

func (w *warden) remove(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.groups, group)
}

// watch returns once no program is left.
func (w *warden) watch() {
	for range time.Tick(watchEvery) {
		w.mu.Lock()
		groups := maps.Clone(w.groups)
		w.watching = len(groups) > 0
		w.mu.Unlock()
		if len(groups) == 0 {
			return
		}
		w.inspect(groups)
	}
}

func (w *warden) inspect(groups map[int]context.CancelCauseFunc) {
	kill := func(group int, why error) {
		w.remove(group) // it takes time to die, and what it still holds must not cost another its life
		groups[group](why)
	}
	all := processes()
	threads, memory := map[int]int64{}, map[int]int64{}
	families := map[int]family{}
	for group := range groups {
		f := familyOf(group, all)
		families[group], threads[group], memory[group] = f, f.threads(), f.memoryAtMost()
	}
	if group, over := largest(threads, int64(w.threads)); over {
		kill(group, fmt.Errorf("shell commands may have %d processes and threads among them, and it had most; run fewer at once", w.threads))
		return
	}
	if _, over := largest(memory, w.memory); over { // the exact figure is slow to get
		for group, f := range families {
			memory[group] = f.memory()
		}
	}
	if group, over := largest(memory, w.memory); over {
		kill(group, fmt.Errorf("shell commands may use %d MiB among them, half of Reprise's memory, and it used most; work on less at a time", w.memory>>20))
	}
	for _, f := range families {
		f.demote()
	}
}

// largest returns the group that uses most, if the sum is past limit.
func largest(use map[int]int64, limit int64) (group int, over bool) {
	for _, amount := range use {
		limit -= amount
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(use)), func(a, b int) int { return cmp.Compare(use[a], use[b]) }), limit < 0
}
