package command

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const planField = "plan"

// Form returns the form that a press opens. Where there is none, the press is handled as its typed twin, which says why.
func (c *Commands) Form(ctx context.Context, press chat.Event) (form *chat.Form, err error) {
	i := *press.Invocation
	// A request for a secret is shown in a DM, where the role does not matter: it was checked in the request's own channel.
	if role, err := c.Roles.Role(ctx, press.Channel, press.Author); err != nil || role < record.Member && i.Command != "secret" {
		return nil, err
	}
	if known, _ := lookUp(i.Command); known.form != nil {
		form, err = known.form(c, ctx, press)
	}
	if _, mistaken := errors.AsType[*mistakeError](err); mistaken || errors.Is(err, storage.ErrNotFound) || errors.Is(err, storage.ErrAltered) {
		return nil, nil
	}
	if form != nil {
		form.Invocation = *press.Invocation
	}
	return form, err
}

// waitingForm is the form of an open checkpoint, if the press is by the person whom it asks.
func waitingForm(kind record.CheckpointKind, form func(record.Checkpoint) *chat.Form) formOpener {
	return func(c *Commands, ctx context.Context, press chat.Event) (*chat.Form, error) {
		open, err := c.Rows.Waiting(ctx, kind)
		for _, w := range open {
			if string(w.Code) == press.Invocation.Text && cmp.Or(w.Asked, w.Requester) == press.Author {
				return form(w.Checkpoint), nil
			}
		}
		return nil, err
	}
}

func (c *Commands) runForm(ctx context.Context, press chat.Event) (_ *chat.Form, err error) {
	words, _ := fields(press.Invocation.Text)
	if len(words) == 0 {
		return nil, nil
	}
	var o order
	o.Found, err = c.Library.Find(ctx, press.Channel, words[0])
	if err = cmp.Or(err, o.read(words[1:], nil)); err != nil || o.Plan == nil {
		return nil, err
	}
	return inputsForm(o), nil
}

func (c *Commands) cardForm(ctx context.Context, press chat.Event) (*chat.Form, error) {
	channel, i := press.Channel, press.Invocation
	at, err := c.offerAt(ctx, channel, record.Code(i.Text))
	if err != nil {
		return nil, err
	}
	o, err := c.reorder(ctx, channel, at)
	switch {
	case err != nil || i.Command == "edit" && len(o.Source) > chat.MaxField:
		return nil, err
	case i.Command == "edit":
		field := chat.Field{Name: planField, Label: o.Title(), Values: []string{string(o.Source)}, Long: true}
		return &chat.Form{Title: "Edit plan", Submit: "Review", Fields: []chat.Field{field}}, nil
	}
	return inputsForm(o), nil
}

func inputsForm(o order) *chat.Form {
	form := &chat.Form{Title: o.Plan.Name, Submit: "Review"}
	for _, in := range o.Plan.Inputs {
		field := chat.Field{Name: in.Name, Label: in.Name, Hint: in.Description, Optional: in.Default != nil}
		if value, given := o.inputs[in.Name]; given {
			field.Values = []string{value}
		} else if in.Default != nil {
			field.Values = []string{spell(in.Default)}
		}
		for _, option := range in.Enum {
			field.Options = append(field.Options, spell(option))
		}
		switch {
		case in.Type == plan.Boolean && in.Enum == nil:
			field.Options = []string{"true", "false"}
		case in.Type != plan.String && in.Enum == nil:
			field.Hint = strings.TrimSpace(field.Hint + " (" + string(in.Type) + ")")
		}
		field.Long = in.Type == plan.Array || in.Type == plan.Object || strings.Contains(strings.Join(field.Values, ""), "\n")
		form.Fields = append(form.Fields, field)
	}
	return form
}

// spell is a JSON value as a person types it.
func spell(value []byte) string {
	if parsed := gjson.ParseBytes(value); parsed.Type == gjson.String {
		return parsed.Str
	}
	return string(value)
}
