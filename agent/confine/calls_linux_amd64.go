package confine

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

func obsoleteTimeCalls() []uint32 {
	return []uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
}

// legacyCalls lists the brokered calls that newer architectures lack.
func legacyCalls() map[uint32]signature {
	return map[uint32]signature{
		unix.SYS_CHMOD:  {change: chmod, path: true},
		unix.SYS_CHOWN:  {change: chown, path: true},
		unix.SYS_LCHOWN: {change: chown, path: true, noFollow: true},
	}
}
