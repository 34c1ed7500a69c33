package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/distill"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) plans(ctx context.Context, text string) (Effect, error) {
	verbs := []string{"list", "show", "share", "unshare", "delete"}
	verb, name := cutChoice(text)
	switch {
	case text == "" || verb == "list":
		return r.listPlans(ctx)
	case name == "":
	case (verb == "share" || verb == "unshare") && r.Standing.Role < record.Admin:
		return r.refuse("", r.needs(record.Admin, verb+" a plan")), nil
	case verb == "delete" && r.Standing.Role < record.Approver:
		return r.refuse("", r.needs(record.Approver, "delete a saved plan")), nil
	case verb == "share":
		return r.keep(ctx, name, record.SharedChannel)
	case verb == "unshare":
		return r.remove(ctx, record.SharedChannel, bare(name))
	case verb == "delete":
		return r.remove(ctx, r.Event.Channel, bare(name))
	case verb == "show":
		text = name
	case !library.IsFile(bare(text)):
		return nil, r.misused(verb, verbs...)
	}
	found, err := r.find(ctx, text, "list")
	if _, mistaken := errors.AsType[*mistakeError](err); mistaken && name == "" && slices.Contains(verbs, verb) {
		return nil, mistake("Name the plan: "+view.Span("!plans "+verb+" PLAN")+".", nil)
	}
	if err != nil {
		return nil, err
	}
	heading := view.Span(text)
	if found.Stored != nil {
		heading = "**Plan** " + view.Span(found.Title()) + " · " + view.Span(found.Stored.Digest.Short())
	}
	return r.present(record.Notice{Markdown: heading, Detail: string(found.Source), Language: "yaml"}), nil
}

// planRows is a table of the channel's plans and of the thread's, with its head.
func (r *Request) planRows(ctx context.Context) ([][]string, error) {
	rows, err := r.Library.List(ctx, r.Event.Channel)
	if err != nil {
		return rows, err
	}
	offers, err := r.Rows.Offers(ctx, r.Lease.Conversation().ID)
	for _, c := range offers {
		if digest := c.Offer.Plan.Short(); !slices.ContainsFunc(rows, func(row []string) bool { return row[2] == digest }) {
			rows = append(rows, []string{c.Offer.Name, fmt.Sprint("v", c.Offer.Version), digest, "this thread, not saved"})
		}
	}
	return rows, err
}

func (r *Request) listPlans(ctx context.Context) (Effect, error) {
	rows, err := r.planRows(ctx)
	if len(rows) == 1 {
		return r.reply("This channel has no saved plans yet. `!plan` and a request writes one, and Save keeps it.", ""), err
	}
	return r.present(record.Notice{Markdown: "`!run NAME` replays one, and `!plans NAME` shows it.", Table: rows}), err
}

func (r *Request) save(ctx context.Context, text string) (Effect, error) {
	return r.keep(ctx, text, r.Event.Channel)
}

// meant is the plan that is attached or named, or else the thread's latest.
func (r *Request) meant(ctx context.Context, word string) (library.Found, error) {
	if len(r.Files) > 0 {
		return r.attached()
	}
	if word != "" {
		return r.find(ctx, word)
	}
	offers, err := r.Rows.Offers(ctx, r.Lease.Conversation().ID)
	if len(offers) == 0 {
		return library.Found{}, cmp.Or(err, mistake("This thread has no plan yet. Name one, or attach its file.", nil))
	}
	return r.offered(ctx, r.Event.Channel, offers[0])
}

func (r *Request) keep(ctx context.Context, word string, owner record.ChannelID) (Effect, error) {
	found, err := r.meant(ctx, word)
	if err != nil {
		return nil, err
	}
	if found.Stored == nil {
		p, err := r.parse(found)
		if err != nil {
			return nil, err
		}
		found.Stored = &record.Plan{Name: p.Name, Normal: p.Normal(), Author: r.Event.Author}
	}
	return func(tx *storage.Tx) error {
		saved, err := tx.SavePlan(owner, *found.Stored, r.Event.Author)
		where := "in this channel"
		if owner == record.SharedChannel {
			where = "for every channel"
		}
		r.open(tx)
		announce(tx, fmt.Sprintf("Saved %s v%d %s. %s replays it.", view.Span(saved.Name), saved.Version, where, view.Span("!run "+saved.Name)))
		return err
	}, nil
}

func (r *Request) remove(ctx context.Context, owner record.ChannelID, name string) (Effect, error) {
	names, err := r.planNames(ctx)
	others := slices.DeleteFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	return func(tx *storage.Tx) error {
		err := tx.RemovePlan(owner, name, r.Event.Author)
		if errors.Is(err, storage.ErrNotFound) {
			return r.reply("No plan "+view.Span(name)+" is kept there."+didYouMean(name, others...)+" `!plans` lists them.", "")(tx)
		}
		r.open(tx)
		announce(tx, "Removed "+view.Span(name)+". Its versions stay with their runs.")
		return err
	}, err
}

func (r *Request) diff(ctx context.Context, text string) (Effect, error) {
	name, rest := cutWord(text)
	found, err := r.meant(ctx, name)
	if err != nil {
		return nil, err
	}
	versions := strings.Fields(rest)
	for i, version := range versions {
		versions[i] = bare(version)
	}
	if found.Stored != nil {
		name = found.Stored.Name
	}
	title, diff, err := r.Library.Diff(ctx, r.Event.Channel, name, versions)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, mistake("This channel has no such versions of "+view.Span(name)+". Write them as in `!diff NAME v1 v2`.", nil)
	}
	return r.present(record.Notice{Markdown: "From " + view.Span(title) + ":", Detail: diff, Language: "diff"}), err
}

func (r *Request) export(ctx context.Context, text string) (Effect, error) {
	if ref := choice[artifact.Ref](text); ref.Kind() == artifact.Table {
		return r.sendStored("table", ref), nil
	}
	found, err := r.meant(ctx, text)
	if err != nil {
		return nil, err
	}
	return r.sendPlan(found)
}

func (r *Request) sendPlan(found library.Found) (Effect, error) {
	name := "plan"
	if found.Stored != nil {
		name = found.Stored.Name
	}
	return r.send(name+".yaml", func(w io.Writer) error {
		_, err := w.Write(found.Source)
		return err
	})
}

// distill offers what code makes of the thread's calls, and has a model, if there is one, make more of that.
func (r *Request) distill(ctx context.Context, name string) (Effect, error) {
	source, err := distill.Plan(ctx, r.Rows, r.Lease.Conversation(), r.Gate.Plannable(r.Standing), strings.Join(strings.Fields(bare(name)), "-"))
	if errors.Is(err, distill.ErrNothing) {
		return nil, mistake("No call has succeeded in this thread yet, so there is nothing to make a plan of.", nil)
	} else if err != nil {
		return nil, err
	}
	draft, err := r.offer(order{Found: library.Found{Source: source}})
	if err != nil || r.Gate.NoModel {
		return draft, err
	}
	return Then(draft, r.sayIn(record.ModePlan, queueing, distill.Request(source))), nil
}
