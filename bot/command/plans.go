package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (r *Request) run(ctx context.Context, text string) (Effect, error) {
	words, err := fields(text)
	if err == nil && len(r.Files) > 0 {
		return r.runAttached(words), nil
	}
	if err != nil || len(words) == 0 {
		return r.reply("Attach a plan file or name one in the workspace, with any inputs: `!run plans/restart.yaml service=\"nightly export\"`. Close every quote.", ""), nil
	}
	inputs, err := Inputs(words[1:])
	if err != nil {
		return r.reply("Nothing has run:", err.Error()), nil
	}
	offers, err := r.Lease.Offers(ctx, r.Lease.Conversation().ID)
	if err != nil {
		return nil, err
	}
	source, unread := r.readPlan(words[0])
	if unread == nil {
		return r.Run(source, inputs), nil
	}
	if i := slices.IndexFunc(offers, func(c record.Checkpoint) bool { return strings.EqualFold(c.Offer.Name, words[0]) }); i >= 0 {
		return r.offerAgain(ctx, offers[i], inputs, true)
	}
	return r.reply(code(words[0])+" is neither a plan of this thread (`!plans` lists them) nor a file that I can read:", unread.Error()), nil
}

// runAttached runs the plan that came with the message, which may name it too.
func (r *Request) runAttached(words []string) Effect {
	file := r.Files[0]
	inputs, err := Inputs(slices.DeleteFunc(words, func(word string) bool { return word == file.Name }))
	switch err = cmp.Or(err, file.Err); {
	case len(r.Files) > 1:
		return r.reply("Attach one plan at a time. Nothing has run.", "")
	case err != nil:
		return r.reply("Nothing has run:", err.Error())
	}
	return r.Run(file.Data, inputs)
}

// readPlan reads a workspace file that read_file would give the author, since a parser's errors quote it.
func (r *Request) readPlan(name string) ([]byte, error) {
	args, _ := json.Marshal(map[string]string{"path": name}) // strings always encode
	if !r.Gate.Allows(r.Standing, "read_file", args) {
		return nil, errors.New("read_file is not open to you here for this path")
	}
	workspace, err := confine.Locate(r.Standing.Workspace)
	if err != nil {
		return nil, err
	}
	path, _, err := workspace.Resolve(name)
	if err != nil {
		return nil, err
	}
	file, _, err := workspace.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("the workspace has no such file")
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, plan.MaxBytes+1))
}

// Run offers the plan in source for signing. One that only reads needs no signature, and starts at once.
func (r *Request) Run(source []byte, inputs map[string]string) Effect {
	return r.offer(source, inputs, true)
}

func (r *Request) offer(source []byte, inputs map[string]string, mayStart bool) Effect {
	p, err := plan.Parse(source, r.Gate.Rules.Plannable(r.Standing.Tools))
	if err != nil {
		return Then(r.reply("The plan is not valid, so nothing has run:", err.Error()), func(tx *storage.Tx) error {
			r.warn(tx) // a tool may be missing because its server is down
			return nil
		})
	}
	proposal, err := r.Gate.Review(r.Standing, p, inputs)
	if err != nil {
		return r.reply("The plan cannot run:", err.Error())
	}
	return func(tx *storage.Tx) error {
		r.open(tx)
		c, err := proposal.Offer(tx, r.Event.Author)
		if err != nil || !mayStart || c.Offer.Changes() > 0 || c.TwoPerson {
			return err
		}
		run, err := r.Gate.RunOf(r.Standing, c, p)
		if err != nil {
			return err
		}
		return begin(tx, c, run, "")
	}
}

func begin(tx *storage.Tx, c record.Checkpoint, run record.Task, signer record.UserID) error {
	if err := task.Settle(tx, c, task.Decision{State: record.Done, By: signer}); err != nil {
		return err
	}
	return tx.AddTask(&run)
}

// offerAgain offers an earlier plan with its earlier inputs, bar those given. It is
// parsed afresh, so that the new card pins the tools and scripts as they are now.
func (r *Request) offerAgain(ctx context.Context, c record.Checkpoint, given map[string]string, mayStart bool) (Effect, error) {
	p, altered, err := r.offered(ctx, c)
	if p == nil {
		return altered, err
	}
	var inputs tool.Variables
	if err := json.Unmarshal(c.Offer.Inputs, &inputs); err != nil {
		return nil, err
	}
	maps.Copy(inputs, given)
	return r.offer([]byte(p.YAML()), inputs, mayStart), nil
}

// offered loads the plan of c. If that has been tampered with, it returns the refusal.
func (r *Request) offered(ctx context.Context, c record.Checkpoint) (*plan.Plan, Effect, error) {
	p, err := replay.Offered(ctx, r.Lease.Reader, r.Event.Channel, c)
	if errors.Is(err, storage.ErrAltered) {
		return nil, r.refuse(c.ID, "The stored plan no longer matches its digest, so nothing has run. Tell an admin."), nil
	}
	return p, nil, err
}

// sign starts the run of an offered plan, with the rights of whoever asked for it.
func (r *Request) sign(ctx context.Context, c record.Checkpoint) (Effect, error) {
	p, altered, err := r.offered(ctx, c)
	if p == nil {
		return altered, err
	}
	standing, err := r.Roles.Standing(ctx, r.Lease.Conversation(), c.Requester)
	if err != nil {
		return nil, err
	}
	run, err := r.Gate.RunOf(standing, c, p)
	if err != nil {
		return Then(r.settle(c, record.Cancelled, err.Error()), r.reply("Nothing has run. `!execute` offers the plan afresh.", err.Error())), nil
	}
	return func(tx *storage.Tx) error { return begin(tx, c, run, r.Event.Author) }, nil
}

func (r *Request) plans(ctx context.Context, text string) (Effect, error) {
	offers, err := r.Lease.Offers(ctx, r.Lease.Conversation().ID)
	if err != nil {
		return nil, err
	}
	typed, _ := cutCode(text)
	var list strings.Builder
	for _, c := range offers {
		if c.Code == typed || strings.EqualFold(c.Offer.Name, string(typed)) {
			return func(tx *storage.Tx) error {
				r.show(tx, record.Card{Kind: record.CardPlan, Checkpoint: c.ID})
				return nil
			}, nil
		}
		if line := fmt.Sprintf("\n- %s v%d: ", code(c.Offer.Name), c.Offer.Version); !strings.Contains(list.String(), line) {
			list.WriteString(line + code("!plans "+c.Code))
		}
	}
	switch {
	case len(offers) == 0:
		return r.reply("This thread has no plans yet. `!plan` and a request writes one.", ""), nil
	case typed != "":
		return r.reply("This thread has no plan "+code(text)+". It has:\n"+list.String(), ""), nil
	}
	return r.reply("The plans of this thread:\n"+list.String(), ""), nil
}
