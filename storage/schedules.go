package storage

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/reprise/reprise/storage/record"
)

const selectSchedules = `SELECT body, next FROM schedules WHERE `

func scheduleColumns(s *record.Schedule) []any { return []any{asJSON{s}, micros{&s.Next}} }

func nullTime(t time.Time) sql.Null[int64] {
	return sql.Null[int64]{V: t.UnixMicro(), Valid: !t.IsZero()}
}

// Schedule returns a schedule or trigger.
func (r Reader) Schedule(ctx context.Context, id record.ScheduleID) (record.Schedule, error) {
	return one(ctx, r.q, scheduleColumns, selectSchedules+`id = $1`, id)
}

// ScheduleByCode returns one of a channel's schedules.
func (r Reader) ScheduleByCode(ctx context.Context, channel record.ChannelID, code record.Code) (record.Schedule, error) {
	return one(ctx, r.q, scheduleColumns, selectSchedules+`channel = $1 AND code = $2`, channel, code)
}

// Schedules returns a channel's, oldest first.
func (r Reader) Schedules(ctx context.Context, channel record.ChannelID) ([]record.Schedule, error) {
	return all(ctx, r.q, scheduleColumns, selectSchedules+`channel = $1 ORDER BY id`, channel)
}

// CountSchedules counts a channel's.
func (r Reader) CountSchedules(ctx context.Context, channel record.ChannelID) (int, error) {
	return one(ctx, r.q, value[int], `SELECT COUNT(*) FROM schedules WHERE channel = $1`, channel)
}

// SchedulesOf returns those that a person owns, in every channel.
func (r Reader) SchedulesOf(ctx context.Context, owner record.UserID) ([]record.Schedule, error) {
	return all(ctx, r.q, scheduleColumns, selectSchedules+`owner = $1 ORDER BY id`, owner)
}

// Triggers returns those that have a [record.Terms.Source].
func (r Reader) Triggers(ctx context.Context, source string) ([]record.Schedule, error) {
	return all(ctx, r.q, scheduleColumns, selectSchedules+`source = $1 ORDER BY id`, source)
}

// DueSchedules returns the most overdue schedules of a [record.ChannelID.Place].
func (r Reader) DueSchedules(ctx context.Context, place string, now time.Time, limit int) ([]record.Schedule, error) {
	return all(ctx, r.q, scheduleColumns, selectSchedules+`place = $1 AND next <= $2 ORDER BY next LIMIT $3`, place, now.UnixMicro(), limit)
}

// HoldSchedule returns a schedule that nothing else changes until the transaction ends.
func (tx *Tx) HoldSchedule(id record.ScheduleID) (record.Schedule, error) {
	return one(tx.ctx, tx.t, scheduleColumns, selectSchedules+`id = $1`+tx.store.db.forUpdate(), id)
}

// SaveSchedule stores a new schedule, or one that the transaction holds.
func (tx *Tx) SaveSchedule(s record.Schedule) error {
	return tx.exec(`
		INSERT INTO schedules (id, channel, code, owner, place, source, next, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET owner = $4, source = $6, next = $7, body = $8`,
		s.ID, s.Channel, s.Code, s.Owner, s.Channel.Place(), s.Source(s.Channel), nullTime(s.Next), asJSON{s})
}

// DeleteSchedule removes a schedule. Its runs stay.
func (tx *Tx) DeleteSchedule(id record.ScheduleID) error {
	return tx.exec(`DELETE FROM schedules WHERE id = $1`, id)
}

// Advance moves a schedule on to its next firing. Of all who try from the same time, one succeeds.
type Advance struct {
	Schedule record.ScheduleID
	From, To time.Time
}

func (a Advance) apply(ctx context.Context, t *transaction) (won bool, err error) {
	return t.exec(ctx, `UPDATE schedules SET next = $3 WHERE id = $1 AND next = $2`, a.Schedule, nullTime(a.From), nullTime(a.To))
}

// Cue puts a schedule's item in a conversation's inbox.
func (tx *Tx) Cue(id record.ConversationID, cue record.Cue) error {
	item, err := json.Marshal(cue)
	if err != nil {
		return err
	}
	return tx.Tell(id, item)
}

// Cooled reports whether what a name stands for may happen now. If so, it may not again for a while.
func (tx *Tx) Cooled(name record.Digest, while time.Duration) (bool, error) {
	if err := tx.exec(`DELETE FROM cooldowns WHERE ends <= $1`, tx.now.UnixMicro()); err != nil {
		return false, err
	}
	return tx.t.exec(tx.ctx, `INSERT INTO cooldowns (name, ends) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, name, tx.now.Add(while).UnixMicro())
}

// Incident names an alert group, whose items share a conversation until it is over.
type Incident struct {
	Name record.Digest
	Over bool
}

// claim returns the incident's conversation, which is fresh if it had none.
func (i Incident) claim(ctx context.Context, t *transaction, fresh record.ConversationID) (record.ConversationID, error) {
	id, err := one(ctx, t, value[record.ConversationID], `
		INSERT INTO incidents (name, conversation) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING conversation`, i.Name, fresh)
	if err == nil && i.Over {
		return i.end(ctx, t)
	}
	return id, err
}

// end returns the conversation that the incident had, or [ErrNotFound].
func (i Incident) end(ctx context.Context, t *transaction) (record.ConversationID, error) {
	return one(ctx, t, value[record.ConversationID], `DELETE FROM incidents WHERE name = $1 RETURNING conversation`, i.Name)
}
