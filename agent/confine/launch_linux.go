//go:build amd64 || arm64

package confine

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"unsafe"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// launchFlag starts this binary as the launcher of a Landlock sandbox. Whether it has a network follows, and then the command.
const launchFlag = "--confine-launch"

// The files that the launcher inherits.
const (
	envFD = 3 + iota
	rulesFD
	brokerFD
)

// Init must be the first call of main and of TestMain. In a process started as
// a sandbox's launcher it does not return. In any other it closes the process's
// memory and environment to programs that run as the same user.
func Init() {
	// No child gets the files that this process inherited. Every kernel with Landlock has the call.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	if len(os.Args) > 3 && os.Args[1] == launchFlag {
		fmt.Fprintln(os.Stderr, "start the sandbox:", launch(os.Args[2] == "true", os.Args[3:]))
		os.Exit(126)
	}
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // fails only for other values
}

// launch confines one thread and executes argv from it, which ends the others.
func launch(network bool, argv []string) error {
	runtime.LockOSThread()
	environ, err := io.ReadAll(os.NewFile(envFD, "env"))
	if err != nil {
		return err
	}
	// With no_new_privs, not even root gets its capabilities back from execve.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	if err := ll.LandlockRestrictSelf(rulesFD, 0); err != nil {
		return os.NewSyscallError("landlock_restrict_self", err)
	}
	filter := landlockFilter(network)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	if err := unix.Sendmsg(brokerFD, []byte{0}, unix.UnixRights(int(listener)), nil, 0); err != nil {
		return os.NewSyscallError("sendmsg", err)
	}
	return unix.Exec(argv[0], argv, strings.Split(string(environ), "\x00"))
}
