//go:build goolm

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"maunium.net/go/mautrix/event"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/modeltest"
)

func TestMatrixTickApproves(t *testing.T) {
	t.Parallel()
	for name, tick := range map[string]string{"bare": "✅", "with a variation selector": "✅\uFE0F"} {
		t.Run(name, func(t *testing.T) {
			r := sharedRig(t, false)
			r.up()
			card, _ := r.propose(r.carol)
			if card.MsgType != event.MsgText || !card.Mentions.Has(r.bob.UserID) {
				t.Errorf("the card does not notify the approver: %+v", card.MessageEventContent)
			}
			// Neither the bot's own tick, nor another emoji, nor a tick elsewhere decides.
			matrixtest.Await(t, func() bool { return len(r.see("Approve: !approve").Reactions[r.user]) >= 2 }, func() string { return "no reactions were offered" })
			r.room.React(r.bob, card.ID, "👀")
			r.room.React(r.bob, card.Thread, tick)
			r.room.Say(r.carol, post{Text: "!mode", Thread: card.Thread})
			r.see("The mode is")
			r.shows("Approve: !approve", 1)

			r.room.React(r.bob, card.ID, tick)
			if answer := r.see("Added."); answer.Thread != card.Thread || answer.MsgType != event.MsgNotice || r.file("log") != "ran\n" {
				t.Errorf("log %q after:\n%s", r.file("log"), r.room.Transcript())
			}
		})
	}
}

func TestMatrixQuoteReplyContinuesTheConversation(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		root := r.ask(r.carol, "first")
		second := r.room.Say(r.carol, post{Text: "second", ReplyTo: r.see("first").ID})
		r.see("second")
		r.down() // what a reply points to is not only remembered in memory
		r.up()
		r.room.Say(r.carol, post{Text: "third", ReplyTo: second})
		r.see("third")
		r.room.Say(r.carol, post{Text: "fourth", ReplyTo: root})
		r.see("fourth")
		for _, answer := range r.room.Messages(r.user) {
			if answer.Thread != root {
				t.Errorf("%q is outside the thread", answer.Body)
			}
		}
		if history := r.heard("fourth"); !strings.Contains(history, "first") || !strings.Contains(history, "third") {
			t.Errorf("the model was sent:\n%s", history)
		}
	})
}

func TestMatrixAnswersOnlyWhatIsAddressedToIt(t *testing.T) {
	r := sharedRig(t, false)
	r.up()
	r.room.Say(r.carol, post{Text: "unasked chatter about " + r.user.Localpart()})
	r.room.Say(r.carol, post{Text: "unasked of the bot", To: r.bob.UserID})
	r.room.Say(r.carol, post{Text: "@" + r.user.Localpart() + "0 unasked of a longer name"})
	typed := r.room.Say(r.carol, post{Text: "@" + r.user.Localpart() + " typed name"})
	r.see("typed name")
	r.room.Say(r.carol, post{Text: "unasked edit", To: r.user, Edits: typed})
	r.probe()
	if len(r.room.Messages(r.user)) != 2 || strings.Contains(r.heard("probe"), r.user.Localpart()) {
		t.Errorf("the model was sent %q in:\n%s", r.heard("probe"), r.room.Transcript())
	}
}

func TestMatrixBotsStartNoTurn(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		r.model.Queue(modeltest.Reply{Text: "!execute " + r.user.String() + " say it again"})
		root := r.ask(r.alice, "hello")
		r.see("say it again")
		r.room.Say(r.bob, post{Text: "the disk is full", To: r.user, Thread: root, Notice: true})
		r.room.Say(r.bob, post{Text: "!execute wipe the disk", Thread: root, Notice: true})
		r.room.Say(r.bob, post{Text: "!help", Notice: true})
		r.room.Say(r.alice, post{Text: "and now?", Thread: root})
		r.see("and now?")
		if len(r.model.Requests()) != 2 || len(r.room.Messages(r.user)) != 2 || !strings.Contains(r.heard("and now?"), "the disk is full") {
			t.Errorf("the model was sent %q in:\n%s", r.heard("and now?"), r.room.Transcript())
		}

		// A bot that writes as people do is no member, and is answered with a notice, which ends the exchange.
		r.room.Say(r.dave, post{Text: "beep", To: r.user, Thread: root})
		if told := r.see("Only members"); told.MsgType != event.MsgNotice || len(r.model.Requests()) != 2 {
			t.Errorf("told %+v", told.MessageEventContent)
		}
	})
}

