package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Router decides what each item in a conversation's inbox is: a command, a request or context.
type Router struct {
	Commands *command.Commands
	Platform chat.Platform
	Lease    *storage.Lease
}

// Drain routes the unread items in order. After an error, the item that met it is still unread.
func (r Router) Drain(ctx context.Context) error {
	for {
		unread, more, err := r.Lease.Unread(ctx)
		if err != nil {
			return err
		}
		for _, body := range unread {
			effects, err := r.route(ctx, body)
			if err != nil {
				return err
			}
			routed := func(tx *storage.Tx) error {
				tx.Edit().Routed++
				return nil
			}
			if err := r.Lease.Write(ctx, command.Then(append(effects, routed)...)); err != nil {
				return err
			}
		}
		if !more {
			return nil
		}
	}
}

func (r Router) route(ctx context.Context, body json.RawMessage) ([]command.Effect, error) {
	var it item
	if err := json.Unmarshal(body, &it); err != nil {
		return nil, fmt.Errorf("read an inbox item: %w", err)
	}
	switch {
	case it.Notice != nil:
		return []command.Effect{command.Post(*it.Notice)}, nil
	case it.Cue != record.Cue{}:
		effect, err := r.Commands.Schedules.Do(ctx, r.Lease, it.Cue)
		return []command.Effect{effect}, err
	case it.Reopened:
		return []command.Effect{task.Expire, showWaiting}, nil
	case it.Alert != nil:
		effect, err := r.Commands.Schedules.Alert(ctx, r.Lease, *it.Alert)
		return []command.Effect{effect}, err
	case it.Event == nil:
		return []command.Effect{it.Do, task.Expire}, nil
	}
	return r.routeEvent(ctx, it)
}

// routeEvent handles what a person or another bot has done.
func (r Router) routeEvent(ctx context.Context, it item) ([]command.Effect, error) {
	e, c := *it.Event, r.Lease.Conversation()
	addressed := called(e) || !e.Bot && alone(c, e.Author)
	invocation, invoked := invocationOf(e, addressed)
	if !invoked && !e.Bot && c.Engaged() { // "!aprove" must not pass in silence
		invocation, invoked = command.Mistyped(e.Text)
	}
	if !addressed && !invoked {
		if !c.Engaged() { // it will be read with the thread's history
			return nil, nil
		}
		return []command.Effect{r.context(ctx, e)}, nil
	}

	request, effects, err := r.prepare(ctx, it, invoked && command.Halts(invocation))
	if err != nil {
		return nil, err
	}
	var effect command.Effect
	switch {
	case it.Stray:
		effect = request.DropSecret()
	case e.Unreadable:
		effect = request.AskAgain()
	case it.Plan != nil:
		effect, err = request.Run(ctx, it.Plan.Source, it.Plan.Name, it.Plan.Inputs, it.Plan.Dry)
	case invoked:
		effect, err = request.Do(ctx, invocation)
	case e.Text == "" && request.HasPlan():
		effect = request.OfferAttached()
	default:
		effect = request.Say(e.Text)
	}
	return append(effects, effect), err
}

// showWaiting shows what holds a task up. A terminal hides what is typed only once it has shown a request for a secret.
func showWaiting(tx *storage.Tx) error {
	open, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	for _, c := range open {
		for _, card := range c.Cards() {
			if card.Urgent = true; c.Kind.HoldsTask() {
				tx.Show(card)
			}
		}
	}
	return err
}

