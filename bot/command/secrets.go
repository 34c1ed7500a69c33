package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// neverTyped is said in place of quoting a word that may be a secret.
const neverTyped = "A secret is never typed after a command; if you did, change it."

var secretVerbs = []string{"list", "set", "add", "replace", "save", "delete", "remove"}

func (r *Request) secrets(ctx context.Context, text string) (Effect, error) {
	usable, err := r.Gate.Vault.Usable(ctx, r.user())
	if err != nil {
		return nil, err
	}
	verb, rest := cutChoice(text)
	label, rest := cutWord(rest)
	label = bare(label)
	named := slices.DeleteFunc(slices.Clone(usable), func(s vault.Secret) bool { return !strings.EqualFold(s.Label, label) })
	switch verb {
	case "", "list":
		return r.listSecrets(ctx, usable), nil
	case "set", "add", "replace":
		return r.askForSecret(label, rest, named)
	case "save":
		place := map[string]string{"": keepForMe, "me": keepForMe, "channel": keepForChannel}[choice[string](rest)]
		if len(named) == 0 || named[0].Owner != r.Event.Author || place == "" {
			return nil, mistake("`!secrets save LABEL` keeps a secret of yours that `!secrets` lists here, and `channel` after that shares it. "+neverTyped, nil)
		}
		return r.keepSecret(ctx, named[0], r.Event.Author, place, "")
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
	return nil, mistake("Nothing has changed."+didYouMean(verb, secretVerbs...)+" It is written "+r.command.synopsis()+". "+neverTyped, nil)
}

func (r *Request) listSecrets(ctx context.Context, usable []vault.Secret) Effect {
	rows := [][]string{{"Label", "Held for", "May go to", "Owner"}}
	for _, s := range usable {
		if s.Holder.Kind() != "user" || r.Event.Direct {
			rows = append(rows, []string{s.Label, s.Holder.Kind(), strings.Join(s.For, ", "), r.name(ctx, s.Owner)})
		}
	}
	text := "`!secrets set LABEL for HOST` adds or replaces one."
	if slices.ContainsFunc(usable, func(s vault.Secret) bool { return s.Holder.Kind() == "conversation" }) {
		text += " `!secrets save LABEL` keeps a conversation's for use elsewhere; one that was typed in otherwise lasts seven days."
	}
	if hidden := len(usable) - len(rows) + 1; hidden > 0 {
		text += fmt.Sprintf(" You have %d of your own, which I list in a DM.", hidden)
	}
	if len(rows) == 1 {
		return r.reply("There are no secrets here. "+text, "")
	}
	return r.present(record.Notice{Markdown: text, Table: rows})
}

// askForSecret asks the author, privately. A secret that it replaces lends its place and destinations.
func (r *Request) askForSecret(label, text string, existing []vault.Secret) (Effect, error) {
	const usage = "Write it as `!secrets set LABEL for api.example.org`, and add `channel` to share it here. I then ask for the value privately."
	if strings.Contains(label, "=") {
		return nil, mistake(usage+" "+neverTyped, nil)
	}
	request := record.Request{Label: label, Keep: keepForMe}
	if i := slices.IndexFunc(existing, func(s vault.Secret) bool { return s.Holder.Kind() != "conversation" }); i >= 0 && r.controls(existing[i]) {
		if request.For = existing[i].For; existing[i].Shared() {
			request.Keep = keepForChannel
		}
	}
	var destinations []string
	listing := false
	for word := range strings.FieldsSeq(strings.NewReplacer("for=", "for ", ",", " ").Replace(text)) {
		switch own := cmp.Or(optionOf(word), choice[string](word)); {
		case own == "for":
			listing = true
		case own == "channel":
			request.Keep = keepForChannel
		case didYouMean(own, "channel") != "":
			return nil, r.misused(word, "channel")
		case !listing: // it may be the value, which must not be stored and shown as a host
			return nil, mistake(usage+" "+neverTyped, nil)
		case own != "and" && own != "the":
			destinations = append(destinations, string(spelt(word, r.Standing.Tools.Names())))
		}
	}
	if destinations != nil {
		request.For = destinations
	}
	request, err := gate.ParseRequest(request)
	if err != nil {
		return nil, mistake(usage, err)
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
