//go:build goolm

package e2e

import (
	"regexp"
	"testing"
)

func TestDoctorSharesTheMatrixDevice(t *testing.T) {
	r := sharedRig(t, true)
	doctor := func(code int, pattern string, env ...string) (device string) {
		cmd := r.command(append(env, "REPRISE_MODEL=")...)
		cmd.Args = append(cmd.Args, "doctor")
		return regexp.MustCompile(`device \S+`).FindString(expectExit(t, cmd, code, pattern))
	}
	doctor(1, "FAIL +matrix .*check MATRIX_USER and MATRIX_PASSWORD", "MATRIX_PASSWORD=mistyped")
	doctor(1, "FAIL +matrix .*is not in it.*invite")
	r.up()
	first := doctor(0, "rooms that the bot is in: 1")
	if again := doctor(0, "rooms that the bot is in: 1"); again != first || first == "" {
		t.Errorf("first %q, then %q", first, again)
	}
	r.ask(r.alice, "still there?")
	r.see("still there?")
}
