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
	for user, want := range map[slacktest.User]chat.Person{
		r.alice:           {Name: "alice", Active: true, Insider: true},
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
