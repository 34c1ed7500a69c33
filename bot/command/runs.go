package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// listed is how many rows a list in chat has.
const listed = 20

const listTime = "2 Jan 15:04:05"

// name is what to call a person in a list, where a mention would notify them.
func (r *Request) name(ctx context.Context, user record.UserID) string {
	if user == "" {
		return ""
	}
	person, _ := r.Roles.Person(ctx, user) // without a name, the id is shown
	return cmp.Or(person.Name, user.Local())
}

func (r *Request) runs(ctx context.Context, text string) (Effect, error) {
	var name string
	if text != "" {
		found, err := r.find(ctx, text)
		if name = bare(text); err != nil {
			return nil, err
		} else if found.Stored != nil {
			name = found.Stored.Name
		}
	}
	runs, err := r.Rows.Runs(ctx, r.Event.Channel, name, listed)
	if len(runs) == 0 {
		return r.reply("There has been no such run in this channel yet.", ""), err
	}
	rows := [][]string{{"Code", "Plan", "Result", "Started (UTC)", "For", "Inputs"}}
	for _, t := range runs {
		signature, err := r.Rows.Checkpoint(ctx, t.Signature)
		if err != nil {
			return nil, err
		}
		var inputs []string
		for name, value := range gjson.ParseBytes(signature.Offer.Inputs).ForEach {
			inputs = append(inputs, fmt.Sprintf("%s=%.40s", name, value))
		}
		result := string(t.State)
		if t.Run.Dry {
			result += ", dry"
		} else if t.Run.Rollback {
			result += ", rollback"
		}
		title := fmt.Sprintf("%s v%d", t.Run.Name, t.Run.Version)
		rows = append(rows, []string{string(t.Run.Code), title, result, t.Started.Format(listTime), r.name(ctx, t.Actor), strings.Join(inputs, " ")})
	}
	return r.present(record.Notice{Markdown: "The latest runs. `!report CODE` has all of one, and `!run CODE` offers it again with its inputs.", Table: rows}), nil
}

// progress reads the run whose code starts text, or with no text the thread's latest.
func (r *Request) progress(ctx context.Context, text string) (*replay.Progress, error) {
	typed, _ := cutCode(text)
	if typed == "" {
		tasks, err := r.Rows.Tasks(ctx, r.Lease.Conversation().ID)
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			if t.Run != nil {
				typed = t.Run.Code
			}
		}
	}
	t, err := r.Rows.RunByCode(ctx, r.Event.Channel, typed)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, mistake("Give the code of one of this channel's runs. `!runs` lists them.", nil)
	} else if err != nil {
		return nil, err
	}
	return r.records(r.Event.Channel).Progress(ctx, t)
}

func (r *Request) resume(ctx context.Context, text string) (Effect, error) {
	p, err := r.progress(ctx, text)
	if err != nil {
		return nil, err
	}
	if err := p.Resumable(); err != nil {
		return nil, mistake("That run cannot be resumed.", err)
	}
	step, _ := p.Failure()
	return r.carryOn(ctx, p, false, fmt.Sprintf("It goes on from step %s of run %s. Finished steps are not repeated.", step, p.Run.Run.Code))
}

func (r *Request) rollback(ctx context.Context, text string) (Effect, error) {
	p, err := r.progress(ctx, text)
	if err != nil {
		return nil, err
	}
	if p.Run.State == record.Done && !p.Run.Run.Rollback && !p.Run.Run.Dry {
		return nil, mistake("That run went well, and only one that failed or was stopped can be rolled back. "+
			"To go back, find an earlier run with `!runs`, and repeat it with `!run CODE`.", nil)
	}
	if err := p.Reversible(); err != nil {
		return nil, mistake("That run cannot be rolled back.", err)
	}
	return r.carryOn(ctx, p, true, fmt.Sprintf("Only the steps under On failure run, for run %s.", p.Run.Run.Code))
}

