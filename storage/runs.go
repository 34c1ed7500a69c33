package storage

import (
	"context"
	"errors"

	"github.com/reprise/reprise/storage/record"
)

func (tx *Tx) addRun(t record.Task) error {
	return tx.exec(`INSERT INTO runs (task, channel, name, code, actor, whole) VALUES ($1, $2, $3, $4, $5, FALSE)`,
		t.ID, tx.conversation.Channel, t.Run.Name, t.Run.Code, t.Actor)
}

func (tx *Tx) endRun(t record.Task) error {
	if t.Run.Lock != "" {
		if err := tx.exec(`DELETE FROM locks WHERE name = $1 AND task = $2`, lockName(t), t.ID); err != nil {
			return err
		}
	}
	if t.State != record.Done || t.Run.Dry || t.Run.Rollback {
		return nil
	}
	return tx.exec(`UPDATE runs SET whole = TRUE WHERE task = $1`, t.ID)
}

// lockName is a digest, since an input may hold bytes that a TEXT column refuses.
func lockName(t record.Task) record.Digest { return record.DigestOf([]byte(t.Run.Lock)) }

// Lock takes a run's lock, unless another has it or the run has ended. The run's end releases it.
func (tx *Tx) Lock(t record.Task) error {
	return tx.exec(`
		INSERT INTO locks (name, task) SELECT $1, id FROM tasks WHERE id = $2 AND state = 'running' ON CONFLICT (name) DO NOTHING`, lockName(t), t.ID)
}

// LockHolder returns the run that has the lock which t needs, or "".
func (r Reader) LockHolder(ctx context.Context, t record.Task) (record.TaskID, error) {
	holder, err := one(ctx, r.q, value[record.TaskID], `SELECT task FROM locks WHERE name = $1`, lockName(t))
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return holder, err
}

const selectRuns = `SELECT t.body FROM runs r JOIN tasks t ON t.id = r.task WHERE r.channel = $1 `

// Runs returns a channel's latest runs, of one plan unless name is empty.
func (r Reader) Runs(ctx context.Context, channel record.ChannelID, name string, limit int) ([]record.Task, error) {
	if name == "" {
		return all(ctx, r.q, body[record.Task], selectRuns+`ORDER BY r.task DESC LIMIT $2`, channel, limit)
	}
	return all(ctx, r.q, body[record.Task], selectRuns+`AND r.name = $2 ORDER BY r.task DESC LIMIT $3`, channel, name, limit)
}

// RunsFor returns a person's latest runs, in every channel.
func (r Reader) RunsFor(ctx context.Context, user record.UserID, limit int) ([]record.Task, error) {
	return all(ctx, r.q, body[record.Task], `SELECT t.body FROM runs r JOIN tasks t ON t.id = r.task WHERE r.actor = $1 ORDER BY r.task DESC LIMIT $2`, user, limit)
}

// RunByCode returns one of a channel's runs.
func (r Reader) RunByCode(ctx context.Context, channel record.ChannelID, code record.Code) (record.Task, error) {
	return one(ctx, r.q, body[record.Task], selectRuns+`AND r.code = $2`, channel, code)
}

// LastSuccess returns the latest run of a plan that went through.
func (r Reader) LastSuccess(ctx context.Context, channel record.ChannelID, name string) (record.Task, error) {
	return one(ctx, r.q, body[record.Task], selectRuns+`AND r.name = $2 AND r.whole ORDER BY r.task DESC LIMIT 1`, channel, name)
}

// SetSequel notes which run has carried on from one that has ended.
func (tx *Tx) SetSequel(t record.Task, sequel record.Code) error {
	run := *t.Run
	run.Sequel, t.Run = sequel, &run
	tx.Show(t.ActivityCard())
	return tx.SaveRun(t)
}

// SaveRun saves a run that has ended.
func (tx *Tx) SaveRun(t record.Task) error {
	return tx.exec(updateTask, t.ID, t.State, t.State, asJSON{t})
}
