//go:build goolm

package e2e

import (
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/testenv"
)

func TestMatrixDeviceIsCrossSignedAndLasts(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, url string) {
		r := sharedRig(t, true)
		r.up("REPRISE_DATABASE_URL=" + url)
		r.probe()
		first := r.alice.Devices(r.user)
		r.down()
		r.ask(r.alice, "under the old key")
		r.up("REPRISE_DATABASE_URL=" + url)
		r.see("under the old key")
		if now := r.alice.Devices(r.user); !maps.Equal(now, first) || !slices.Equal(slices.Collect(maps.Values(now)), []bool{true}) {
			t.Errorf("the devices, and whether each is signed, were %v and are %v", first, now)
		}
		if logins := r.proxy.Requests("/login"); len(logins) != 1 {
			t.Errorf("%d logins, of which Synapse allows five in half an hour", len(logins))
		}
	})
}

func TestMatrixBotsShareAPostgresDatabase(t *testing.T) {
	t.Parallel()
	for range 2 {
		url := testenv.Postgres(t)
		r := newRig(t, matrixtest.Shared(t), true)
		r.up("REPRISE_DATABASE_URL=" + url)
		r.probe()
	}
}

func TestMatrixKeysGoToThoseInTheRoomNow(t *testing.T) {
	r := sharedRig(t, true)
	r.up()
	session := func() id.SessionID {
		r.probe()
		var last event.EncryptedEventContent
		sent := r.proxy.Requests("/send/m.room.encrypted")
		r.check(json.Unmarshal(sent[len(sent)-1].Body, &last))
		return last.SessionID
	}
	before := session()
	_, err := r.alice.KickUser(t.Context(), r.room.ID, &mautrix.ReqKickUser{UserID: r.dave.UserID})
	r.check(err)
	if session() == before {
		t.Error("someone who was removed still has the key")
	}

	erin := r.server.Person(t, "erin")
	r.room.Admit(erin)
	r.room = r.room.SeenBy(erin)
	r.probe()
}

func TestMatrixKeysGoToANewDevice(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"running", "stopped", "cut off"} {
		t.Run(when, func(t *testing.T) {
			r := sharedRig(t, true)
			r.up()
			r.probe()
			switch when {
			case "stopped":
				r.down()
			case "cut off":
				r.proxy.Inject("/keys/query", slices.Repeat([]matrixtest.Fault{matrixtest.Dropped}, 4)...)
			}
			asked := len(r.proxy.Requests("/keys/query"))
			phone := r.server.Device(t, r.bob.UserID)
			if when == "stopped" {
				r.up()
			}
			matrixtest.Await(t, func() bool { return len(r.proxy.Requests("/keys/query")) > asked }, func() string { return "it did not look" })
			r.room = r.room.SeenBy(phone)
			r.probe()
		})
	}
}

func TestMatrixTokenOfAnotherDeviceStopsTheStart(t *testing.T) {
	r := sharedRig(t, true)
	token := func(c *mautrix.Client) []string {
		return []string{"MATRIX_PASSWORD=", "MATRIX_ACCESS_TOKEN=" + c.AccessToken}
	}
	first, second := r.server.Login(t, r.user), r.server.Login(t, r.user)
	r.up(token(first)...)
	r.probe()
	r.down()

	bot := r.command(token(second)...)
	bot.Args = append(bot.Args, "serve")
	defer time.AfterFunc(patience, func() { _ = bot.Process.Kill() }).Stop()
	out, err := bot.CombinedOutput()
	if text := string(out); err == nil || strings.Contains(text, connected) || !strings.Contains(text, "device") || !strings.Contains(text, first.DeviceID.String()) {
		t.Fatalf("%v\n%s", err, out)
	}

	_, err = first.Logout(t.Context())
	r.check(err)
	r.up(token(second)...)
	r.probe()
}

