package slack

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/ttl"
)

const listGroup = "usergroups.users.list"

func (r *rig) inGroup(user slacktest.User, group slacktest.Group) (bool, error) {
	return r.adapter.InGroup(r.t.Context(), chat.Slack.User(user.ID), chat.Slack.User(group.ID))
}

func TestGroupIsListedOnceForAllWhoAsk(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	bob, oncall, disabled := r.Member("bob"), r.Group("oncall", r.alice), r.Group("old", r.alice)
	r.Disable(disabled)
	var wg sync.WaitGroup
	for _, group := range []slacktest.Group{oncall, disabled, {ID: "SNONE"}, {ID: r.alice.ID}} {
		for _, user := range slices.Repeat([]slacktest.User{r.alice, bob}, 10) {
			wg.Go(func() {
				if in, err := r.inGroup(user, group); err != nil || in != (user == r.alice && group == oncall) {
					t.Errorf("%s in %s: %t, %v", user.ID, group.ID, in, err)
				}
			})
		}
	}
	wg.Wait()
	if calls := r.Calls(listGroup); len(calls) != 3 {
		t.Errorf("called %v", calls)
	}
	if in, err := r.adapter.InGroup(t.Context(), chat.Matrix.User(r.alice.ID), chat.Slack.User(oncall.ID)); in || err != nil {
		t.Errorf("the same id on another platform: %t, %v", in, err)
	}
}

func TestGroupGivesNoStaleYes(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.adapter.groups = ttl.New[chat.UserID, []string](0)
	oncall := r.Group("oncall", r.alice)
	for _, fault := range []slacktest.Fault{{Status: 503}, {Lost: true}, {Code: "internal_error"}, {RetryAfter: time.Second}} {
		if in, err := r.inGroup(r.alice, oncall); !in || err != nil {
			t.Fatalf("got %t, %v", in, err)
		}
		r.Inject(listGroup, fault)
		if in, err := r.inGroup(r.alice, oncall); in || err == nil || isRefusal(err) {
			t.Errorf("after %+v: %t, %v", fault, in, err)
		}
	}
	r.SetMembers(oncall)
	if in, err := r.inGroup(r.alice, oncall); in || err != nil {
		t.Errorf("after she left: %t, %v", in, err)
	}
	r.Inject(listGroup, slacktest.Fault{Code: "plan_upgrade_required"})
	_, err := r.inGroup(r.alice, oncall)
	wantRefusal(t, err, "paid Slack plan")
}

func TestBotRunsWithoutTheScopesForDMsAndGroups(t *testing.T) {
	app := slacktest.Manifest(t)
	app.Scopes = strings.Fields(botScopes)
	r := newRig(t, slacktest.Options{App: &app})
	r.listen()
	_, err := r.adapter.Private(t.Context(), chat.Slack.User(r.alice.ID))
	wantRefusal(t, err, "lacks the scope im:write")
	_, err = r.inGroup(r.alice, r.Group("oncall", r.alice))
	wantRefusal(t, err, "lacks the scope usergroups:read")
	r.Say(r.alice, r.ops, "still there?")
	r.hear("still there?")
}
