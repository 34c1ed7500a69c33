package storage

import (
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
	channel, digest := tx.conversation.Channel, record.DigestOf(normal)
	for { // until no other conversation has taken the version number first
		if err := tx.exec(`
			INSERT INTO plans (channel, digest, name, version, author, normal)
			VALUES ($1, $2, $3, (SELECT COALESCE(MAX(version), 0) + 1 FROM plans WHERE channel = $1 AND name = $3), $4, $5)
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
	p, err := one(ctx, r.q, func(p *record.Plan) []any { return []any{&p.Digest, &p.Name, &p.Version, &p.Author, &p.Normal} },
		`SELECT digest, name, version, author, normal FROM plans WHERE channel = $1 AND digest = $2`, channel, digest)
	if err == nil && record.DigestOf(p.Normal) != digest {
		return record.Plan{}, ErrAltered
	}
	return p, err
}
