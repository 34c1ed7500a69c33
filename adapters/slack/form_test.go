package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

type values = map[string][]string

var editCard = chat.Card{Summary: "A plan", Buttons: append([]chat.Button{
	{Label: "Edit", Opens: true, Invocation: chat.Invocation{Command: "edit", Text: "K7"}},
}, approve...)}

func formOf(fields ...chat.Field) *chat.Form {
	return &chat.Form{Title: "Edit the plan", Submit: "Save", Fields: fields, Invocation: chat.Invocation{Command: "revise", Text: "K7"}}
}

func (r *rig) offer(form *chat.Form) {
	r.inbox.form = func(context.Context, chat.Event) (*chat.Form, error) { return form, nil }
}

// open has alice open a form from a card at the top of the channel.
func (r *rig) open(form *chat.Form) slacktest.Form {
	r.t.Helper()
	r.offer(form)
	r.listen()
	r.Press(r.alice, r.put(r.top(), editCard)[0], "Edit")
	return r.WaitForm(r.alice)
}

// send returns the values that the inbox has once the form is acknowledged.
func (r *rig) send(form slacktest.Form, changes values) values {
	r.t.Helper()
	r.Submit(form, changes)
	r.WaitAcked()
	events := r.inbox.heard()
	if len(events) == 0 {
		r.t.Fatal("the form was not stored")
	}
	return events[len(events)-1].Invocation.Values
}

func TestSentFormReachesAnyReplicaInTheThreadOfThePress(t *testing.T) {
	for _, place := range []string{"thread", "top of a channel", "DM"} {
		t.Run(place, func(t *testing.T) {
			r := newRig(t, slacktest.Options{Retries: []time.Duration{}})
			d := r.top()
			switch place {
			case "thread":
				d.Thread.Root = chat.MessageID(r.Say(r.alice, r.ops, "root").TS)
			case "DM":
				d.Thread.Channel = chat.Slack.Channel(r.DM(r.alice).ID)
			}
			card, asked := r.put(d, editCard)[0], make(chan chat.Event, 1)
			r.inbox.form = func(_ context.Context, press chat.Event) (*chat.Form, error) {
				asked <- press
				return formOf(chat.Field{Name: "name", Label: "Name", Hint: "One word", Values: []string{"old"}},
					chat.Field{Name: "kept", Values: []string{"a < b &amp; c"}}, chat.Field{Name: "empty", Optional: true}), nil
			}
			stop := r.listen()
			r.Press(r.alice, card, "Edit")
			form := r.WaitForm(r.alice)
			if press := <-asked; !press.Pressed() || press.Invocation.String() != "!edit K7" || press.Author.Local() != r.alice.ID {
				t.Errorf("asked about %+v", press)
			}
			if name := form.Field("Name"); form.Title != "Edit the plan" || form.Submit != "Save" || name.Hint != "One word" || name.Optional || name.Multiline {
				t.Errorf("opened %+v", form)
			}
			r.WaitAcked()
			stop()
			r.restart(func(*Config) {})
			r.listen()
			r.send(form, values{"Name": {"new"}})
			r.send(form, values{"Name": {"new"}})

			want := chat.Event{Channel: d.Thread.Channel, Direct: place == "DM", Author: chat.Slack.User(r.alice.ID),
				Invocation: &chat.Invocation{Command: "revise", Text: "K7", Values: values{"name": {"new"}, "kept": {"a < b &amp; c"}}}}
			if !want.Direct {
				want.Thread = chat.MessageID(card.Root())
			}
			invoked := func() []chat.Event {
				return slices.DeleteFunc(r.inbox.heard(), func(e chat.Event) bool { return e.Invocation == nil })
			}
			want.Key = invoked()[0].Key
			if diff := cmp.Diff([]chat.Event{want, want}, invoked()); diff != "" {
				t.Error(diff)
			}
			r.Press(r.alice, card, "Edit")
			if r.send(r.WaitForm(r.alice), nil); invoked()[2].Key == want.Key {
				t.Error("a second form has the key of the first")
			}
		})
	}
}

func TestReplyToAFormIsNotHiddenInAThreadWithoutReplies(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.send(r.open(formOf()), nil)
	e := r.inbox.heard()[0]
	if shown := r.put(&chat.Delivery{Card: "reply", Thread: chat.Thread{Channel: e.Channel, Root: e.Thread}, Only: e.Author}, textCard("Saved")); len(shown) != 2 {
		t.Errorf("shown %v", shown)
	}
}

func TestPressWithoutAFormIsStoredInOrder(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.offer(nil)
	r.listen()
	card := r.put(r.top(), editCard)[0]
	r.Press(r.alice, card, "Edit")
	r.Press(r.alice, card, "Approve")
	r.WaitAcked()
	if events := r.inbox.heard(); len(events) != 2 || !events[0].Pressed() || events[0].Invocation.Command != "edit" || len(r.Calls("views.open")) > 0 {
		t.Errorf("heard %+v", events)
	}
}

