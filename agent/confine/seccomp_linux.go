//go:build amd64 || arm64

package confine

import (
	"slices"

	"golang.org/x/sys/unix"
)

// filter is part of a seccomp program. It returns a verdict or falls through.
type filter = []unix.SockFilter

// Offsets in struct seccomp_data. Those of arguments are of their low halves.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArg0 = 16
	offsetArg1 = 24
)

const fsIocFssetxattr = 0x401c5820

// networkSockets allows no Unix socket, which could reach a daemon that listens in the workspace.
func networkSockets() filter {
	return on(unix.SYS_SOCKET, load(offsetArg0), ifAny(allow(), unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK), fail(unix.EACCES))
}

// bubblewrapFilter allows only sockets that a network namespace contains.
func bubblewrapFilter() filter { return program(networkSockets()) }

// landlockFilter closes what Landlock leaves open to a program that shares the
// bot's user, network and processes.
func landlockFilter(network bool) filter {
	sockets := ifAny(fail(unix.EACCES), unix.SYS_SOCKET)
	if network {
		sockets = networkSockets()
	}
	var ownProcessOnly filter
	for _, call := range []uint32{
		unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETATTR,
		unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETSCHEDULER,
	} {
		ownProcessOnly = append(ownProcessOnly, on(call, load(offsetArg0), ifAny(allow(), 0), fail(unix.EPERM))...)
	}
	return program(
		sockets,
		// Whatever stays in the process group dies with it.
		ifAny(fail(unix.EPERM), unix.SYS_SETSID, unix.SYS_SETPGID),
		ifAny(fail(unix.EPERM), unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET),
		ownProcessOnly,
		ifAny(fail(unix.ENOSYS),
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
			unix.SYS_INOTIFY_ADD_WATCH, unix.SYS_FANOTIFY_INIT),
		// Landlock does not govern a file's metadata.
		ifAny(verdict(unix.SECCOMP_RET_USER_NOTIF), brokeredCalls()...),
		ifAny(fail(unix.EPERM), obsoleteTimeCalls()...),
		ifAny(fail(unix.ENOTSUP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR),
		on(unix.SYS_IOCTL, load(offsetArg1), ifAny(fail(unix.ENOTTY), unix.FS_IOC_SETFLAGS, fsIocFssetxattr, unix.FS_IOC_ENABLE_VERITY), allow()),
	)
}

// program puts rules after those that both sandboxes share, and allows the rest.
func program(rules ...filter) filter {
	const socketType = 0xf // the other bits are flags
	// In a user namespace of its own, a program could detach the mounts that hide paths.
	noUserNamespace := slices.Concat(load(offsetArg0), mask(unix.CLONE_NEWUSER), ifAny(allow(), 0), fail(unix.EPERM))
	return slices.Concat(
		load(offsetArch), jump(unix.BPF_JEQ, auditArch, 1, 0), verdict(unix.SECCOMP_RET_KILL_PROCESS),
		// Calls newer than these rules, and the x32 ABI, look like an older kernel's gaps.
		load(offsetCall), jump(unix.BPF_JGE, unix.SYS_SETXATTRAT, 0, 1), fail(unix.ENOSYS),
		// A filter cannot see what io_uring and clone3 are asked, and keyrings belong to the user.
		ifAny(fail(unix.ENOSYS), unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY),
		on(unix.SYS_UNSHARE, noUserNamespace),
		on(unix.SYS_CLONE, noUserNamespace),
		// One of a pair of datagram sockets can still send to any address.
		on(unix.SYS_SOCKETPAIR,
			load(offsetArg0), jump(unix.BPF_JEQ, unix.AF_UNIX, 1, 0), fail(unix.EACCES),
			load(offsetArg1), mask(socketType), ifAny(allow(), unix.SOCK_STREAM, unix.SOCK_SEQPACKET), fail(unix.EACCES)),
		slices.Concat(rules...),
		allow(),
	)
}

// on applies steps, which must end in a verdict, if the loaded value is value.
func on(value uint32, steps ...filter) filter {
	body := slices.Concat(steps...)
	return append(jump(unix.BPF_JEQ, value, 0, uint8(len(body))), body...)
}

// ifAny returns a verdict if the loaded value is one of values.
func ifAny(then filter, values ...uint32) filter {
	var f filter
	for _, value := range values {
		f = append(f, on(value, then)...)
	}
	return f
}

func jump(test uint16, value uint32, ifTrue, ifFalse uint8) filter {
	return filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}}
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}
func mask(bits uint32) filter {
	return filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}
func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }
func allow() filter                { return verdict(unix.SECCOMP_RET_ALLOW) }
func fail(errno unix.Errno) filter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
