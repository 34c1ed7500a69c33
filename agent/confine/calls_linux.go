//go:build amd64 || arm64

package confine

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// signature says how a system call that the [broker] performs names its file.
// The arguments are a descriptor, a path, the operands and flags, in that order.
type signature struct {
	change   func(from caller, file string, operands []uint64) error
	fd, path bool
	flagsAt  int // 0 if it takes none
	noFollow bool
}

func signatures() map[uint32]signature {
	calls := legacyCalls()
	calls[unix.SYS_FCHMOD] = signature{change: chmod, fd: true}
	calls[unix.SYS_FCHMODAT] = signature{change: chmod, fd: true, path: true}
	calls[unix.SYS_FCHMODAT2] = signature{change: chmod, fd: true, path: true, flagsAt: 3}
	calls[unix.SYS_FCHOWN] = signature{change: chown, fd: true}
	calls[unix.SYS_FCHOWNAT] = signature{change: chown, fd: true, path: true, flagsAt: 4}
	calls[unix.SYS_UTIMENSAT] = signature{change: utimens, fd: true, path: true, flagsAt: 3}
	return calls
}

func brokeredCalls() []uint32 { return slices.Sorted(maps.Keys(signatures())) }

// open finds the file that args name, as the caller sees it.
func (s signature) open(from caller, args []uint64) (fd int, operands []uint64, err error) {
	var flags uint64
	if s.flagsAt > 0 {
		flags = args[s.flagsAt]
	}
	base := from.proc("cwd")
	if s.fd {
		if dir := int32(args[0]); dir != unix.AT_FDCWD {
			base = from.proc(fmt.Sprint("fd/", dir))
		}
		args = args[1:]
	}
	var name string
	if s.path {
		if args[0] != 0 { // futimens passes none
			if name, err = from.readString(args[0]); err != nil {
				return 0, nil, err
			}
			if name == "" && flags&unix.AT_EMPTY_PATH == 0 {
				return 0, nil, unix.ENOENT
			}
		}
		args = args[1:]
	}
	how := unix.O_PATH | unix.O_CLOEXEC
	if name != "" && (s.noFollow || flags&unix.AT_SYMLINK_NOFOLLOW != 0) {
		how |= unix.O_NOFOLLOW
	}
	switch own, isOwn := strings.CutPrefix(name, "/proc/self/"); {
	case isOwn: // how glibc changes an open file
		name = from.proc(own)
	case name == "":
		name = base
	case name[0] != '/':
		name = base + "/" + name
	}
	fd, err = unix.Open(name, how, 0)
	return fd, args, err
}

func chmod(_ caller, file string, operands []uint64) error {
	return unix.Chmod(file, uint32(operands[0]))
}

// chown gives a file to nobody but the bot's own user and group.
func chown(_ caller, file string, operands []uint64) error {
	user, group := int(int32(operands[0])), int(int32(operands[1]))
	if user != -1 && user != os.Geteuid() || group != -1 && group != os.Getegid() {
		return unix.EPERM
	}
	return unix.Chown(file, user, group)
}

func utimens(from caller, file string, operands []uint64) error {
	var times []unix.Timespec // none means now
	if operands[0] != 0 {
		times = make([]unix.Timespec, 2)
		data, err := from.read(operands[0], binary.Size(times))
		if err != nil {
			return err
		}
		if _, err := binary.Decode(data, binary.NativeEndian, times); err != nil {
			return unix.EFAULT
		}
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, file, times, 0)
}

// caller is the id of a thread that waits for the broker.
type caller uint32

func (c caller) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c, name) }

// read returns up to size bytes of the caller's memory; fewer where a mapping ends.
func (c caller) read(address uint64, size int) ([]byte, error) {
	memory, err := os.Open(c.proc("mem"))
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	data := make([]byte, size)
	n, _ := memory.ReadAt(data, int64(address))
	if n == 0 {
		return nil, unix.EFAULT
	}
	return data[:n], nil
}

func (c caller) readString(address uint64) (string, error) {
	data, err := c.read(address, maxPath)
	if err != nil {
		return "", err
	}
	text, _, ended := bytes.Cut(data, []byte{0})
	if !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(text), nil
}