// prepare gathers what any request needs, and the effects that come before its own.
func (r Router) prepare(ctx context.Context, it item, halts bool) (*command.Request, []command.Effect, error) {
	e, c := *it.Event, r.Lease.Conversation()
	request := &command.Request{Commands: r.Commands, Lease: r.Lease, Event: e}
	if e.Channel != c.Channel { // it answers a card that is shown there
		request.Event.Channel, request.From = c.Channel, record.Away{Channel: e.Channel, Thread: e.Thread}
	}
	person, err := r.Platform.Person(ctx, e.Author)
	if err != nil {
		return nil, nil, err
	}
	request.Name = person.Name
	if !c.Engaged() {
		if request.Defaults, err = r.Commands.DefaultsOf(ctx, c.Channel); err != nil {
			return nil, nil, err
		}
		c.Tools = request.Defaults.Tools
	}
	if halts { // a whole standing waits for MCP servers to start
		request.Standing.Role, err = r.Commands.Roles.Role(ctx, c.Channel, e.Author)
	} else {
		request.Standing, err = r.Commands.Roles.Standing(ctx, c, e.Author)
	}
	if err != nil {
		return nil, nil, err
	}
	effects := []command.Effect{func(tx *storage.Tx) error {
		tx.Cause = e.Message
		return tx.Unhush()
	}}
	if it.Held != "" || it.Stray {
		discard, err := r.takeSecret(ctx, it, request)
		if err != nil {
			return nil, nil, err
		}
		effects = append(effects, discard)
	}
	if request.Standing.Role < record.Member {
		return request, effects, nil
	}
	in := r.takeFiles(ctx, e)
	request.Files, request.Event.Attached, request.Images = in.files, e.Attached+in.about, in.images
	for _, s := range c.Speakers {
		if s.Bot && s.User.Platform() == c.Channel.Platform() {
			request.Bots = append(request.Bots, s.User)
		}
	}
	if c.Engaged() {
		return request, effects, nil
	}
	opening, err := r.engage(ctx, e, request)
	return request, append(effects, opening...), err
}

// alone reports whether user is the only person who has spoken with the bot.
func alone(c record.Conversation, user record.UserID) bool {
	return c.Engaged() && !slices.ContainsFunc(c.Speakers, func(s record.Speaker) bool { return !s.Bot && s.User != user })
}

// engage starts a conversation with the channel's defaults, and with what its thread holds already.
func (r Router) engage(ctx context.Context, e chat.Event, request *command.Request) ([]command.Effect, error) {
	d := request.Defaults
	effects := []command.Effect{func(tx *storage.Tx) error {
		c := tx.Edit()
		c.Mode, c.Level, c.Tools = d.Mode, d.Level, d.Tools
		c.Hear(record.Speaker{User: e.Author})
		return nil
	}}
	if e.Thread == "" {
		return effects, nil
	}
	history, err := r.Platform.History(ctx, e.Channel, e.Thread, e.Message)
	if refused, ok := errors.AsType[*chat.RefusedError](err); ok {
		note := record.Message{Text: "The earlier messages of this thread could not be read: " + refused.Reason}
		return append(effects, func(tx *storage.Tx) error { return tx.Say("", note) }), nil
	}
	if err != nil {
		return nil, err
	}
	for i, room := len(history)-1, maxFiles; i >= 0; i-- { // only the latest files are fetched
		history[i].Files = history[i].Files[:min(len(history[i].Files), room)]
		room -= len(history[i].Files)
	}
	for _, earlier := range history {
		scrub(r.Commands.Gate.Scrubber, &earlier)
		if effects = append(effects, r.context(ctx, earlier)); earlier.Bot {
			request.Bots = append(request.Bots, earlier.Author)
		}
	}
	return effects, nil
}

// context adds words that were not addressed to the bot to the transcript.
func (r Router) context(ctx context.Context, e chat.Event) command.Effect {
	m := record.Message{Author: e.Author, Name: "a bot", Text: strings.TrimSpace(e.Text + "\n\n" + e.Attached), Context: true}
	if len(e.Files) > 0 && !e.Bot { // an outsider's could hold up the thread, and fill the disk
		if role, err := r.Commands.Roles.Role(ctx, e.Channel, e.Author); err == nil && role < record.Member {
			e.Files, m.Text = nil, m.Text+"\n(files from someone who is not a member, which were not read)"
		}
	}
	in := r.takeFiles(ctx, e)
	m.Text, m.Images = strings.TrimSpace(m.Text+in.about), in.images
	if e.Unreadable {
		m.Text = "(a message that could not be decrypted)"
	}
	if !e.Bot {
		person, _ := r.Platform.Person(ctx, e.Author) // without a name, the id is shown
		m.Name = person.Name
	}
	return func(tx *storage.Tx) error {
		if m.Text == "" {
			return nil
		}
		tx.Edit().Hear(record.Speaker{User: e.Author, Bot: e.Bot})
		return tx.Say("", m)
	}
}