func TestMatrixUnreadableMessagesGetANoticeOnlyWhenAddressed(t *testing.T) {
	r := sharedRig(t, true)
	r.up()
	root := r.room.Say(r.bob, post{Text: "unreadable root", Withheld: r.user})
	r.room.Say(r.bob, post{Text: "unreadable aside", Thread: root, Withheld: r.user})
	r.room.Say(r.carol, post{Text: "first", To: r.user, Thread: root})
	r.see("first")
	r.room.Say(r.carol, post{Text: "second", To: r.user, Thread: root})
	r.see("second")
	r.shows("could not decrypt", 0)

	own := r.ask(r.carol, "third")
	r.see("third")
	r.room.Say(r.carol, post{Text: "unreadable reply", Thread: own, Withheld: r.user})
	dm := r.carol.DM(true, r.user)
	dm.WaitMembership(r.user, event.MembershipJoin)
	dm.Say(r.carol, post{Text: "unreadable DM", Withheld: r.user})
	dm.Say(r.carol, post{Text: "fourth"})
	dm.WaitText(r.user, "fourth")
	dm.WaitText(r.user, "could not decrypt")
	if notice := r.see("could not decrypt"); notice.Thread != own || len(dm.Messages(r.user)) != 2 {
		t.Error(r.room.Transcript(), dm.Transcript())
	}
	r.shows("could not decrypt", 1)
}

// What went over the wire is checked when the test ends.
func TestMatrixFailureNeverFallsBackToClearText(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/rooms/", "/keys/query", "/keys/claim", "/sendToDevice/"} {
		t.Run(strings.Trim(path, "/"), func(t *testing.T) {
			r := sharedRig(t, true)
			r.up()
			r.proxy.Inject(path, matrixtest.Dropped, matrixtest.Dropped)
			r.probe()
			r.shows("probe", 1)
			if !slices.ContainsFunc(r.proxy.Requests(path), func(q matrixtest.Request) bool { return q.Fault != 0 }) {
				t.Error("the bot met no fault")
			}
		})
	}
}

// encryptMidTurn turns encryption on while the bot works on an answer, and then lets it finish.
// It returns a count of the messages that the bot has sent in clear since.
func (r *rig) encryptMidTurn(restart bool) (inClear func() int) {
	release := make(chan struct{})
	r.model.Queue(modeltest.Reply{Text: "Thinking aloud", Hold: release})
	r.ask(r.carol, "a slow question")
	r.see("Thinking aloud")
	if restart {
		r.down()
	}
	sent := func(room id.RoomID) int { return len(r.proxy.Requests(room.String() + "/send/m.room.message")) }
	r.room.Encrypt()
	before := sent(r.room.ID)
	if restart {
		r.up()
	}
	dm := r.carol.DM(false, r.user)
	dm.WaitMembership(r.user, event.MembershipJoin) // so it has heard of the change
	close(release)
	dm.Say(r.carol, post{Text: "still in clear"})
	dm.WaitText(r.user, "still in clear")
	return func() int { return sent(r.room.ID) - before }
}

func TestMatrixRoomTurnsEncryptedMidTurn(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]bool{"running": false, "stopped": true} {
		t.Run(name, func(t *testing.T) {
			r := sharedRig(t, false)
			r.up()
			inClear := r.encryptMidTurn(restart)
			matrixtest.Await(t, func() bool { return len(r.proxy.Requests("/send/m.room.encrypted")) > 0 }, r.room.Transcript)
			if r.probe(); inClear() > 0 {
				t.Errorf("%d messages went in clear", inClear())
			}
		})
	}
}

func TestMatrixWithoutTheBuildTagSendsNothingInClear(t *testing.T) {
	r := sharedRig(t, false)
	r.program = filepath.Join(t.TempDir(), "reprise")
	build := exec.Command("go", "build", "-tags=", "-o", r.program, "./cmd/reprise")
	build.Dir = testenv.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r.up()
	inClear := r.encryptMidTurn(false)
	r.waitLog("A message was refused", 1)
	r.waitLog("goolm", 1)

	dm := r.alice.DM(true, r.user)
	dm.Say(r.alice, post{Text: "hello"})
	dm.Say(r.alice, post{Text: "!help", Clear: true})
	r.room = r.alice.Room(false, r.bob)
	r.bring(r.room)
	if r.probe(); inClear() > 0 || len(r.proxy.Requests(dm.ID.String()+"/send/")) > 0 {
		t.Errorf("sent %+v", r.proxy.Events())
	}
}
