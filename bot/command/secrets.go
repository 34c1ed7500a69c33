package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/gate"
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
	if r.Secret == "" {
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
		return nil, mistake("A secret is never typed after a command; if you did, change it. Once you have given one, `!secret CODE me` or `!secret CODE channel` saves it.", nil)
	} else if err != nil {
		return nil, err
	}
	s, err := r.Gate.Vault.Find(ctx, vault.User{ID: c.Requester, In: r.Lease.Conversation()}, c.Secret.Label)
	if errors.Is(err, vault.ErrUnknown) || err == nil && s.Owner != r.Event.Author || r.Standing.Role < record.Member {
		return nil, mistake("That secret is no longer held. `!secrets set` adds one.", nil)
	} else if err != nil {
		return nil, err
	}
	return r.keepSecret(ctx, s, c.Requester, place, label)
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

func (r *Request) secrets(ctx context.Context, text string) (Effect, error) {
	usable, err := r.Gate.Vault.Usable(ctx, r.user())
	if err != nil {
		return nil, err
	}
	words := append(strings.Fields(text), "", "")
	named := slices.DeleteFunc(slices.Clone(usable), func(s vault.Secret) bool { return !strings.EqualFold(s.Label, strings.Trim(words[1], wrapping)) })
	switch choice[string](words[0]) {
	case "", "list":
		return r.listSecrets(ctx, usable), nil
	case "set", "add", "replace":
		return r.askForSecret(words[1], words[2:], named)
	case "delete", "remove":
		if len(named) == 0 || !r.controls(named[0]) {
			return nil, mistake("You have no secret of that label to delete. A channel's takes its owner or an approver, and the operator's is in the config.", nil)
		}
		// One value may have been saved in several places.
		named = slices.DeleteFunc(named, func(s vault.Secret) bool { return !r.controls(s) || s.Value != named[0].Value })
		return func(tx *storage.Tx) error {
			r.tell(tx, "Deleted "+view.Span(named[0].Label)+".", "")
			for _, s := range named {
				err = cmp.Or(err, r.Gate.Vault.Delete(tx, s, r.Event.Author))
			}
			return err
		}, nil
	}
	return nil, mistake("Write `!secrets`, `!secrets set LABEL for api.example.org`, or `!secrets delete LABEL`. Never type a value here.", nil)
}

func (r *Request) listSecrets(ctx context.Context, usable []vault.Secret) Effect {
	rows := [][]string{{"Label", "Held for", "May go to", "Owner"}}
	for _, s := range usable {
		if s.Holder.Kind() != "user" || r.Event.Direct {
			rows = append(rows, []string{s.Label, s.Holder.Kind(), strings.Join(s.For, ", "), r.name(ctx, s.Owner)})
		}
	}
	text := "`!secrets set LABEL for HOST` adds or replaces one."
	if hidden := len(usable) - len(rows) + 1; hidden > 0 {
		text += fmt.Sprintf(" You have %d of your own, which I list in a DM.", hidden)
	}
	if len(rows) == 1 {
		return r.reply("There are no secrets here. "+text, "")
	}
	return r.present(record.Notice{Markdown: text, Table: rows})
}

// askForSecret asks the author, privately. A secret that it replaces lends its place and destinations.
func (r *Request) askForSecret(label string, words []string, existing []vault.Secret) (Effect, error) {
	request := record.Request{Label: label, Keep: keepForMe}
	if i := slices.IndexFunc(existing, func(s vault.Secret) bool { return s.Holder.Kind() != "conversation" }); i >= 0 && r.controls(existing[i]) {
		if request.For = existing[i].For; existing[i].Shared() {
			request.Keep = keepForChannel
		}
	}
	var destinations []string
	for _, word := range words {
		switch word = strings.TrimPrefix(word, "for="); strings.ToLower(word) {
		case "for", "":
		case "channel":
			request.Keep = keepForChannel
		default:
			destinations = append(destinations, word)
		}
	}
	if destinations != nil {
		request.For = destinations
	}
	request, err := gate.ParseRequest(request)
	if err != nil {
		return nil, mistake("Write it as `!secrets set LABEL for api.example.org`, and add `channel` to share it here. I then ask for the value privately.", err)
	}
	return func(tx *storage.Tx) error {
		if err := gate.Unasked(tx, r.Event.Author); errors.Is(err, gate.ErrAsked) {
			return r.reply(err.Error(), "")(tx)
		} else if err != nil {
			return err
		}
		r.open(tx)
		return r.Gate.Open(tx, &record.Checkpoint{Kind: record.AskSecret, Requester: r.Event.Author, Asked: r.Event.Author, Secret: &request})
	}, nil
}
