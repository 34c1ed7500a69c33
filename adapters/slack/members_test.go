package slack

import (
	"testing"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

func TestInChannel(t *testing.T) {
	r := newRig(t, slacktest.Options{PageSize: 1})
	bob, board, hidden := r.Member("bob"), r.PrivateChannel("board"), r.RemoveBot(r.PrivateChannel("hidden"))
	r.Leave(bob, board)
	in := func(channel slacktest.Channel) (bool, error) {
		return r.adapter.InChannel(t.Context(), chat.Slack.User(bob.ID), chat.Slack.Channel(channel.ID))
	}
	for channel, want := range map[slacktest.Channel]bool{r.ops: true, r.DM(bob): true, r.DM(r.alice): false, board: false, hidden: false, {ID: "CNONE"}: false} {
		if got, err := in(channel); got != want || err != nil {
			t.Errorf("%s: %t, %v", channel.ID, got, err)
		}
	}
	r.Inject("conversations.members", slacktest.Fault{Code: "fetch_members_failed"})
	if got, err := in(r.ops); got || err == nil || isRefusal(err) {
		t.Errorf("while Slack fails: %t, %v", got, err)
	}
}
