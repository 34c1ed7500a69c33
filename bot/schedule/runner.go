package schedule

import (
	"context"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Effect is the write that carries out an item.
type Effect = func(*storage.Tx) error

func nothing(*storage.Tx) error { return nil }

// Runner handles the items that clocks and alerts leave in inboxes.
type Runner struct {
	Gate  *gate.Gate
	Roles *roles.Directory
	Rows  storage.Reader
	View  view.View
	// Investigate starts a turn in plan mode for a person.
	Investigate func(ctx context.Context, lease *storage.Lease, owner record.UserID, request string) (Effect, error)
}

// Do handles a cue.
func (r *Runner) Do(ctx context.Context, lease *storage.Lease, cue record.Cue) (Effect, error) {
	switch {
	case cue.Firing != nil:
		return r.fire(ctx, lease.Conversation(), *cue.Firing)
	case cue.Moved != "":
		return r.review(ctx, lease.Conversation(), cue.Moved)
	}
	return func(tx *storage.Tx) error {
		_, err := task.Stop(tx, cue.Halt, "", func(t record.Task) bool { return t.Run != nil && t.Run.Firing != nil })
		return err
	}, nil
}

// Standing is what a schedule's owner may do when no thread's settings apply. It waits for the needed tools' servers to start.
func (r *Runner) Standing(ctx context.Context, channel record.ChannelID, owner record.UserID, needed ...record.ToolName) (gate.Standing, error) {
	defaults, err := r.Rows.Defaults(ctx, channel)
	if err != nil {
		return gate.Standing{}, err
	}
	return r.Gate.StandingFor(ctx, record.Conversation{Channel: channel, Tools: defaults.Tools}, owner, needed)
}

// Hears reports whether the webhook that the terms name, if any, is within a person's reach.
func (r *Runner) Hears(standing gate.Standing, t record.Terms) bool {
	if t.Trigger == nil || t.Trigger.Webhook == "" {
		return true
	}
	hook, known := r.Roles.Config.Webhooks[t.Trigger.Webhook]
	return known && standing.Covers(hook.Channels)
}
