// Package inbox stores what platforms hear, and later routes each item exactly once.
package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// item is one entry of a conversation's inbox. An empty one is from a timer.
type item struct {
	Event *chat.Event `json:"event,omitempty"`
	Plan  *Plan       `json:"plan,omitempty"`  // what the event's author asks to run
	Held  string      `json:"held,omitempty"`  // names a secret that was taken out of the event
	Stray bool        `json:"stray,omitempty"` // one was, and has been dropped
	command.Errand
	record.Cue
	Reopened bool            `json:"reopened,omitempty"` // on a screen that has none of its cards
	Alert    *schedule.Heard `json:"alert,omitempty"`
	Delivery string          `json:"delivery,omitempty"` // see [chat.Alert.Delivery]
	Notice   *record.Notice  `json:"notice,omitempty"`   // Reprise's own, in place of an event
}

// Plan is a plan that was handed in from outside any workspace.
type Plan struct {
	Source []byte            `json:"source,omitempty"`
	Name   string            `json:"name,omitempty"` // of a saved plan, in place of Source
	Dry    bool              `json:"dry,omitempty"`
	Inputs map[string]string `json:"inputs,omitempty"`
}

// Inbox is the [chat.Inbox] of one home.
type Inbox struct {
	Store    *storage.Store
	Home     record.Home
	Fleeting bool // see [record.Conversation]
	Commands *command.Commands
	Received func(storage.Receipt) // must not block
}

// Commit implements [chat.Inbox]. What is neither addressed to the bot nor said
// in one of its threads is not stored.
func (in *Inbox) Commit(ctx context.Context, batch chat.Batch) error {
	arrivals := make([]storage.Arrival, 0, len(batch.Events))
	for _, event := range batch.Events {
		a, err := in.intercept(ctx, &event)
		if err != nil {
			return err
		}
		if !a.Overheard || event.Thread != "" {
			arrivals = append(arrivals, a)
		} else if event.Bot {
			alerts, err := in.posted(ctx, event)
			if err != nil {
				return err
			}
			arrivals = append(arrivals, alerts...)
		}
	}
	if len(arrivals) == 0 && batch.Cursor == "" {
		return nil
	}
	return in.receive(ctx, batch.Cursor, arrivals)
}

// Submit stores the request of an event's author to run a plan.
func (in *Inbox) Submit(ctx context.Context, event chat.Event, p Plan) error {
	p.Source = []byte(in.Commands.Gate.Scrubber.Text(string(p.Source)))
	for name, value := range p.Inputs {
		p.Inputs[name] = in.Commands.Gate.Scrubber.Text(value)
	}
	return in.receive(ctx, "", []storage.Arrival{in.arrival(item{Event: &event, Plan: &p})})
}

func (in *Inbox) receive(ctx context.Context, cursor string, arrivals []storage.Arrival) error {
	receipts, err := in.Store.Receive(ctx, in.Home, cursor, arrivals)
	for _, receipt := range receipts {
		in.Received(receipt)
	}
	return err
}

func (in *Inbox) arrival(it item) storage.Arrival {
	e := it.Event
	scrub(in.Commands.Gate.Scrubber, e)
	invocation, invoked := invocationOf(*e, called(*e))
	a := storage.Arrival{
		To:        record.Conversation{Channel: e.Channel, Thread: e.Thread, Direct: e.Direct, Home: in.Home, Fleeting: in.Fleeting},
		Overheard: !invoked && !called(*e),
		Key:       e.Key,
	}
	if !e.Direct {
		a.To.Thread = cmp.Or(e.Thread, e.Message)
	}
	if invoked {
		a.Code = command.CodeOf(invocation)
	}
	a.Body, _ = json.Marshal(it) // nothing in it can fail to encode
	return a
}

func scrub(s vault.Scrubber, e *chat.Event) {
	e.Text, e.Attached = s.Text(e.Text), s.Text(e.Attached)
	if i := e.Invocation; i != nil {
		e.Invocation = &chat.Invocation{Command: s.Text(i.Command), Text: s.Text(i.Text), Values: maps.Clone(i.Values)}
		for name, values := range i.Values {
			e.Invocation.Values[name] = make([]string, len(values))
			for n, value := range values {
				e.Invocation.Values[name][n] = s.Text(value)
			}
		}
	}
}

// called reports whether a person turned to the bot in so many words.
func called(e chat.Event) bool { return !e.Bot && (e.Direct || e.Mentioned) }

func invocationOf(e chat.Event, addressed bool) (chat.Invocation, bool) {
	switch {
	case e.Bot:
		return chat.Invocation{}, false
	case e.Invocation != nil:
		return *e.Invocation, true
	}
	return command.Parse(e.Text, addressed)
}

// Cursor implements [chat.Inbox].
func (in *Inbox) Cursor(ctx context.Context) (string, error) { return in.Store.Cursor(ctx, in.Home) }

// Threads implements [chat.Inbox].
func (in *Inbox) Threads(ctx context.Context, since time.Time) ([]chat.Thread, error) {
	conversations, err := in.Store.Conversations(ctx, in.Home, since)
	threads := make([]chat.Thread, len(conversations))
	for i, c := range conversations {
		threads[i] = chat.Thread{Channel: c.Channel, Root: c.Thread}
	}
	return threads, err
}

// Welcomes implements [chat.Inbox].
func (in *Inbox) Welcomes(ctx context.Context, channel chat.ChannelID, user chat.UserID) (bool, error) {
	role, err := in.Commands.Roles.Role(ctx, channel, user)
	return role >= record.Member, err
}

// Form implements [chat.Inbox].
func (in *Inbox) Form(ctx context.Context, press chat.Event) (*chat.Form, error) {
	return in.Commands.Form(ctx, press)
}

// Announce posts a notice at the top level of a channel, once for each key.
func (in *Inbox) Announce(ctx context.Context, channel record.ChannelID, key string, notice record.Notice) error {
	body, err := json.Marshal(item{Notice: &notice})
	if err != nil {
		return err
	}
	return in.receive(ctx, "", []storage.Arrival{{To: record.Conversation{Channel: channel, Home: in.Home}, Key: key, Body: body}})
}

// Reopen has a thread's open checkpoints shown again, for a platform that keeps no messages.
func (in *Inbox) Reopen(ctx context.Context, thread chat.Thread) error {
	body, err := json.Marshal(item{Reopened: true})
	to := record.Conversation{Channel: thread.Channel, Thread: thread.Root, Home: in.Home}
	return cmp.Or(err, in.receive(ctx, "", []storage.Arrival{{To: to, Overheard: true, Key: record.NewID[string](), Body: body}}))
}

// Status implements [chat.Inbox].
func (in *Inbox) Status(ctx context.Context, user chat.UserID) (chat.Card, error) {
	notices, err := in.Commands.Status(ctx, user, user.Platform().Channel("home"), true)
	return in.Commands.View.Notices(notices), err
}
