//go:build goolm

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/modeltest"
)

const disconnected = "Lost the connection to Matrix"

func TestMatrixCatchesUpInOrder(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		r.probe()
		r.down()
		var roots [10]id.EventID
		var said [10][]string
		round := func() {
			for i := range roots {
				text := fmt.Sprintf("thread %d, message %d.", i, len(said[i]))
				sent := r.room.Say(r.carol, post{Text: text, To: r.user, Thread: roots[i]})
				if said[i] = append(said[i], text); roots[i] == "" {
					roots[i] = sent
				}
			}
		}
		check := func() {
			for i, texts := range said {
				last := texts[len(texts)-1]
				answer := r.see(last)
				history := r.heard(last)
				missed := strings.Contains(history, "[context: ") // it would still be read with its thread
				if missed || answer.Thread != roots[i] || !inOrder(history, texts...) || strings.Count(history, "thread ") != len(texts) {
					t.Errorf("the model was sent:\n%s", history)
				}
			}
		}
		for range 15 {
			round()
		}
		r.up()
		check()
		// None of them is taken again at the next start.
		r.down()
		r.up()
		round()
		check()
		r.shows("probe", 1)
	})
}

func TestMatrixFirstStartAnswersNoHistory(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"joined", "invited"} {
		t.Run(how, func(t *testing.T) {
			r := sharedRig(t, false)
			if how == "joined" {
				r.room.Invite(r.alice, r.user)
				_, err := r.server.Login(t, r.user).JoinRoomByID(t.Context(), r.room.ID)
				r.check(err)
			}
			r.ask(r.alice, "old question")
			r.room.Say(r.alice, post{Text: "!help", Skew: time.Hour})
			r.room.WaitText(r.alice.UserID, "!help")
			r.up()
			r.probe()
			r.down()
			r.up()
			r.probe()
			if len(r.room.Messages(r.user)) != 2 {
				t.Error(r.room.Transcript())
			}
		})
	}
}

func TestMatrixClocksChangeNothing(t *testing.T) {
	r := sharedRig(t, false)
	r.up()
	root := r.room.Say(r.carol, post{Text: "handled, ahead", To: r.user, Skew: time.Hour})
	r.see("handled, ahead")
	r.room.Say(r.carol, post{Text: "handled, behind", Thread: root, Skew: -time.Hour})
	r.see("handled, behind")
	r.down()
	r.room.Say(r.carol, post{Text: "missed, ahead", Thread: root, Skew: time.Hour})
	r.room.Say(r.carol, post{Text: "missed, behind", Thread: root, Skew: -time.Hour})
	r.up()
	r.see("missed, behind")
	if history := r.heard("missed, behind"); !inOrder(history, "handled, ahead", "handled, behind", "missed, ahead", "missed, behind") {
		t.Errorf("the model was sent:\n%s", history)
	}
}

func TestMatrixSyncResumesAfterNetworkErrors(t *testing.T) {
	r := sharedRig(t, true)
	r.up()
	r.proxy.Inject("/sync", matrixtest.Dropped, matrixtest.Dropped, matrixtest.Lost)
	r.probe() // ends the sync that was waiting
	r.waitLog(disconnected, 1)
	r.probe()
	r.waitLog(connected, 2)
	r.probe()
	r.shows("probe", 3)
}

func TestMatrixComesBackAfterAHomeserverRestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, matrixtest.New(t), true)
	r.up()
	release, look := make(chan struct{}), calling("list_files", "{}")
	look.Hold = release
	r.model.Queue(look, modeltest.Reply{Text: "Ready while it was away."})
	root := r.ask(r.carol, "before")
	matrixtest.Await(t, func() bool { return r.model.Pending() == 1 }, r.room.Transcript)
	r.server.Stop()
	r.waitLog(disconnected, 1)
	close(release)
	matrixtest.Await(t, func() bool { return r.model.Pending() == 0 }, r.room.Transcript)

	r.server.Start(t)
	r.waitLog(connected, 2)
	r.see("Ready while it was away.")
	r.room.Say(r.carol, post{Text: "after", Thread: root})
	r.see("after")
	r.shows("Ready while it was away.", 1)
}

// In a restart Dendrite forgets the transaction ids that it has seen.
func TestMatrixUnsureSendIsNotDoubledByARestart(t *testing.T) {
	t.Parallel()
	for _, who := range []string{"bot", "homeserver"} {
		t.Run(who, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, matrixtest.New(t), true)
			r.up()
			r.proxy.Inject("/send/", slices.Repeat([]matrixtest.Fault{matrixtest.Lost}, 100)...)
			root := r.ask(r.carol, "first")
			r.see("first")
			if who == "bot" {
				r.down()
				r.proxy.Heal()
				r.up()
			} else {
				r.server.Stop()
				r.proxy.Heal()
				r.server.Start(t)
			}
			r.room.Say(r.carol, post{Text: "second", Thread: root})
			r.see("second")
			r.shows("first", 1)
		})
	}
}

func TestMatrixLostRepliesNeitherLoseNorDouble(t *testing.T) {
	clearAndEncrypted(t, func(_ *testing.T, r *rig) {
		r.up()
		r.proxy.Inject("/send/", matrixtest.Lost, matrixtest.Dropped, matrixtest.Lost, matrixtest.Lost)
		card, code := r.propose(r.alice)
		r.proxy.Inject("/send/m.room", matrixtest.Lost, matrixtest.Lost)
		r.room.Say(r.alice, post{Text: "!approve " + code, Thread: card.Thread})
		r.see("Approved by")
		r.see("Added.")
		r.probe()
		r.shows("Approve: !approve", 0)
		r.shows("Approved by", 1)
		r.shows("Added.", 1)
	})
}

// The rate is so slow that the burst is all there is: had progress spent it, nothing more would come.
func TestMatrixProgressLeavesTheRateToApprovalsAndAnswers(t *testing.T) {
	r := sharedRig(t, false)
	r.proxy.Limit(0.001, 10)
	r.up("MATRIX_EVENTS_PER_SECOND=0.001")
	const busy = 12
	for i := range busy {
		r.model.Queue(modeltest.Reply{Text: "Thinking aloud", Hold: t.Context().Done()})
		r.ask(r.carol, fmt.Sprint("slow question ", i))
	}
	matrixtest.Await(t, func() bool { return r.model.Pending() == 0 }, r.room.Transcript)
	r.see("") // whatever progress it can afford

	card, _ := r.propose(r.alice)
	r.room.React(r.alice, card.ID, "✅")
	r.see("Added.")
	if slices.ContainsFunc(r.proxy.Events(), limited) {
		t.Errorf("the bot went over the rate:\n%s", r.room.Transcript())
	}
}

func limited(r matrixtest.Request) bool { return r.Refused == http.StatusTooManyRequests }

func TestMatrixWaitsOutAStricterLimit(t *testing.T) {
	r := sharedRig(t, true)
	r.proxy.Limit(2, 2)
	r.up()
	r.down()
	const n = 6
	for i := range n {
		r.ask(r.carol, fmt.Sprint("question ", i))
	}
	r.up()
	for i := range n {
		r.see(fmt.Sprint("question ", i))
	}
	if len(r.room.Messages(r.user)) != n || !slices.ContainsFunc(r.proxy.Events(), limited) {
		t.Error(r.room.Transcript())
	}
}
