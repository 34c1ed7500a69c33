package turn

import (
	"context"
	"fmt"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// Budget caps what is spent on models. A zero field caps nothing.
type Budget struct {
	Tokens int64
	Cost   float64
}

// Budgets are those of one turn with its subagents, and of a person and a channel for a day in UTC.
type Budgets struct{ Turn, Person, Channel Budget }

func (b Budget) reached(u record.Usage) bool {
	return b.Tokens > 0 && u.Input+u.Output >= b.Tokens || b.Cost > 0 && u.Cost >= b.Cost
}

// overBudget says which budget is used up, if one is. It is asked between rounds, when every call has its result.
func (d *driver) overBudget(ctx context.Context, t record.Task) (string, error) {
	c := d.Lease.Conversation()
	const renews = "It renews at midnight UTC; plans with no agent step still run."
	for _, check := range []struct {
		Budget
		whose, next string
		spent       func() (record.Usage, error)
	}{
		{d.Budgets.Turn, "This turn's", "Say how to go on.", func() (record.Usage, error) { return d.treeUsage(ctx, t) }},
		{d.Budgets.Person, "Your daily", renews, func() (record.Usage, error) { return d.Lease.Spent(ctx, time.Now(), "", t.Actor) }},
		{d.Budgets.Channel, "This channel's daily", renews, func() (record.Usage, error) { return d.Lease.Spent(ctx, time.Now(), c.Channel, "") }},
	} {
		if check.Budget == (Budget{}) {
			continue
		}
		if spent, err := check.spent(); err != nil || check.reached(spent) {
			at := fmt.Sprint(spent.Input+spent.Output, " tokens")
			if check.Cost > 0 {
				at += fmt.Sprintf(" and a cost of %.2f", spent.Cost)
			}
			return fmt.Sprintf("%s budget is used up, at %s. %s", check.whose, at, check.next), err
		}
	}
	return "", nil
}

func (d *driver) treeUsage(ctx context.Context, t record.Task) (record.Usage, error) {
	root, err := d.Lease.Task(ctx, t.Root)
	if err != nil {
		return record.Usage{}, err
	}
	subagents, err := d.Lease.Subagents(ctx, d.Lease.Conversation().ID, t.Root)
	for _, subagent := range subagents {
		root.Usage = root.Usage.Plus(subagent.Usage)
	}
	return root.Usage, err
}