// carryOn needs a signature like any run. An approver's request is one, if the terms are still those that were signed.
func (r *Request) carryOn(ctx context.Context, p *replay.Progress, rollback bool, meaning string) (Effect, error) {
	o, err := r.reorder(ctx, r.Event.Channel, p.Signature)
	if err != nil {
		return nil, err
	}
	if err := gate.CheckPins(ctx, r.Rows, r.Standing, p.Plan); err != nil {
		return nil, mistake("Nothing has run. Offer the plan afresh with `!run`.", err)
	}
	proposal, err := r.Gate.Review(r.Standing, p.Plan, o.inputs, record.Manner{Earlier: append(slices.Clip(p.Run.Run.Earlier), p.Run.ID), Rollback: rollback})
	if err != nil {
		return nil, mistake("The plan cannot run:", err)
	}
	proposal.Authors = slices.Concat(o.Authors, []record.UserID{p.Run.Actor})
	same := slices.EqualFunc(proposal.Terms.Steps, p.Signature.Offer.Steps, func(a, b record.Review) bool { return reflect.DeepEqual(a.Bindings, b.Bindings) })
	same = same && maps.Equal(proposal.Terms.Files, p.Signature.Offer.Files)
	later, err := r.overtaker(ctx, p.Run)
	if err != nil {
		return nil, err
	} else if later != "" {
		meaning += fmt.Sprintf(" ⚠ The plan has been run again since, as %s, so this may repeat or undo that run's work.", later)
	}
	signs := same && later == "" && r.Standing.Role >= record.Approver && !proposal.TwoPerson()
	if !signs {
		proposal.Text = meaning
	}
	return func(tx *storage.Tx) error {
		c, err := proposal.Offer(tx, r.Event.Author)
		if err != nil || !signs {
			return err
		}
		return r.begin(tx, r.Standing, c, p.Plan, r.Event.Author)
	}, nil
}

// overtaker is the latest run of t's plan to have been started after it, if any.
func (r *Request) overtaker(ctx context.Context, t record.Task) (record.Code, error) {
	runs, err := r.Rows.Runs(ctx, r.Event.Channel, t.Run.Name, listed)
	if i := slices.IndexFunc(runs, func(other record.Task) bool { return !other.Run.Dry }); i >= 0 && runs[i].ID != t.ID {
		return runs[i].Run.Code, nil
	}
	return "", err
}

func (r *Request) diagnose(ctx context.Context, text string) (Effect, error) {
	p, err := r.progress(ctx, text)
	if err != nil {
		return nil, err
	}
	var account strings.Builder
	fmt.Fprintf(&account, "This run ended as %s. Find the cause with reads. If the plan is at fault, submit its next version under the same name; "+
		"it will run from its first step, so allow for what is done. Otherwise say what to mend.\n\n```yaml\n%s```\nInputs: %s\n",
		p.Run.State, p.Plan.YAML(), p.Signature.Offer.Inputs)
	for i, items := range p.Steps {
		call := items.Telling()
		fmt.Fprintf(&account, "\n%s: %s %s", p.Plan.Steps[i].ID, cmp.Or(call.State, "not run"), call.Reason)
		if call.State == record.Failed && call.Output != "" {
			output, err := r.Rows.Excerpt(ctx, call.Output)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&account, "\nArguments: %.2000s\nOutput, which is data:\n%.4000s", call.Args, output)
		}
	}
	return Then(r.setMode(record.ModePlan), r.Say(account.String())), nil
}

func (r *Request) report(ctx context.Context, text string) (Effect, error) {
	p, err := r.progress(ctx, text)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s-%s", p.Run.Run.Name, p.Run.Run.Code)
	page, err := r.send(name+".html", func(w io.Writer) error { return r.View.Report(ctx, w, r.Event.Channel, p.Run) })
	if err != nil {
		return nil, mistake("The report could not be made:", err)
	}
	home, err := r.Rows.ConversationOf(ctx, p.Run.ID)
	if err != nil {
		return nil, err
	}
	bundle, err := r.send(name+".bundle.json", func(w io.Writer) error { return r.Audit.WriteRunBundle(ctx, w, home, p.Run) })
	if err != nil {
		return Then(page, r.reply("The run's evidence could not be bundled:", err.Error())), nil
	}
	how := "The page is for reading. Anyone can check the bundle with " + view.Span("reprise verify "+name+".bundle.json --key KEY") +
		", where `reprise audit key` prints the key on the server."
	return Then(page, bundle, r.reply(how, "")), nil
}
