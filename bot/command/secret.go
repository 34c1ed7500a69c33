package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// SecretField is the field of a form whose value is encrypted before its event is stored.
const SecretField = "secret value"

// The places where a secret can be kept.
const (
	keepHere       = "This conversation only"
	keepForMe      = "Save in the vault, for me"
	keepForChannel = "Save in the vault, for the channel"
)

func secretForm(c record.Checkpoint) *chat.Form {
	places := []string{keepHere, keepForMe, keepForChannel}
	if c.Call == "" {
		places = []string{c.Secret.Keep}
	}
	return &chat.Form{
		Title: "Enter secret", Submit: "Send",
		Intro: []chat.Block{chat.Paragraph{Text: chat.Text{{Text: "It can go only to "}, {Text: strings.Join(c.Secret.For, ", "), Style: chat.Mono}}}},
		Fields: []chat.Field{
			{Name: SecretField, Label: c.Secret.Label, Hint: "Slack shows it as you type, but it never becomes a message.", Long: true},
			{Name: "keep", Label: "Keep it", Options: places, Values: places[:1]},
			{Name: "label", Label: "Label in the vault", Values: []string{c.Secret.Label}, Optional: true},
		},
	}
}

// DropSecret answers a message that may have been a secret, and was not stored.
func (r *Request) DropSecret() Effect {
	text := "I took that for a secret and dropped it unread. "
	if !r.Erased && r.Event.Channel.Platform() != record.Console {
		text += "Delete the message. "
	}
	switch r.Event.Channel.Platform() {
	case record.Slack:
		text += "Use the Enter secret button, or cancel that request to talk here again."
	case record.Matrix:
		text += "Send a secret only as text, when it is asked for, in the room that I made for that. To talk, use another room, with no request open."
	default:
		text += "Its request is no longer open."
	}
	return r.reply(text, "")
}

// secret takes the value for a request or, later, saves it in the vault.
func (r *Request) secret(ctx context.Context, text string) (Effect, error) {
	if verb, _ := cutChoice(text); r.Secret == "" && (verb == "" || slices.Contains(secretVerbs, verb)) {
		return r.Do(ctx, chat.Invocation{Command: "secrets", Text: text})
	} else if r.Secret == "" {
		return r.saveSecret(ctx, text)
	}
	return r.decide(ctx, text, func(c record.Checkpoint, _ string) (Effect, error) {
		switch {
		case c.Kind != record.AskSecret || r.Event.Author != c.Asked:
			return r.refuse(c.ID, "Only the person who was asked can give this secret."), nil
		case len(r.Secret) > vault.MaxValue:
			return r.reply(fmt.Sprintf("A secret may have %d KiB, so that one was dropped.", vault.MaxValue>>10), ""), nil
		}
		s := vault.Secret{Holder: vault.OfConversation(r.Lease.Conversation().ID, c.Requester), Label: c.Secret.Label, Value: r.Secret, For: c.Secret.For, Owner: c.Asked}
		given := func(tx *storage.Tx) error {
			return task.Settle(tx, c, task.Decision{State: record.Done, By: c.Asked, Answers: record.Answers{{}}})
		}
		here := Effect(func(tx *storage.Tx) error { return r.Gate.Vault.Store(tx, s) })
		place := cmp.Or(c.Secret.Keep, strings.Join(r.form()["keep"], ""), keepHere)
		if place == keepHere {
			return Then(here, given), nil
		}
		saved, err := r.keepSecret(ctx, s, c.Requester, place, strings.Join(r.form()["label"], ""))
		if m, ok := errors.AsType[*mistakeError](err); ok && c.Call != "" { // the value is not lost for that
			return Then(here, given, r.present(record.Notice(*m))), nil
		} else if err != nil || c.Call == "" {
			return Then(saved, given), err
		}
		return Then(here, saved, given), nil
	})
}

func (r *Request) saveSecret(ctx context.Context, text string) (Effect, error) {
	typed, rest := cutCode(text)
	word, label := cutWord(rest)
	place := map[string]string{"me": keepForMe, "channel": keepForChannel}[choice[string](word)]
	c, err := r.Rows.CheckpointByCode(ctx, r.Lease.Conversation(), typed)
	if errors.Is(err, storage.ErrNotFound) || err == nil && (c.Kind != record.AskSecret || c.Asked != r.Event.Author || c.State != record.Done || place == "") {
		return nil, mistake(neverTyped+" Once you have given one, `!secret CODE me` or `!secret CODE channel` saves it.", nil)
	} else if err != nil {
		return nil, err
	}
	s, err := r.Gate.Vault.Find(ctx, vault.User{ID: c.Requester, In: r.Lease.Conversation()}, c.Secret.Label)
	if errors.Is(err, vault.ErrUnknown) || err == nil && s.Owner != r.Event.Author || r.Standing.Role < record.Member {
		return nil, mistake("That secret is no longer held. `!secrets set` adds one.", nil)
	} else if err != nil {
		return nil, err
	}
	return r.keepSecret(ctx, s, c.Requester, place, bare(label))
}

// keepSecret saves the author's secret in the vault, where whoever asked for it then finds it if they can.
func (r *Request) keepSecret(ctx context.Context, s vault.Secret, requester record.UserID, place, label string) (_ Effect, err error) {
	if s.Label, err = vault.ParseLabel(cmp.Or(label, s.Label)); err != nil {
		return nil, mistake("The secret was not saved in the vault:", err)
	}
	whose := "you"
	if s.Holder = vault.OfUser(s.Owner); place == keepForChannel {
		s.Holder, whose = vault.OfChannel(r.Event.Channel), "everyone in the channel"
	}
	usable, err := r.Gate.Vault.Usable(ctx, r.user())
	if slices.ContainsFunc(usable, func(old vault.Secret) bool { return old.Holder == s.Holder && old.Label == s.Label && !r.controls(old) }) {
		return nil, mistake("The channel's "+view.Span(s.Label)+" is someone else's, and only they or an approver can replace it. Choose another label.", nil)
	}
	store := func(tx *storage.Tx) error {
		return cmp.Or(r.Gate.Vault.Store(tx, s), r.Gate.Vault.Unshadow(tx, vault.User{ID: requester, In: r.Lease.Conversation()}, s))
	}
	return Then(store, r.reply("Saved "+view.Span(s.Label)+" in the vault, for "+whose+".", "")), err
}

func (r *Request) user() vault.User {
	return vault.User{ID: r.Event.Author, In: r.Lease.Conversation(), Covers: r.Standing.Covers}
}

// controls reports whether the author may replace or delete a secret that they can use.
func (r *Request) controls(s vault.Secret) bool {
	return s.Holder != vault.Operator && (!s.Shared() || s.Owner == r.Event.Author || r.Standing.Role >= record.Approver)
}
