package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) status(ctx context.Context, _ string) (Effect, error) {
	notices, err := r.Status(ctx, r.Event.Author, r.Event.Channel, r.Event.Direct)
	var effects []Effect
	for i, notice := range notices {
		if len(notice.Table) <= 1 && i+1 < len(notices) { // only a table needs a message of its own
			notices[i+1].Markdown = notice.Markdown + "\n\n" + notices[i+1].Markdown
			continue
		}
		effects = append(effects, r.present(notice))
	}
	return Then(effects...), err
}

// Status is what concerns a person in a channel or, in private, anywhere.
func (c *Commands) Status(ctx context.Context, user record.UserID, channel record.ChannelID, private bool) (notices []record.Notice, err error) {
	section := func(title, none string, rows [][]string) {
		if len(rows) == 1 {
			title += "\n" + none
		}
		notices = append(notices, record.Notice{Markdown: title, Table: rows[:min(len(rows), listed+1)]})
	}
	if role, err := c.Roles.Role(ctx, channel, user); err != nil || role < record.Member {
		return []record.Notice{{Markdown: "Only members can use me. An admin can add your id, " + view.Span(user.Local()) + ", to `members` in reprise.yaml."}}, err
	}
	waits, err := c.waitingFor(ctx, user, channel, private)
	if err != nil {
		return nil, err
	}
	section("**Waiting for you**", "Nothing.", waits)

	var runs []record.Task
	if private {
		runs, err = c.Rows.RunsFor(ctx, user, listed/2)
	} else {
		runs, err = c.Rows.Runs(ctx, channel, "", listed/2)
	}
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"Plan", "Result", "Started (UTC)", "Code"}}
	for _, t := range runs {
		rows = append(rows, []string{fmt.Sprintf("%s v%d", t.Run.Name, t.Run.Version), string(t.State), t.Started.Format(listTime), string(t.Run.Code)})
	}
	section("**Latest runs**", "None yet.", rows)

	plans, err := c.Library.List(ctx, channel)
	section("**Plans**", "None is saved here or shared.", plans)
	return notices, err
}

func (c *Commands) waitingFor(ctx context.Context, user record.UserID, channel record.ChannelID, private bool) ([][]string, error) {
	rows := [][]string{{"What", "Code", "Where"}}
	for _, kind := range []record.CheckpointKind{record.AskUnknown, record.AskSecret, record.AskQuestion, record.AskApproval, record.AskSignature, record.AskSchedule} {
		open, err := c.Rows.Waiting(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, w := range slices.Backward(open) {
			if w.In.Channel.Platform() != user.Platform() || !private && w.In.Channel != channel || len(rows) > listed {
				continue
			}
			mine := cmp.Or(w.Asked, w.Requester) == user
			if w.Asked == "" && kind.Approves() {
				role, err := c.Roles.Role(ctx, w.In.Channel, user)
				if err != nil {
					return nil, err
				}
				// Another person's DM is out of an approver's reach.
				mine = role >= record.Approver && (!w.TwoPerson || !w.Involves(user)) && (mine || !w.In.Direct)
			}
			if mine {
				rows = append(rows, []string{string(kind), string(w.Code), cmp.Or(audit.Link(record.Entry{Channel: w.In.Channel, Thread: w.In.Thread}), w.In.Channel.Local())})
			}
		}
	}
	return rows, nil
}
