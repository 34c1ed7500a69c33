package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Pin stores the plan, and puts it in the checkpoint at which a schedule is to be signed.
func (p *Proposal) Pin(tx *storage.Tx, c *record.Checkpoint, previous record.Digest) error {
	offer := p.Terms
	stored, err := p.store(tx, &offer, c.Requester)
	if offer.Previous = ""; previous != offer.Plan {
		offer.Previous = previous
	}
	c.Offer, c.TwoPerson = &offer, p.TwoPerson()
	c.Authors = p.rights.Aliases(append(slices.Clip(p.Authors), stored.Author, c.Requester)...)
	return err
}

// MissingSecret says in words which secret a plan names that its owner lacks outside any thread; "" if none.
func (g *Gate) MissingSecret(ctx context.Context, standing Standing, owner record.UserID, channel record.ChannelID, p *plan.Plan) (string, error) {
	user := vault.User{ID: owner, In: record.Conversation{Channel: channel}, Covers: standing.Covers}
	var known []string
	for _, step := range p.Steps {
		t := standing.Tools.Find(step.Tool)
		if t == nil || step.Kind != plan.Tool {
			continue
		}
		labels := slices.Clone(g.judge(standing, t, step.Args).access.Secrets)
		for name, value := range gjson.ParseBytes(step.Args).Map() {
			if tool.TakesSecrets(name) {
				labels = append(labels, tool.Labels(value.Raw)...)
			}
		}
		for _, label := range slices.DeleteFunc(labels, func(l string) bool { return slices.Contains(known, l) }) {
			if _, err := g.Vault.Find(ctx, user, label); errors.Is(err, vault.ErrUnknown) {
				return fmt.Sprintf("Step %s needs the secret %s, which its owner does not have in the vault. `!secrets set` saves one.", step.ID, label), nil
			} else if err != nil {
				return "", err
			}
			known = append(known, label)
		}
		// What a step asks for, makes or captures is there for those after it.
		known = append(known, gjson.GetBytes(step.Args, "label").Str)
		for label := range gjson.GetBytes(step.Args, tool.Capture).Map() {
			known = append(known, label)
		}
	}
	return "", nil
}
