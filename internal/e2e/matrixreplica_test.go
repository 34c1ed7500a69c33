//go:build goolm

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/reprise/reprise/internal/testenv"
)

func TestMatrixDevicePassesBetweenReplicas(t *testing.T) {
	r, database := sharedRig(t, true), "REPRISE_DATABASE_URL="+testenv.Postgres(t)
	r.up(database)
	r.probe()

	var log console
	standby := r.command(database)
	standby.Args, standby.Stderr = append(standby.Args, "serve"), &log
	r.check(standby.Start())
	second := &play{bot: standby}
	t.Cleanup(second.kill)
	eventually(t, "the standby is up", func() bool { return strings.Contains(log.screen(), "isten") })
	r.probe()
	if strings.Contains(log.screen(), "Connected to Matrix") {
		t.Fatal("two replicas hold the device")
	}

	r.check(r.process.bot.Process.Signal(syscall.SIGSTOP))
	r.probe()
	r.check(r.process.bot.Process.Signal(syscall.SIGCONT))
	r.probe()
	second.kill()
	r.probe()
	r.shows("probe", r.probes)
}
