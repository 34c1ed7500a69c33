//go:build goolm

package e2e

import (
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
)

func TestMatrixTakesInvitesOnlyFromMembers(t *testing.T) {
	r := sharedRig(t, false)
	early, unwanted := r.carol.DM(false, r.user), r.dave.DM(false, r.user) // before its first start
	r.up()
	early.WaitMembership(r.user, event.MembershipJoin)
	unwanted.WaitMembership(r.user, event.MembershipLeave)

	room := r.dave.Room(false, r.carol)
	room.Invite(r.dave, r.user)
	room.WaitMembership(r.user, event.MembershipLeave)
	room.Say(r.carol, post{Text: "before it came", To: r.user})
	room.Invite(r.carol, r.user)
	room.WaitMembership(r.user, event.MembershipJoin)
	room.Say(r.carol, post{Text: "welcome", To: r.user})
	room.WaitText(r.user, "welcome")
	if len(room.Messages(r.user)) != 1 || len(r.proxy.Requests(unwanted.ID.String()+"/join")) > 0 {
		t.Error(room.Transcript())
	}
}

func TestMatrixDMMayBeginBeforeTheBotJoins(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		r.down()
		dm := r.carol.DM(r.room.Encrypted, r.user)
		dm.Say(r.carol, post{Text: "are you there?"})
		r.up()
		first := dm.WaitText(r.user, "are you there?")
		dm.Say(r.carol, post{Text: "good"})
		second := dm.WaitText(r.user, "good")
		if first.Thread != "" || second.Thread != "" || len(dm.Messages(r.user)) != 2 || !inOrder(r.heard("good"), "are you there?", "good") {
			t.Error(dm.Transcript())
		}

		// With a third person it is a room, and what was said in private stays out of it.
		dm.Invite(r.carol, r.bob.UserID)
		dm.Say(r.carol, post{Text: "not for the bot"})
		root := dm.Say(r.carol, post{Text: "in company", To: r.user})
		if third := dm.WaitText(r.user, "in company"); third.Thread != root || len(dm.Messages(r.user)) != 3 || strings.Contains(r.heard("in company"), "good") {
			t.Error(dm.Transcript())
		}
	})
}

func TestMatrixUpgradedRoomKeepsItsConfigAndApprovals(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.level = "manual"
		r.up()
		_, code := r.propose(r.carol)

		// A room that only claims to succeed it gets neither.
		claimant := r.alice.Create(&mautrix.ReqCreateRoom{CreationContent: map[string]any{
			"predecessor": map[string]any{"room_id": r.room.ID, "event_id": r.room.Messages()[0].ID},
		}}, r.room.Encrypted)
		r.bring(claimant)
		claimant.Say(r.alice, post{Text: "!approve " + code})
		claimant.WaitText(r.user, "No card in this channel")

		next := r.room.Upgrade(r.bob, r.carol)
		r.bring(next)
		next.Say(r.bob, post{Text: "!approve " + code})
		if next.WaitText(r.user, "Added."); r.file("log") != "ran\n" {
			t.Error(next.Transcript())
		}

		r.down()
		r.up()
		r.model.Queue(calling("write_file", `{"path":"made","content":"x"}`))
		root := next.Say(r.carol, post{Text: "!execute make a file"})
		if card := next.WaitText(r.user, "Approve write_file?"); card.Thread != root {
			t.Error(next.Transcript())
		}
	})
}

func TestMatrixFollowsAnUpgradeUninvited(t *testing.T) {
	r := sharedRig(t, false)
	r.room = r.alice.Create(&mautrix.ReqCreateRoom{Preset: "public_chat"}, false)
	r.up()
	r.room = r.room.Upgrade(r.bob)
	r.room.WaitMembership(r.user, event.MembershipJoin)
	r.probe()
}

func TestMatrixFollowsNoOutsidersUpgrade(t *testing.T) {
	r := sharedRig(t, false)
	r.up()
	old := r.dave.Create(&mautrix.ReqCreateRoom{Preset: "public_chat"}, false).Admit(r.alice)
	r.bring(old)
	next := old.Upgrade()
	if r.waitLog("who is no member, so the bot stays", 1); len(r.proxy.Requests("/join/"+next.ID.String())) > 0 {
		t.Error("the bot followed")
	}
}
