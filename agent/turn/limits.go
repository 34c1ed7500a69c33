package turn

import (
	"context"
	"fmt"

	"github.com/reprise/reprise/storage/record"
)

// maxDenials is how many rounds in a row may meet a denial before the turn ends.
const maxDenials = 3

// limitReached says which limit leaves the turn only its summary, if any does.
func (d *driver) limitReached(ctx context.Context, t record.Task) (string, error) {
	if t.Round > d.Rounds {
		return fmt.Sprintf("This turn has used its %d rounds of tools.", d.Rounds), nil
	}
	if t.Round == 1 && t.Parent == "" {
		return "", nil
	}
	made, err := d.Lease.CountCalls(ctx, d.Lease.Conversation().ID, t.Root)
	if err != nil || made < d.Calls {
		return "", err
	}
	return fmt.Sprintf("This turn has used its %d tool calls.", d.Calls), nil
}

// deniedRounds counts the latest rounds in a row that met a denial. A read in
// between clears the policy's denials but not people's: otherwise a model could
// keep the cards coming by looking at a file between tries.
func deniedRounds(calls []record.Call) int {
	var byPeople, byPolicy, lastRound int
	for _, call := range calls {
		denied := call.State == record.Denied || call.State == record.Expired
		switch {
		case call.State == record.Done && call.Effect != record.EffectRead:
			byPeople, byPolicy = 0, 0
		case call.State == record.Done:
			byPolicy = 0
		case !denied || call.Round == lastRound:
		case call.By != "" || call.State == record.Expired:
			byPeople, lastRound = byPeople+1, call.Round
		default:
			byPolicy, lastRound = byPolicy+1, call.Round
		}
	}
	return byPeople + byPolicy
}
