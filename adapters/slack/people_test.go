package slack

import (
	"testing"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

func TestOnlyFullMembersAreInsiders(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	gone := r.Member("gone")
	r.Deactivate(gone)
	r.SetZone(r.alice, "Europe/Oslo")
	for user, want := range map[slacktest.User]chat.Person{
		r.alice:           {Name: "alice", Active: true, Insider: true, Zone: "Europe/Oslo"},
		r.Guest("gil"):    {Name: "gil", Active: true},
		r.External("eve"): {Name: "eve", Active: true},
		r.Bot("monitor"):  {Name: "monitor"},
		gone:              {Name: "gone"},
		{ID: "UNOBODY"}:   {},
	} {
		if got, err := r.adapter.Person(t.Context(), chat.Slack.User(user.ID)); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", user.ID, got, err, want)
		}
	}
}

func TestPrivateIsTheDMWithOnePerson(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	alice, gone := chat.Slack.User(r.alice.ID), r.Member("gone")
	channel, err := r.adapter.Private(t.Context(), alice)
	if err != nil {
		t.Fatal(err)
	}
	if shown := r.put(&chat.Delivery{Card: "card", Thread: chat.Thread{Channel: channel}}, textCard("hello")); shown[0].Channel != r.DM(r.alice).ID {
		t.Errorf("shown %v", shown)
	}

	r.Deactivate(gone)
	for user, want := range map[chat.UserID]string{
		chat.Slack.User(gone.ID):             "user_disabled",
		chat.Slack.User(r.Bot("monitor").ID): "cannot_dm_bot",
		chat.Slack.User("UNOBODY"):           "user_not_found",
		chat.Slack.User("S0ONCALL"):          "not a person",
		chat.Matrix.User("@a:b.example"):     "not a person",
		alice + ",U2":                        "not a person",
	} {
		_, err := r.adapter.Private(t.Context(), user)
		wantRefusal(t, err, want)
	}
	r.Inject("conversations.open", slacktest.Fault{Status: 503})
	if _, err := r.adapter.Private(t.Context(), alice); err == nil || isRefusal(err) {
		t.Errorf("in an outage: %v", err)
	}
}
