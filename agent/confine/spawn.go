// Package confine is the one way to start a program, and the one judge of what
// lies inside a workspace.
//
// A program gets an environment built from an allowlist, and neither it nor its
// children outlive the call or the bot. A [Sandbox] also keeps it to a
// [Workspace] and what that grants.
package confine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// drainTimeout bounds the wait for output from a process that left its group.
const drainTimeout = time.Second

// ErrKilled is wrapped by the error of a program that had started when its context ended.
var ErrKilled = errors.New("killed")

// Command is a program to run.
type Command struct {
	Argv []string
	// Env is added to the allowlist, and overrides it.
	Env map[string]string
	// Private, if not empty, is a folder that the program may read even in a sandbox.
	Private string
	// Stdin is nil for no input.
	Stdin *os.File
	// Stdout and Stderr are distinct. Unless they are files, they must not block.
	Stdout, Stderr io.Writer
	// Grace, if not zero, is how long it has between SIGTERM and SIGKILL once its context ends.
	Grace time.Duration

	// watch, if set, is told the program's process group, and returns what to call when it has ended.
	watch func(group int) (unwatch func())
}

// Run runs a trusted program in dir, with no sandbox, and returns its exit
// code: 128 plus the signal's number if a signal ended it.
func Run(ctx context.Context, dir string, c Command) (int, error) {
	env := inherited()
	environ, err := c.environ(env)
	if err != nil {
		return 0, err
	}
	path, err := lookPath(c.Argv[0], env["PATH"])
	if err != nil {
		return 0, err
	}
	if _, err := os.Stat(dir); dir != "" && err != nil { // Start would blame the program
		return 0, fmt.Errorf("find the folder to run in: %w", err)
	}
	return c.supervise(ctx, &exec.Cmd{Path: path, Args: c.Argv, Env: environ, Dir: dir})
}

// supervise runs cmd in a new process group, and kills the group when cmd or ctx ends.
func (c Command) supervise(ctx context.Context, cmd *exec.Cmd) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// Bubblewrap dies with the thread that started it, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var output relay
	defer output.drain()
	var err error
	if cmd.Stdout, err = output.to(c.Stdout); err != nil {
		return 0, err
	}
	if cmd.Stderr, err = output.to(c.Stderr); err != nil {
		return 0, err
	}
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}

	group, err := newGroup()
	if err != nil {
		return 0, fmt.Errorf("make a process group: %w", err)
	}
	defer group.close()
	if c.watch != nil {
		defer c.watch(group.id())()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.id()}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	stop := context.AfterFunc(ctx, func() { // either signal may find that it has just ended
		if c.Grace > 0 {
			_ = cmd.Process.Signal(syscall.SIGTERM)
		}
		time.AfterFunc(c.Grace, func() { _ = cmd.Process.Kill() })
	})
	err = cmd.Wait()
	stop()
	if cmd.ProcessState == nil {
		return 0, fmt.Errorf("%w: %w", ErrKilled, err)
	}
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	switch {
	case !status.Signaled():
		return status.ExitStatus(), nil
	case ctx.Err() != nil:
		return 0, fmt.Errorf("%w: %w", ErrKilled, context.Cause(ctx))
	default:
		return 128 + int(status.Signal()), nil
	}
}

// group is a process group that ends with the bot, even on kill -9: its leader
// is a shell that kills it once a pipe, which only the bot holds, is closed.
type group struct{ leader *exec.Cmd }

func newGroup() (group, error) {
	leader := exec.Command("/bin/sh", "-c", "trap '' HUP INT QUIT TERM; read -r _; kill -s KILL 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil { // leader holds it until Wait
		return group{}, err
	}
	return group{leader}, leader.Start()
}

func (g group) id() int { return g.leader.Process.Pid }

// close kills every member. The id cannot have been reused, as the leader is not yet reaped.
func (g group) close() {
	_ = syscall.Kill(-g.id(), syscall.SIGKILL) // fails only if all have ended
	_ = g.leader.Wait()                        // reports the kill
}

// relay copies a program's output. [exec.Cmd] would too, but its Wait then lasts
// as long as any background process holds a pipe.
type relay struct {
	pipes  []struct{ r, w *os.File }
	copies sync.WaitGroup
}

// to returns a file whose contents reach dst.
func (l *relay) to(dst io.Writer) (*os.File, error) {
	if file, ok := dst.(*os.File); ok {
		return file, nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	l.pipes = append(l.pipes, struct{ r, w *os.File }{r, w})
	l.copies.Go(func() {
		defer r.Close()
		_, _ = io.Copy(dst, r) // fails only at drain's deadline
	})
	return w, nil
}

func (l *relay) drain() {
	for _, pipe := range l.pipes {
		_ = pipe.r.SetReadDeadline(time.Now().Add(drainTimeout)) // fails only if the copy is over
		pipe.w.Close()
	}
	l.copies.Wait()
}
