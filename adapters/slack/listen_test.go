package slack

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

func TestEveryDeliveryOfAMentionIsTheSameEvent(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.listen()
	r.Repeat(r.Mention(r.alice, r.ops, "hello"))
	r.await("both events and their retries", func() bool { return len(r.inbox.heard()) == 4 })
	if events := slices.CompactFunc(r.inbox.heard(), func(a, b chat.Event) bool { return reflect.DeepEqual(a, b) }); len(events) != 1 || !events[0].Mentioned {
		t.Errorf("heard %+v", events)
	}
}

func TestWhatIsNotStoredIsNotAcknowledged(t *testing.T) {
	r := newRig(t, slacktest.Options{Retries: []time.Duration{}})
	failed := false
	r.inbox.refuse = func(batch chat.Batch) error {
		if failed || len(batch.Events) == 0 {
			return nil
		}
		failed = true
		return errors.New("the disk is full")
	}
	r.listen()
	r.Say(r.alice, r.ops, "first")
	r.hear("first") // from history
	r.Say(r.alice, r.ops, "second")
	r.Until("only the second to be acknowledged", func() bool { return r.Unacked() <= 1 })
	r.hear("second")
	if n := r.Unacked(); n != 1 {
		t.Errorf("%d envelopes are unacknowledged, want 1", n)
	}
}

func TestQuietSocketIsKeptAndDeadOneReplaced(t *testing.T) {
	const every, pings = 20 * time.Millisecond, 50
	r := newRig(t, slacktest.Options{PingEvery: every, Retries: []time.Duration{}})
	r.adapter.pingTimeout = pings * every
	r.listen()
	r.Until("a silence of twice the timeout", func() bool { return r.Pongs() > 2*pings })
	if _, ever := r.Sockets(); ever != 1 {
		t.Fatalf("%d sockets in a quiet workspace", ever)
	}
	r.StallSockets()
	r.Say(r.alice, r.ops, "into the void")
	r.WaitConnected()
	r.hear("into the void")
}

func TestReconnects(t *testing.T) {
	const open = "apps.connections.open"
	for name, cut := range map[string]func(*rig){
		"broken":  (*rig).DropSockets,
		"refresh": func(r *rig) { r.Disconnect("refresh_requested") },
		"warning": func(r *rig) { r.Disconnect("warning") },
		"outage": func(r *rig) {
			r.Inject(open, slacktest.Fault{Status: 503}, slacktest.Fault{Lost: true}, slacktest.Fault{Code: "internal_error"})
			r.DropSockets()
		},
		"limited": func(r *rig) {
			r.Inject(open, slacktest.Fault{RetryAfter: time.Second})
			r.DropSockets()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{Retries: []time.Duration{}})
			r.listen()
			r.Say(r.alice, r.ops, "before")
			r.hear("before")
			cut(r)
			r.Say(r.alice, r.ops, "during")
			r.WaitConnected()
			r.Slash(r.alice, r.ops, "/chat", "after") // which only a live socket delivers
			r.hear("during")
			r.await("the command", func() bool {
				return slices.ContainsFunc(r.inbox.heard(), func(e chat.Event) bool { return e.Invocation != nil })
			})
		})
	}
}

func TestCatchesUpAfterDowntime(t *testing.T) {
	for name, faults := range map[string][]slacktest.Fault{
		"smooth": nil, "limited": {{RetryAfter: time.Second}}, "failing": {{}, {Status: 500}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{PageSize: 2, Retries: []time.Duration{}})
			old := r.Mention(r.alice, r.ops, "from before the first start")
			r.inbox.cursor = old.TS
			left := r.Channel("left")
			r.inbox.threads = []chat.Thread{{Channel: chat.Slack.Channel(left.ID), Root: chat.MessageID(r.Say(r.alice, left, "gone").TS)}}
			r.RemoveBot(left)

			root := r.Mention(r.alice, r.ops, "1")
			r.Reply(r.alice, old, "2")
			for _, text := range []string{"3", "4", "5"} {
				r.Reply(r.alice, root, text)
			}
			r.Say(r.alice, r.ops, "6")
			r.put(r.top(), textCard("the bot's own"))
			r.Say(r.alice, r.PrivateChannel("secret"), "7")
			r.Say(r.alice, r.GroupDM("few"), "8")
			r.Say(r.alice, r.DM(r.alice), "9")

			r.Inject("conversations.replies", faults...)
			moved := make(chan struct{}, 1)
			r.inbox.refuse = func(batch chat.Batch) error {
				if batch.Cursor != "" {
					moved <- struct{}{}
				}
				return nil
			}
			r.listen()
			r.await("the cursor to be stored", func() bool { return len(moved) > 0 })

			// The inbox drops repeats. Order matters only within a channel.
			var got []string
			events := r.inbox.heard()
			slices.SortStableFunc(events, func(a, b chat.Event) int { return strings.Compare(a.Channel.Local(), b.Channel.Local()) })
			for _, e := range events {
				if !slices.Contains(got, e.Text) {
					got = append(got, e.Text)
				}
			}
			if len(got) != 9 || !strings.Contains(strings.Join(got, ""), "123456") || r.hear("2").Thread != chat.MessageID(old.TS) || !r.hear("9").Direct {
				t.Errorf("heard %+v", events)
			}
		})
	}
}

