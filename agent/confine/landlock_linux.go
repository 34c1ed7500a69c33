//go:build amd64 || arm64

package confine

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// minLandlockABI is the first that keeps a program from signalling the bot.
const minLandlockABI = 6

// Landlock returns the sandbox made of Landlock and seccomp, if it works here.
// It needs no privileges, so it works in most containers. It needs [Init].
func Landlock() (Sandbox, error) {
	if abi, err := ll.LandlockGetABIVersion(); err != nil || abi < minLandlockABI {
		return nil, fmt.Errorf("the kernel lacks Landlock ABI %d (Linux 6.12)", minLandlockABI)
	}
	return probe("Landlock", runLandlocked)
}

func runLandlocked(ctx context.Context, w *Workspace, c Command) (int, error) {
	v, err := w.view(c)
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(v.covers, func(path string) bool { return within(w.dir, path) }); i >= 0 {
		return 0, fmt.Errorf("Landlock cannot hide %s, which holds Reprise's own files; use a workspace that does not hold it, or install bubblewrap", v.covers[i])
	}
	tmp, err := os.MkdirTemp("", "reprise-tmp-")
	if err != nil {
		return 0, err
	}
	defer removeTree(tmp)
	if tmp, err = filepath.EvalSymlinks(tmp); err != nil {
		return 0, err
	}
	environ, err := c.environ(sandboxEnv(tmp))
	if err != nil {
		return 0, err
	}
	env, err := memoryFile([]byte(strings.Join(environ, "\x00")))
	if err != nil {
		return 0, err
	}
	defer env.Close()
	writable := append(v.uncovered(v.writable), tmp)
	rules, err := ruleset(writable, v.uncovered(slices.Concat(systemPaths(), v.readable)), w.network)
	if err != nil {
		return 0, fmt.Errorf("make the Landlock rules: %w", err)
	}
	defer rules.Close()

	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := sockets[0], os.NewFile(uintptr(sockets[1]), "broker")
	var serving sync.WaitGroup
	serving.Go(func() { broker(writable).serve(ours) })
	defer serving.Wait()
	defer theirs.Close()

	return c.supervise(ctx, &exec.Cmd{
		Path:       "/proc/self/exe",
		Args:       append([]string{"reprise", launchFlag, strconv.FormatBool(w.network)}, c.Argv...),
		Env:        []string{},
		Dir:        w.dir,
		ExtraFiles: []*os.File{env, rules, theirs}, // envFD, rulesFD, brokerFD
	})
}

// uncovered replaces each folder that holds a cover with its other entries,
// because Landlock cannot take back part of what it has allowed.
func (v *view) uncovered(paths []string) (open []string) {
	for _, name := range paths {
		path, _, err := follow("/", name) // /lib may be /usr/lib
		if err != nil || slices.Contains(v.covers, path) {
			continue
		}
		if !slices.ContainsFunc(v.covers, func(cover string) bool { return within(path, cover) }) {
			open = append(open, path)
			continue
		}
		entries, _ := os.ReadDir(path) // what cannot be listed stays closed
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink { // a rule for one would open its target
				open = append(open, v.uncovered([]string{filepath.Join(path, entry.Name())})...)
			}
		}
	}
	return open
}

// ruleset leaves out /proc, where root could read the bot's environment.
func ruleset(writable, readable []string, network bool) (*os.File, error) {
	rules := []landlock.Rule{
		landlock.RWFiles("/dev/null", "/dev/zero", "/dev/full").IgnoreIfMissing(),
		landlock.ROFiles("/dev/random", "/dev/urandom").IgnoreIfMissing(),
	}
	for i, path := range slices.Concat(writable, readable) {
		switch info, err := os.Stat(path); {
		case err != nil:
		case i < len(writable) && info.IsDir():
			rules = append(rules, landlock.RWDirs(path).WithRefer())
		case i < len(writable):
			rules = append(rules, landlock.RWFiles(path))
		case info.IsDir():
			rules = append(rules, landlock.RODirs(path))
		default:
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	config := landlock.V6
	if network {
		config.HandledAccessNet = 0
	}
	fd, _, err := config.NewRulesetFD(rules...)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}

// removeTree also removes read-only folders, such as Go's module cache.
// What still cannot be removed is left to the system's cleaning of /tmp.
func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
