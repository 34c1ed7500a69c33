package storage

import (
	"context"
	"time"

	"github.com/reprise/reprise/storage/record"
)

// Spend adds to what a person has used today in the transaction's channel.
func (tx *Tx) Spend(person record.UserID, u record.Usage) error {
	return tx.exec(`
		INSERT INTO usage (day, channel, person, input, output, cost) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (day, channel, person) DO UPDATE SET input = usage.input + $4, output = usage.output + $5, cost = usage.cost + $6`,
		tx.now.Format(time.DateOnly), tx.conversation.Channel, person, u.Input, u.Output, u.Cost)
}

// Spent sums the use since the start of a day in UTC. An empty channel or person stands for all.
func (r Reader) Spent(ctx context.Context, since time.Time, channel record.ChannelID, person record.UserID) (record.Usage, error) {
	return one(ctx, r.q, func(u *record.Usage) []any { return []any{&u.Input, &u.Output, &u.Cost} }, `
		SELECT CAST(COALESCE(SUM(input), 0) AS BIGINT), CAST(COALESCE(SUM(output), 0) AS BIGINT), COALESCE(SUM(cost), 0.0) FROM usage
		WHERE day >= $1 AND (channel = $2 OR $2 = '') AND (person = $3 OR $3 = '')`, since.UTC().Format(time.DateOnly), channel, person)
}
