package command

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Errand is what a command in one conversation has another do. The zero Errand does nothing.
type Errand struct {
	Dismiss record.UserID `json:"dismiss,omitempty"`
	By      record.UserID `json:"by,omitempty"`
}

// Do carries it out.
func (e Errand) Do(tx *storage.Tx) error {
	if e.Dismiss == "" {
		return nil
	}
	return task.Dismiss(tx, e.Dismiss, e.By)
}

// holdings is what one person has.
type holdings struct {
	grants        []record.Grant
	own, channels []vault.Secret
	schedules     []record.Schedule
	conversations []record.ConversationID
}

func (r *Request) holdingsOf(ctx context.Context, person record.UserID) (h holdings, err error) {
	if h.grants, err = r.Rows.Grants(ctx, person, time.Now()); err != nil {
		return h, err
	}
	if h.conversations, err = r.Rows.Involving(ctx, person); err != nil {
		return h, err
	}
	if h.schedules, err = r.Rows.SchedulesOf(ctx, person); err != nil {
		return h, err
	}
	secrets, err := r.Gate.Vault.All(ctx)
	for _, s := range secrets {
		if s.Shared() && s.Owner == person {
			h.channels = append(h.channels, s)
		} else if s.Owner == person || strings.HasSuffix(string(s.Holder), " "+string(person)) {
			h.own = append(h.own, s)
		}
	}
	return h, err
}

func (r *Request) offboard(ctx context.Context, text string) (Effect, error) {
	if r.Standing.Role < record.Admin {
		return r.refuse("", r.needs(record.Admin, "offboard someone")), nil
	}
	words := strings.Fields(text)
	for i, word := range words {
		words[i] = bare(word)
	}
	confirmed := slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, "confirm") })
	words = slices.DeleteFunc(words, func(w string) bool { return strings.EqualFold(w, "confirm") || strings.EqualFold(w, "to") })
	people := make([]record.UserID, 2)
	for i, word := range words {
		id, ok := config.ParseUser(word)
		if !ok || i > 1 || id == people[0] {
			people[0] = ""
			break
		}
		people[i] = id
	}
	person, heir := people[0], people[1]
	if person == "" {
		return nil, mistake("Mention the person, and whoever takes over: `!offboard @person to @other`.", nil)
	}
	h, err := r.holdingsOf(ctx, person)
	if err != nil {
		return nil, err
	}

	handed := "deleted"
	if heir != "" {
		handed = "handed to " + r.name(ctx, heir)
	}
	rows := [][]string{
		{"What", "Count", "Is"},
		{"Remembered approvals", fmt.Sprint(len(h.grants)), "revoked"},
		{"Own secrets", fmt.Sprint(len(h.own)), "deleted"},
		{"Channel secrets", fmt.Sprint(len(h.channels)), handed},
		{"Schedules and triggers", fmt.Sprint(len(h.schedules)), "paused until they are signed again"},
		{"Threads with open requests", fmt.Sprint(len(h.conversations)), "their work is stopped"},
	}
	if !confirmed {
		return r.present(record.Notice{
			Markdown: "Offboarding " + view.Span(r.name(ctx, person)) + " would do this. Nothing has changed yet.", Table: rows,
			Actions: []record.Action{{Label: "Offboard", Command: "offboard", Text: strings.TrimSuffix(person.Local()+" to "+heir.Local(), " to ") + " confirm"}},
		}), nil
	}
	return Then(r.revoke(h, person, heir), r.present(record.Notice{
		Markdown: "Offboarded " + view.Span(r.name(ctx, person)) + ". Take them out of the config's lists too, and change the secrets that they knew.", Table: rows,
	})), nil
}

func (r *Request) revoke(h holdings, person, heir record.UserID) Effect {
	return func(tx *storage.Tx) error {
		by := r.Event.Author
		errand := Errand{Dismiss: person, By: by}
		item, err := json.Marshal(errand)
		for _, g := range h.grants {
			err = cmp.Or(err, tx.Revoke(g, by))
		}
		for _, s := range slices.Concat(h.own, h.channels) {
			if s.Shared() && heir != "" {
				err = cmp.Or(err, r.Gate.Vault.Reassign(tx, s, heir, by))
			} else {
				err = cmp.Or(err, r.Gate.Vault.Delete(tx, s, by))
			}
		}
		for _, id := range h.conversations {
			err = cmp.Or(err, tx.Tell(id, item))
		}
		return cmp.Or(err, handOver(tx, person, heir, by), tx.Audit(record.Entry{Kind: record.EntryConfig, Actor: person, By: by, Reason: "Offboarded."}))
	}
}