func TestMatrixThreadIsContext(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		root := r.room.Say(r.bob, post{Text: "db-1 at 99%", Notice: true})
		r.room.Say(r.bob, post{Text: "still rising", Thread: root})
		r.room.Say(r.carol, post{Text: "look into this", To: r.user, Thread: root})
		answer := r.see("look into this")
		if history := r.heard("look into this"); answer.Thread != root || !inOrder(history, "db-1 at 99%", "still rising", "look into this") {
			t.Errorf("the model was sent:\n%s", history)
		}
	})
}

// inOrder reports whether the text holds each part once, in that order.
func inOrder(text string, parts ...string) bool {
	var places []int
	for _, part := range parts {
		if strings.Count(text, part) != 1 {
			return false
		}
		places = append(places, strings.Index(text, part))
	}
	return slices.IsSorted(places)
}

func TestMatrixFilesComeIn(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		r.room.Say(r.carol, post{Text: "what is wrong here?", To: r.user, FileName: "export.conf", File: []byte("timeout = 5\n")})
		r.see("what is wrong here?")
		if history := r.heard("what is wrong here?"); !strings.Contains(history, "timeout = 5") || !strings.Contains(history, "export.conf") {
			t.Errorf("the model was sent:\n%s", history)
		}

		plan := "name: sent\nsteps: [{id: a, tool: write_file, args: {path: made, content: by the plan}}]\n"
		r.room.Say(r.alice, post{Text: "!run", FileName: "sent.yaml", File: []byte(plan)})
		r.room.React(r.alice, r.see("Execute plan: !").ID, "✅")
		r.see("1 of 1 step")
		if r.file("made") != "by the plan" {
			t.Error(r.room.Transcript())
		}
	})
}

func numbered(lines int) (all []string) {
	for i := range lines {
		all = append(all, fmt.Sprintf("Line %d: a <long> & \"quoted\" answer, żółć.", i))
	}
	return all
}

func TestMatrixLongAnswersAreSplitOrUploaded(t *testing.T) {
	clearAndEncrypted(t, func(t *testing.T, r *rig) {
		r.up()
		long, huge := numbered(700), numbered(6000)
		r.model.Queue(modeltest.Reply{Text: strings.Join(long, "\n\n")})
		r.ask(r.carol, "at length")
		matrixtest.Await(t, func() bool { return inOrder(r.screen(), long...) }, r.room.Transcript)
		if len(r.room.Messages(r.user)) < 2 {
			t.Error("it was not split")
		}

		r.model.Queue(modeltest.Reply{Text: strings.Join(huge, "\n\n")})
		root := r.ask(r.carol, "everything")
		var file matrixtest.Message
		matrixtest.Await(t, func() bool {
			return slices.ContainsFunc(r.room.Messages(r.user), func(m matrixtest.Message) bool { file = m; return m.MsgType == event.MsgFile })
		}, r.room.Transcript)
		if file.Thread != root || !strings.HasSuffix(file.GetFileName(), ".txt") || !inOrder(string(r.room.Download(file)), huge...) {
			t.Errorf("file %+v", file.MessageEventContent)
		}
		for _, upload := range r.proxy.Requests("/media/v3/upload") {
			if strings.Contains(string(upload.Body), huge[0]) == r.room.Encrypted || (file.URL == "") != r.room.Encrypted {
				t.Errorf("uploaded %.100q as %+v", upload.Body, file.MessageEventContent)
			}
		}
	})
}

func TestMatrixTickCountsOnlyOnceThePlanIsShown(t *testing.T) {
	r := sharedRig(t, false)
	r.up()
	r.check(os.WriteFile(r.path("restart.yaml"), []byte(restartPlan), 0o600))
	root := r.room.Say(r.carol, post{Text: "!show plan off"})
	r.room.Say(r.carol, post{Text: "!run restart.yaml service=export", Thread: root})
	card := r.see("Show: !show plan on")
	r.room.React(r.alice, card.ID, "✅")
	r.room.Say(r.carol, post{Text: "!show plan on", Thread: root})
	if r.see("✅ Execute plan"); r.file("restarted-export") != "" {
		t.Fatal("a plan ran unseen")
	}
	r.room.React(r.bob, card.ID, "✅")
	r.see("1 of 1 step")
}
