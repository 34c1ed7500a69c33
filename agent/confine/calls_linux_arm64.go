package confine

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

func obsoleteTimeCalls() []uint32 { return nil }

func legacyCalls() map[uint32]signature { return map[uint32]signature{} }
