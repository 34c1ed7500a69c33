package slack

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

func TestHomeShowsEachPersonTheirOwnStatus(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.inbox.status = func(user chat.UserID) (chat.Card, error) {
		return chat.Card{Blocks: []chat.Block{
			chat.Heading{Text: chat.Text{{Text: "For " + user.Local() + " <!channel>"}}},
			chat.Paragraph{Text: chat.Text{{Text: "the thread", URL: "https://example.org/t"}}},
			chat.Table{Head: []chat.Text{{{Text: "Run"}}}, Rows: [][]chat.Text{{{{Text: "restart-export"}}}}},
		}}, nil
	}
	r.listen()
	r.OpenMessages(r.alice)
	for _, user := range []slacktest.User{r.Member("bob"), r.alice} {
		home := r.OpenHome(user)
		if !strings.Contains(home.Text, "For "+user.ID+" <!channel>") || !strings.Contains(home.Text, "restart-export") ||
			len(home.Pings) > 0 || !slices.Equal(home.Links, []string{"https://example.org/t"}) {
			t.Errorf("%s sees %+v", user.Name, home)
		}
	}
	r.WaitAcked()
	if calls, heard := r.Calls("views.publish"), r.inbox.heard(); len(calls) != 2 || len(heard) > 0 {
		t.Errorf("%d views were published, and %+v stored", len(calls), heard)
	}
}

func TestHomeAtItsLimits(t *testing.T) {
	many := func(n int, text string) chat.Card {
		return chat.Card{Blocks: slices.Repeat([]chat.Block{chat.Paragraph{Text: chat.Text{{Text: text}}}, chat.Rule{}}, n)}
	}
	for name, c := range map[string]struct {
		card chat.Card
		err  error
		end  string
	}{
		"empty":       {end: "nothing to show yet."},
		"summary":     {card: chat.Card{Summary: "All quiet."}, end: "All quiet."},
		"failure":     {card: many(1, "stale"), err: errors.New("no database"), end: "again in a minute."},
		"many blocks": {card: many(200, "row"), end: "see it all."},
		"many bytes":  {card: many(20, strings.Repeat("<", 8000)), end: "see it all."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			r.inbox.status = func(chat.UserID) (chat.Card, error) { return c.card, c.err }
			r.listen()
			if home := r.OpenHome(r.alice); !strings.HasSuffix(home.Text, c.end) {
				t.Errorf("the tab shows %.200q", home.Text)
			}
		})
	}
}

func TestHomeOutlastsARateLimitAndHoldsUpNoMessage(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.inbox.status = func(chat.UserID) (chat.Card, error) {
		r.Mention(r.alice, r.ops, "meanwhile")
		select {
		case <-r.inbox.changed:
			return chat.Card{Summary: "ready"}, nil
		case <-time.After(patience):
			return chat.Card{}, errors.New("the message was not stored")
		}
	}
	r.listen()
	<-r.inbox.changed // the first cursor
	r.Inject("views.publish", slacktest.Fault{RetryAfter: time.Second})
	if home := r.OpenHome(r.alice); home.Text != "ready" || len(r.Calls("views.publish")) != 2 {
		t.Errorf("the tab shows %q after %+v", home.Text, r.Calls("views.publish"))
	}
}