func TestFirstStartReadsNoHistory(t *testing.T) {
	r := newRig(t, slacktest.Options{Retries: []time.Duration{}})
	r.Mention(r.alice, r.ops, "stale")
	stop := r.listen()
	stop()
	r.Say(r.alice, r.ops, "missed")
	r.restart(func(*Config) {})
	r.listen()
	if r.hear("missed"); len(r.inbox.heard()) != 1 {
		t.Errorf("heard %+v", r.inbox.heard())
	}
}

func TestAlertWithoutTextIsReadFromHistory(t *testing.T) {
	r := newRig(t, slacktest.Options{PageSize: 1})
	alert := r.Alert(r.Bot("monitor"), r.ops, `[{"title":"Disk full","title_link":"https://a.example/1","fields":[{"title":"Host","value":"db-1"}]},
		{"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"see <https://a.example/2?x&amp;y|the graph>"},
		"accessory":{"type":"button","text":{"type":"plain_text","text":"Runbook"},"url":"https://a.example/3"}}]}]`)
	r.Reply(r.alice, alert, "odd")
	r.Reply(r.alice, alert, "very")
	request := r.Reply(r.alice, alert, "@reprise look into this")
	events, err := r.adapter.History(t.Context(), r.top().Thread.Channel, chat.MessageID(alert.TS), chat.MessageID(request.TS))
	var got []string
	for _, e := range events {
		got = append(got, e.Text+e.Attached)
	}
	want := []string{"Disk full (https://a.example/1)\nHost: db-1\nsee the graph (https://a.example/2?x&y)\nRunbook (https://a.example/3)", "odd", "very"}
	if diff := cmp.Diff(want, got); err != nil || diff != "" || !events[0].Bot {
		t.Error(err, diff)
	}
}

func TestSlashCommandWhereTheBotCannotPost(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.listen()
	for _, c := range []struct {
		channel slacktest.Channel
		want    string
	}{{r.Channel("public"), "/invite"}, {r.PrivateChannel("private"), "/invite"}, {r.DM(r.Member("bob")), "other people's DMs"}} {
		r.Slash(r.alice, r.RemoveBot(c.channel), "/plan", "tell <!here> "+strings.Repeat("&", 4000))
		told := r.Wait(func(m slacktest.Message) bool { return m.Channel == c.channel.ID })
		if told.Only != r.alice.ID || !strings.Contains(told.Text, c.want) || !strings.Contains(told.Text, "/plan tell <!here>") || slices.Contains(told.Pings, "here") {
			t.Errorf("told %.300v", told)
		}
	}
	r.Slash(r.alice, r.DM(r.alice), "/reprise", "level auto")
	r.WaitAcked()
	if events := r.inbox.heard(); len(events) != 1 || !reflect.DeepEqual(*events[0].Invocation, chat.Invocation{Command: "level", Text: "auto"}) {
		t.Errorf("heard %+v", events)
	}
}

func TestRenamedSlashCommand(t *testing.T) {
	app := slacktest.Manifest(t)
	app.Commands = append(app.Commands, "/ops-plan")
	r := newRig(t, slacktest.Options{App: &app})
	r.restart(func(c *Config) { c.Slash.Plan = "Ops-Plan" })
	r.listen()
	r.Slash(r.alice, r.ops, "/plan", "old")
	r.WaitText("slack.commands")
	r.Slash(r.alice, r.ops, "/ops-plan", "new")
	r.WaitAcked()
	if events := r.inbox.heard(); len(events) != 1 || events[0].Invocation.String() != "!plan new" {
		t.Errorf("heard %+v", events)
	}
}

// wantEnd checks that Listen gives up by itself, with this in its reason.
func (r *rig) wantEnd(want string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	if err := r.adapter.Listen(ctx, r.inbox); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
		r.t.Errorf("Listen: %v, want %q", err, want)
	}
}