func TestOnlyAButtonThatOpensAsksForAForm(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.open(formOf())
	r.Press(r.alice, r.BotMessages()[0], "Approve")
	r.WaitAcked()
	if events := r.inbox.heard(); len(events) != 1 || events[0].Invocation.Command != "approve" {
		t.Errorf("heard %+v", events)
	}
}

// watchLog fails the test if the adapter logs no warning, or logs the canary.
func (r *rig) watchLog() {
	var log bytes.Buffer
	r.adapter.log = slog.New(slog.NewTextHandler(io.MultiWriter(&log, r.t.Output()), &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.t.Cleanup(func() {
		if text := log.String(); strings.Contains(text, "canary") || !strings.Contains(text, "Could not") {
			r.t.Errorf("logged %s", text)
		}
	})
}

func TestFormThatDoesNotOpenGivesTheTypedTwin(t *testing.T) {
	secret := func(text string) chat.Field { return chat.Field{Name: "value", Values: []string{"canary" + text}} }
	for name, spoil := range map[string]func(*rig){
		"expired": func(r *rig) { r.Inject("views.open", slacktest.Fault{Code: "expired_trigger_id"}) },
		"limited": func(r *rig) {
			r.Inject("views.open", slacktest.Fault{RetryAfter: time.Minute})
			r.Inject("chat.postEphemeral", slacktest.Fault{RetryAfter: time.Second})
		},
		"long text":     func(r *rig) { r.offer(formOf(secret(strings.Repeat("x", chat.MaxField)))) },
		"not UTF-8":     func(r *rig) { r.offer(formOf(secret("\xff"))) },
		"many fields":   func(r *rig) { r.offer(formOf(slices.Repeat([]chat.Field{secret("")}, 101)...)) },
		"long metadata": func(r *rig) { r.offer(formOf(chat.Field{Name: strings.Repeat("x", 3000)})) },
		"many options":  func(r *rig) { r.offer(formOf(chat.Field{Name: "n", Options: numbered("canary", 10001)})) },
		"slow inbox": func(r *rig) {
			r.inbox.form = func(ctx context.Context, _ chat.Event) (*chat.Form, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{Retries: []time.Duration{}})
			d := r.top()
			d.Thread.Root = chat.MessageID(r.Say(r.alice, r.ops, "root").TS)
			card := r.put(d, editCard)[0]
			r.restart(func(*Config) {})
			r.watchLog()
			r.offer(formOf(secret("")))
			spoil(r)
			r.listen()
			r.Press(r.alice, card, "Edit")
			told := r.WaitText("!edit K7")
			r.WaitAcked()
			if told.Only != r.alice.ID || told.Thread != card.Thread || len(r.inbox.heard()) > 0 {
				t.Errorf("told %v, and heard %+v", told, r.inbox.heard())
			}
		})
	}
}

func TestFormThatIsNotStoredIsNotAcknowledged(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.watchLog()
	refused := make(chan struct{}, 1)
	r.inbox.refuse = func(batch chat.Batch) error {
		if len(batch.Events) == 0 || batch.Events[0].Invocation == nil {
			return nil
		}
		refused <- struct{}{}
		return errors.New("the disk is full")
	}
	form := r.open(formOf(chat.Field{Name: "value"}))
	r.WaitAcked()
	r.Submit(form, values{"value": {"canary"}})
	r.await("the commit", func() bool { return len(refused) > 0 })
	r.Say(r.alice, r.ops, "later")
	r.hear("later")
	r.Until("the message to be acknowledged", func() bool { return r.Unacked() <= 1 })
	if n := r.Unacked(); n != 1 {
		t.Errorf("%d envelopes are unacknowledged, want 1", n)
	}
}

func submission(user, channel, state string) string {
	note, _ := json.Marshal(formNote{Channel: chat.Slack.Channel(channel), Invocation: chat.Invocation{Command: "revise"}, Fields: []string{"a"}})
	quoted, _ := json.Marshal(string(note))
	return `{"type":"view_submission","user":{"id":"` + user + `"},"view":{"id":"V1","callback_id":"` + formCallback +
		`","private_metadata":` + string(quoted) + `,"state":{"values":{"0-0":` + state + `}}}}`
}

func TestOptionThatCannotBeTracedIsNotGuessed(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.listen()
	payload := submission(r.alice.ID, r.ops.ID, `{"value":{"selected_option":{"value":"`+digest("gone")+`"}}}`)
	r.Send(slacktest.Interactive, json.RawMessage(payload))
	if told := r.WaitText("nothing was done"); told.Only != r.alice.ID || len(r.inbox.heard()) > 0 {
		t.Errorf("told %v, and heard %+v", told, r.inbox.heard())
	}
}
