//go:build goolm

package e2e

import (
	"os"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
)

func TestMatrixDeactivatedOwnersScheduleIsPaused(t *testing.T) {
	r := sharedRig(t, false)
	r.up()

	// The bot never learns that carol has left a room that it was put out of.
	old := r.alice.Room(false, r.carol)
	r.bring(old)
	old.Say(r.carol, post{Text: "hello", To: r.user})
	old.WaitText(r.user, "hello")
	_, err := r.alice.KickUser(t.Context(), old.ID, &mautrix.ReqKickUser{UserID: r.user})
	r.check(err)

	r.check(os.WriteFile(r.path("restart.yaml"), []byte(restartPlan), 0o600))
	r.room.Say(r.carol, post{Text: "!trigger " + r.dave.UserID.String() + ` restart.yaml service=$.name --match="^Stuck (?P<name>\w+)"`})
	r.room.React(r.bob, r.see("Approve: !approve").ID, "✅")
	r.see(" is on.")

	r.carol.Deactivate()
	r.room.WaitMembership(r.carol.UserID, event.MembershipLeave)
	r.room.Say(r.dave, post{Text: "Stuck export", Notice: true})
	if r.see("is paused"); r.file("restarted-export") != "" {
		t.Error("the plan ran with the rights of a deactivated account")
	}
}
