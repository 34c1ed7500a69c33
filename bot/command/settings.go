package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func settings(c record.Conversation) string {
	return fmt.Sprintf("The mode is `%s` and the level is `%s`.", c.Mode, c.Level)
}

func (r *Request) showSettings(tx *storage.Tx) error {
	r.tell(tx, settings(tx.Conversation()), "")
	return nil
}

// enter switches to a mode and, given text, starts a turn in it.
func (r *Request) enter(ctx context.Context, mode record.Mode, text string) (Effect, error) {
	if text != "" || r.Event.Attached != "" {
		return Then(r.setMode(mode), r.Say(text)), nil
	}
	if mode == record.ModeExecute {
		offers, err := r.Lease.Offers(ctx, r.Lease.Conversation().ID)
		if err != nil {
			return nil, err
		}
		if len(offers) > 0 {
			offer, err := r.offerAgain(ctx, offers[0], nil)
			return Then(r.setMode(mode), offer), err
		}
	}
	return r.mode(ctx, string(mode))
}

func (r *Request) mode(_ context.Context, text string) (Effect, error) {
	mode := choice[record.Mode](text)
	meaning, ok := map[record.Mode]string{
		record.ModeChat:    "I answer with reads only.",
		record.ModePlan:    "I explore with reads and write a plan for you to review.",
		record.ModeExecute: "I can change things, and ask first where the level says so.",
	}[mode]
	switch {
	case text == "":
		return r.showSettings, nil
	case !ok:
		return r.reply("There is no mode "+view.Span(text)+"."+didYouMean(mode, record.Modes()...)+" Choose `chat`, `plan` or `execute`.", ""), nil
	}
	return Then(r.setMode(mode), r.confirm(fmt.Sprintf("Mode `%s`: %s", mode, meaning))), nil
}

func (r *Request) setMode(mode record.Mode) Effect {
	return func(tx *storage.Tx) error {
		if tx.Conversation().Mode == mode {
			return nil
		}
		tx.Edit().Mode = mode
		if mode != record.ModeChat {
			r.warn(tx)
		}
		return tx.Audit(record.Entry{Kind: record.EntrySetting, By: r.Event.Author, Mode: mode})
	}
}

func (r *Request) level(_ context.Context, text string) (Effect, error) {
	level, c := choice[record.Level](text), r.Lease.Conversation()
	meaning, ok := map[record.Level]string{
		record.LevelManual: "everything but a read asks first.",
		record.LevelEdit:   "workspace files change freely; everything else but a read asks first.",
		record.LevelAuto:   "only commands that are not plainly reads, and calls that could destroy something, ask first.",
		record.LevelBypass: "nothing asks first, except what the config says must.",
	}[level]
	current := cmp.Or(c.Level, r.Defaults.Level)
	needed, ceiling := max(record.Approver, policy.RoleFor(level)), r.Roles.MaxLevel(c.Channel)
	switch {
	case text == "":
		return r.showSettings, nil
	case !ok:
		return r.reply("There is no level "+view.Span(text)+"."+didYouMean(level, record.Levels()...)+" Choose `manual`, `edit`, `auto` or `bypass`.", ""), nil
	case level.Exceeds(ceiling):
		return r.refuse("", fmt.Sprintf("This channel's `max_level` is `%s`, so nothing has changed. An admin can raise it in reprise.yaml.", ceiling)), nil
	case level.Exceeds(current) && r.Standing.Role < needed:
		return r.refuse("", r.needs(needed, fmt.Sprintf("set the level to `%s`", level))), nil
	case level.Exceeds(r.Standing.Ceiling):
		meaning = fmt.Sprintf("it acts as `%s` here, because not everyone who has written in this thread has the role for it.", r.Standing.Ceiling)
	}
	set := func(tx *storage.Tx) error {
		tx.Edit().Level = level
		return tx.Audit(record.Entry{Kind: record.EntrySetting, By: r.Event.Author, Level: level})
	}
	return Then(set, r.confirm(fmt.Sprintf("Level `%s`: %s", level, meaning))), nil
}

// DefaultsOf is what a channel's new conversations start with: what was set in chat, or else in the config.
func (c *Commands) DefaultsOf(ctx context.Context, channel record.ChannelID) (record.Defaults, error) {
	d, err := c.Rows.Defaults(ctx, channel)
	mode, level := c.Roles.Defaults(channel)
	d.Mode, d.Level = cmp.Or(d.Mode, mode), cmp.Or(d.Level, level).AtMost(c.Roles.MaxLevel(channel))
	return d, err
}

func (r *Request) defaults(ctx context.Context, text string) (Effect, error) {
	d, err := r.DefaultsOf(ctx, r.Event.Channel)
	c, verb := r.Lease.Conversation(), choice[string](text)
	switch needed := max(record.Approver, policy.RoleFor(c.Level)); {
	case err != nil || verb == "" || verb == "show":
		return r.reply(fmt.Sprintf("New conversations here start in `%s` at `%s`%s. `!defaults save` has them start as this one is now, and `!defaults reset` as the config says.",
			d.Mode, d.Level, describeSelection(d.Tools)), ""), err
	case verb != "save" && verb != "reset":
		return nil, r.misused(text, "save", "reset")
	case r.Standing.Role < needed:
		return r.refuse("", r.needs(needed, "set this channel's defaults")), nil
	}
	return func(tx *storage.Tx) error {
		c := tx.Conversation()
		if d = (record.Defaults{Mode: c.Mode, Level: c.Level, Tools: c.Tools}); verb == "reset" {
			d = record.Defaults{}
		}
		r.open(tx)
		announce(tx, "The channel's defaults are changed. `!defaults` shows them.")
		return tx.SetDefaults(d, r.Event.Author)
	}, nil
}

// confirm announces a switch, and from when it applies.
func (r *Request) confirm(markdown string) Effect {
	return func(tx *storage.Tx) error {
		open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
		if slices.ContainsFunc(open, task.InProgress) {
			markdown += " It applies from the next turn: the one under way keeps its mode, level and tools."
		}
		r.open(tx)
		announce(tx, markdown)
		return err
	}
}
