package inbox

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// intercept takes any secret out of an event before it is parsed or stored.
func (in *Inbox) intercept(ctx context.Context, e *chat.Event) (a storage.Arrival, err error) {
	it := item{Event: e}
	var value string
	if i := e.Invocation; i != nil && i.Values[command.SecretField] != nil {
		value, e.Invocation = strings.Join(i.Values[command.SecretField], ""), &chat.Invocation{Command: i.Command, Text: i.Text, Values: maps.Clone(i.Values)}
		delete(e.Invocation.Values, command.SecretField)
	} else if i == nil && e.Direct && !e.Bot && !e.Unreadable {
		if value, it.Stray, err = in.typedSecret(ctx, e); err != nil {
			return a, err
		}
	}
	var held storage.Box
	if value = strings.TrimSpace(value); value != "" {
		held = in.Commands.Gate.Vault.Hold(value)
	}
	it.Held = held.Name
	a = in.arrival(it)
	a.Secret = held
	return a, nil
}

// typedSecret takes what a person writes in private while they are asked for a secret, whatever it looks like.
// It is stray if it did not come by a safe path, or came too late.
func (in *Inbox) typedSecret(ctx context.Context, e *chat.Event) (value string, stray bool, err error) {
	open, err := in.Store.Waiting(ctx, record.AskSecret)
	open = slices.DeleteFunc(open, func(w storage.Waiting) bool {
		return w.Asked != e.Author || w.In.Home != in.Home || w.Overdue(time.Now())
	})
	if err != nil || len(open) == 0 && !e.Secret {
		return "", false, err
	}
	// No secret is a command with that very request's code in it.
	if i, ok := command.Parse(e.Text, false); ok && (len(open) == 0 || command.CodeOf(i) == open[0].Code) {
		return "", false, nil
	}
	value, usable := e.Text, e.Secret && len(open) == 1 && len(e.Files) == 0
	e.Text, e.Attached, e.Files = "", "", nil
	if !usable {
		if !strings.ContainsAny(strings.TrimSpace(value), " \t") { // not a sentence, which would be masked wherever it is said again
			in.Commands.Gate.Scrubber.Learn(strings.TrimSpace(value))
		}
		return "", true, nil
	}
	e.Invocation = &chat.Invocation{Command: "secret", Text: string(open[0].Code)}
	return value, false, nil
}

// takeSecret erases the message that held a secret, and gives a request the value.
func (r Router) takeSecret(ctx context.Context, it item, request *command.Request) (_ command.Effect, err error) {
	if eraser, ok := r.Platform.(chat.Eraser); ok && it.Event.Message != "" {
		err = eraser.Erase(ctx, it.Event.Channel, it.Event.Message)
		if _, refused := errors.AsType[*chat.RefusedError](err); err != nil && !refused {
			return nil, err
		}
		request.Erased = err == nil
	}
	value, err := r.Commands.Gate.Vault.Get(ctx, it.Held)
	request.Secret = vault.Value(value)
	return func(tx *storage.Tx) error { return tx.Discard(it.Held) }, err
}
