//go:build goolm

package e2e

import (
	"os"
	"testing"
)

func TestMatrixChannelRuleHearsNotices(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		r.check(os.WriteFile(r.path("restart.yaml"), []byte(restartPlan), 0o600))
		r.room.Say(r.carol, post{Text: "!trigger " + r.dave.UserID.String() + ` restart.yaml service=$.name --match="^Stuck (?P<name>\w+)"`})
		card := r.see("Approve: !approve")
		r.room.Say(r.bob, post{Text: "!approve " + codeLine.FindStringSubmatch(card.Body)[1], Thread: card.Thread})
		r.see(" is on.")

		r.room.Say(r.dave, post{Text: "Stuck typed"})
		r.room.Say(r.carol, post{Text: "Stuck other", Notice: true})
		alert := r.room.Say(r.dave, post{Text: "Stuck export", Notice: true})
		if run := r.see("✓ 1 of 1 step"); run.Thread != alert || r.file("restarted-export") != "x" || r.file("restarted-typed")+r.file("restarted-other") != "" {
			t.Errorf("only that bot's notice is to run the plan, in its thread:\n%s", r.room.Transcript())
		}
	})
}
