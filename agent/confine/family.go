package confine

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	clockTick = 10 * time.Millisecond // the unit of times in /proc
	lowered   = 10                    // a niceness
)

// process is what /proc/ID/stat says. See proc_pid_stat(5).
type process struct {
	id, parent, group, nice int
	threads, resident       int64
	cpu                     time.Duration // with that of the children that it has waited for
}

// processes lists those that the bot can see. It skips any that end meanwhile.
func processes() (all []process) {
	entries, _ := os.ReadDir("/proc") // no sandbox starts without it
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			stat, _ := os.ReadFile(process{id: id}.path("stat"))
			if p, ok := parseStat(id, string(stat)); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

func parseStat(id int, stat string) (process, bool) {
	const first = 3 // the manual's number of the field after the name, which may hold anything
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= 24-first {
		return process{}, false
	}
	field := func(number int) int64 {
		n, _ := strconv.ParseInt(fields[number-first], 10, 64) // the kernel wrote it
		return n
	}
	return process{
		id: id, parent: int(field(4)), group: int(field(5)), nice: int(field(19)),
		threads: field(20), resident: field(24) * int64(os.Getpagesize()),
		cpu: time.Duration(field(14)+field(15)+field(16)+field(17)) * clockTick,
	}, true
}

func (p process) path(name string) string { return "/proc/" + strconv.Itoa(p.id) + "/" + name }

// family is all the processes of one sandboxed program.
type family []process

// familyOf finds a group's members and their descendants. Under Landlock no
// process can leave the group, and under bubblewrap an orphan is adopted within the sandbox.
func familyOf(group int, all []process) (f family) {
	children := map[int][]process{}
	for _, p := range all {
		if p.group == group {
			f = append(f, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(f); i++ {
		f = append(f, children[f[i].id]...)
	}
	return f
}

func (f family) threads() (n int64) {
	for _, p := range f {
		n += p.threads
	}
	return n
}

// memoryAtMost counts shared pages once for each process, and mapped files too.
func (f family) memoryAtMost() int64 {
	total := f.temporary()
	for _, p := range f {
		total += p.resident
	}
	return total
}

// memory is the bytes that the kernel could not take back.
func (f family) memory() int64 {
	total := f.temporary()
	for _, p := range f {
		rollup, err := os.ReadFile(p.path("smaps_rollup"))
		if os.IsPermission(err) { // a process can close itself to others
			total += p.resident
		}
		for line := range strings.Lines(string(rollup)) {
			if words := strings.Fields(line); len(words) > 1 && (words[0] == "Pss_Anon:" || words[0] == "Pss_Shmem:") {
				kib, _ := strconv.ParseInt(words[1], 10, 64)
				total += kib << 10
			}
		}
	}
	return total
}

// temporary is the bytes in the folders that bubblewrap keeps in memory.
func (f family) temporary() (total int64) {
	for _, dir := range []string{"/tmp", "/dev"} {
		var ours, theirs syscall.Stat_t
		var fs syscall.Statfs_t
		_ = syscall.Stat(dir, &ours) // if there is none, theirs is another
		if slices.ContainsFunc(f, func(p process) bool {
			path := p.path("root" + dir)
			return syscall.Stat(path, &theirs) == nil && theirs.Dev != ours.Dev && syscall.Statfs(path, &fs) == nil
		}) {
			total += int64(fs.Blocks-fs.Bfree) * int64(fs.Bsize) //nolint:unconvert // its type differs on macOS
		}
	}
	return total
}

// demote makes the family the kernel's first choice when memory runs out, and
// lowers its priority if it is busy. Either fails only for a process that has ended or closed itself.
func (f family) demote() {
	var cpu time.Duration
	for _, p := range f {
		cpu += p.cpu
		_ = os.WriteFile(p.path("oom_score_adj"), []byte("1000"), 0)
	}
	for _, p := range f {
		if cpu > yieldAfter && p.nice < lowered {
			_ = syscall.Setpriority(syscall.PRIO_PGRP, p.group, lowered) // a process's id would stand for just one thread
		}
	}
}
