package vault

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const (
	secretPrefix = "secret\n"
	heldPrefix   = "held\n"

	// ConversationTerm is how long a secret lasts that was given for one conversation.
	ConversationTerm = 7 * 24 * time.Hour
)

// ErrUnknown reports that a person has no secret of some label.
var ErrUnknown = errors.New("there is no such secret")

// Vault keeps people's secrets in a safe, and has each one scrubbed.
type Vault struct {
	*Safe
	scrubber   Scrubber
	configured []Secret
}

// Open reads every secret, so that the scrubber knows them, and deletes those that have lapsed.
func Open(ctx context.Context, safe *Safe, scrubber Scrubber, configured []Secret) (*Vault, error) {
	v := &Vault{safe, scrubber, configured}
	all, err := v.read(ctx, safe.store.Reader, secretPrefix)
	var values []string
	for _, s := range slices.Concat(configured, all) {
		if values = append(values, string(s.Value)); err == nil && s.lapsed() {
			err = safe.store.Administer(ctx, "", func(tx *storage.Tx) error { return tx.Discard(nameOf(s.Holder, s.Label)) })
		}
	}
	scrubber.Learn(values...)
	return v, err
}

func (s Secret) lapsed() bool {
	return s.Holder.Kind() == "conversation" && !s.Minted && time.Since(s.Made) > ConversationTerm
}

func nameOf(holder Holder, label string) string { return secretPrefix + string(holder) + "\n" + label }

func (v *Vault) read(ctx context.Context, r storage.Reader, prefix string) ([]Secret, error) {
	boxes, err := r.Boxes(ctx, prefix)
	secrets := make([]Secret, len(boxes))
	for i, box := range boxes {
		data, unreadable := v.open(box)
		err = cmp.Or(err, unreadable, json.Unmarshal(data, &secrets[i]))
	}
	if err != nil {
		return nil, fmt.Errorf("read the vault: %w", err)
	}
	return secrets, nil
}

// All lists the secrets that are stored.
func (v *Vault) All(ctx context.Context) ([]Secret, error) {
	return v.read(ctx, v.store.Reader, secretPrefix)
}

// User is who wants a secret, and where.
type User struct {
	ID record.UserID
	In record.Conversation
	// Covers reports whether they are offered what the operator has configured for the named channels.
	Covers func(named []record.ChannelID) bool
}

// Usable lists a user's secrets, nearest first: this conversation's, their own, the channel's, the operator's.
func (v *Vault) Usable(ctx context.Context, u User) ([]Secret, error) {
	return v.usable(ctx, v.store.Reader, u)
}

func (v *Vault) usable(ctx context.Context, r storage.Reader, u User) (usable []Secret, err error) {
	for _, holder := range []Holder{OfConversation(u.In.ID, u.ID), OfUser(u.ID), OfChannel(u.In.Channel), Operator} {
		held, err := v.read(ctx, r, nameOf(holder, ""))
		if err != nil {
			return nil, err
		}
		usable = append(usable, held...)
	}
	return slices.DeleteFunc(append(usable, v.configured...), func(s Secret) bool {
		return s.lapsed() || s.Holder == Operator && (u.Covers == nil || !u.Covers(s.Channels))
	}), nil
}

// Find returns the nearest secret of a label.
func (v *Vault) Find(ctx context.Context, u User, label string) (Secret, error) {
	usable, err := v.Usable(ctx, u)
	if err != nil {
		return Secret{}, err
	}
	var labels []string
	for _, s := range usable {
		if labels = append(labels, s.Label); strings.EqualFold(s.Label, label) {
			v.scrubber.Learn(string(s.Value)) // another replica may have stored it
			return s, nil
		}
	}
	return Secret{}, fmt.Errorf("%w as %.80q for the person who asked, who has: %s. request_secret asks for one", ErrUnknown, label, cmp.Or(strings.Join(labels, ", "), "none"))
}

// Store saves a secret. The value that it replaces is kept as LABEL.PREVIOUS.
func (v *Vault) Store(tx *storage.Tx, s Secret) error {
	v.scrubber.Learn(string(s.Value))
	data, err := v.get(tx.Context(), tx.Reader, nameOf(s.Holder, s.Label))
	verb := "Stored"
	if old := (Secret{}); data != nil && json.Unmarshal(data, &old) == nil && old.Value != s.Value {
		verb, old.Label = "Replaced", old.Label+previous
		err = v.write(tx, old)
	}
	s.Made = tx.Now()
	return cmp.Or(err, v.write(tx, s), note(tx, s.Owner, verb, s))
}

// Unshadow discards a user's secret of one conversation, if it is all that hides one which has just been saved.
// Otherwise the old value would outlast a replacement or deletion, and a new one would lapse with it.
func (v *Vault) Unshadow(tx *storage.Tx, u User, saved Secret) error {
	usable, err := v.usable(tx.Context(), tx.Reader, u)
	named := slices.DeleteFunc(usable, func(s Secret) bool { return s.Label != saved.Label })
	if err != nil || len(named) < 2 || named[0].Holder != OfConversation(u.In.ID, u.ID) || named[1].Holder != saved.Holder {
		return err
	}
	return v.discard(tx, named[0])
}

func (v *Vault) discard(tx *storage.Tx, s Secret) error {
	return cmp.Or(tx.Discard(nameOf(s.Holder, s.Label)), tx.Discard(nameOf(s.Holder, s.Label+previous)))
}

func (v *Vault) write(tx *storage.Tx, s Secret) error {
	data, err := json.Marshal(s)
	return cmp.Or(err, tx.Seal(v.seal(nameOf(s.Holder, s.Label), data), true))
}

// Reassign gives a secret another owner.
func (v *Vault) Reassign(tx *storage.Tx, s Secret, owner, by record.UserID) error {
	s.Owner = owner
	return cmp.Or(v.write(tx, s), note(tx, by, "Handed to "+string(owner)+":", s))
}

// Delete removes a secret, and the value before it.
func (v *Vault) Delete(tx *storage.Tx, s Secret, by record.UserID) error {
	return cmp.Or(v.discard(tx, s), note(tx, by, "Deleted", s))
}

func note(tx *storage.Tx, by record.UserID, verb string, s Secret) error {
	return tx.Audit(record.Entry{Kind: record.EntrySecret, By: by, Reason: fmt.Sprintf("%s %s of %s, for %s.", verb, s.Label, s.Holder, strings.Join(s.For, ", "))})
}

// Hold encrypts a value that has just arrived, to lie beside its inbox item.
func (v *Vault) Hold(value string) storage.Box {
	v.scrubber.Learn(value)
	return v.seal(heldPrefix+record.NewID[string](), []byte(value))
}
