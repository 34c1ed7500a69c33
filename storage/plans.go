package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/reprise/reprise/storage/record"
)

// ErrAltered reports that a stored plan no longer matches its digest.
var ErrAltered = errors.New("the stored plan does not match its digest")

// AddPlan stores a plan as the next version of its name in the channel. One that
// the channel has already keeps its version and author.
func (tx *Tx) AddPlan(name string, normal []byte, author record.UserID) (record.Plan, error) {
	return tx.addPlan(tx.conversation.Channel, name, normal, author)
}

func (tx *Tx) addPlan(channel record.ChannelID, name string, normal []byte, author record.UserID) (record.Plan, error) {
	digest := record.DigestOf(normal)
	for { // until no other conversation has taken the version number first
		if err := tx.exec(`
			INSERT INTO plans (channel, digest, name, version, author, normal)
			VALUES ($1, $2, $3, (SELECT COALESCE(MAX(version), 0) + 1 FROM plans WHERE channel = $1 AND LOWER(name) = LOWER($3)), $4, $5)
			ON CONFLICT DO NOTHING`, channel, digest, name, author, normal); err != nil {
			return record.Plan{}, fmt.Errorf("add plan %s: %w", name, err)
		}
		if p, err := tx.Plan(tx.ctx, channel, digest); !errors.Is(err, ErrNotFound) {
			return p, err
		}
	}
}

// Plan returns one of a channel's plans, having checked it against its digest.
func (r Reader) Plan(ctx context.Context, channel record.ChannelID, digest record.Digest) (record.Plan, error) {
	return r.plan(ctx, `digest = $2`, channel, digest)
}

// PlanVersion returns a version of one of a channel's plans; the latest for version 0.
func (r Reader) PlanVersion(ctx context.Context, channel record.ChannelID, name string, version int) (record.Plan, error) {
	return r.plan(ctx, `LOWER(name) = LOWER($2) AND (version = $3 OR $3 = 0) ORDER BY version DESC LIMIT 1`, channel, name, version)
}

// SavedPlan returns the version of a plan that a channel keeps.
func (r Reader) SavedPlan(ctx context.Context, channel record.ChannelID, name string) (record.Plan, error) {
	return r.plan(ctx, `digest = (SELECT digest FROM saved WHERE channel = $1 AND name = LOWER($2))`, channel, name)
}

// SavedPlans lists those of a channel and the shared ones, or with no channel all, by name.
func (r Reader) SavedPlans(ctx context.Context, channel record.ChannelID) ([]record.Saved, error) {
	return all(ctx, r.q, func(s *record.Saved) []any { return []any{&s.Channel, &s.Name, &s.Version, &s.Digest} }, `
		SELECT s.channel, p.name, p.version, p.digest FROM saved s JOIN plans p ON p.channel = s.channel AND p.digest = s.digest
		WHERE $1 = '' OR s.channel = $1 OR s.channel = $2 ORDER BY s.name, s.channel`, channel, record.SharedChannel)
}

// SavePlan makes a plan the version of its name that a channel keeps.
func (tx *Tx) SavePlan(channel record.ChannelID, p record.Plan, by record.UserID) (record.Plan, error) {
	p, err := tx.addPlan(channel, p.Name, p.Normal, p.Author)
	if err != nil {
		return p, err
	}
	if err := tx.exec(`INSERT INTO saved (channel, name, digest) VALUES ($1, LOWER($2), $3) ON CONFLICT (channel, name) DO UPDATE SET digest = $3`,
		channel, p.Name, p.Digest); err != nil {
		return p, err
	}
	return p, tx.Audit(record.Entry{Kind: record.EntryPlan, By: by, Plan: p.Digest, Reason: fmt.Sprintf("Saved %s v%d for %s.", p.Name, p.Version, channel)})
}

// RemovePlan has a channel keep a plan no longer. Its versions stay, as the record of its runs.
func (tx *Tx) RemovePlan(channel record.ChannelID, name string, by record.UserID) error {
	removed, err := tx.t.exec(tx.ctx, `DELETE FROM saved WHERE channel = $1 AND name = LOWER($2)`, channel, name)
	if err != nil || !removed {
		return cmp.Or(err, ErrNotFound)
	}
	return tx.Audit(record.Entry{Kind: record.EntryPlan, By: by, Reason: fmt.Sprintf("Removed %s from %s.", name, channel)})
}

func (r Reader) plan(ctx context.Context, where string, args ...any) (record.Plan, error) {
	p, err := one(ctx, r.q, func(p *record.Plan) []any { return []any{&p.Digest, &p.Name, &p.Version, &p.Author, &p.Normal} },
		`SELECT digest, name, version, author, normal FROM plans WHERE channel = $1 AND `+where, args...)
	if err == nil && record.DigestOf(p.Normal) != p.Digest {
		return record.Plan{}, ErrAltered
	}
	return p, err
}
