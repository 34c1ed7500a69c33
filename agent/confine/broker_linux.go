//go:build amd64 || arm64

package confine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// broker changes modes, owners and times on behalf of a program under Landlock,
// for files in these folders only. Landlock would let the program do so to any
// file of the bot's user, and refusing outright would break git, tar and touch.
// See seccomp_unotify(2).
type broker []string

// notification is struct seccomp_notif.
type notification struct {
	id      uint64
	pid, _  uint32
	call, _ uint32
	_       uint64
	args    [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	_     uint32
}

// serve takes the launcher's listener from socket, which it closes, and answers
// calls until every process under the filter has ended.
func (b broker) serve(socket int) {
	listener, ok := receiveFile(socket)
	unix.Close(socket)
	if !ok {
		return // the launcher failed, and says why
	}
	defer unix.Close(listener)
	calls := signatures()
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); errors.Is(err, unix.EINTR) || ready[0].Revents == unix.POLLERR {
			continue
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var n notification
		if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) != nil {
			continue // the caller was interrupted
		}
		answer := response{id: n.id}
		if err := b.perform(listener, n, calls[n.call]); err != nil {
			errno := unix.EPERM
			errors.As(err, &errno)
			answer.errno = -int32(errno)
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer) // fails if the caller has gone
	}
}

// perform checks and changes one open file, so the program cannot swap it in between.
func (b broker) perform(listener int, n notification, s signature) error {
	from := caller(n.pid)
	fd, operands, err := s.open(from, n.args[:])
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// A call that still waits proves that its process id has not been reused.
	if err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &n.id); err != nil {
		return err
	}
	file := fmt.Sprint("/proc/self/fd/", fd)
	path, err := os.Readlink(file)
	if err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	// The owner is checked here because the bot may have privileges that the program lacks.
	if int(stat.Uid) != os.Geteuid() || !slices.ContainsFunc(b, func(dir string) bool { return within(dir, path) }) {
		return unix.EPERM
	}
	return s.change(from, file, operands)
}

func receiveFile(socket int) (fd int, ok bool) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return 0, false
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return 0, false
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, false
	}
	return fds[0], true
}

func ioctl[T any](fd int, request uintptr, arg *T) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(arg))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
