// Package retention removes transcripts and outputs once they are older than the config allows.
// It never touches the audit log, plans, schedules or what an open task needs.
package retention

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/pace"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

const every = time.Hour

// Policy applies the config's terms to a store and its state folder. Replicas may do so side by side.
type Policy struct {
	config.Retention
	Store *storage.Store
	Dir   string
	Log   *slog.Logger
}

// Removed counts what one pass has removed.
type Removed struct{ Messages, Outputs, Files int }

// Run applies the policy now and then hourly, until ctx ends.
func (p Policy) Run(ctx context.Context) error {
	for now := range pace.Every(ctx, every) {
		removed, err := p.Apply(ctx, now)
		if removed != (Removed{}) {
			p.Log.Info("Applied the retention policy", "messages", removed.Messages, "outputs", removed.Outputs, "files", removed.Files)
		}
		if err != nil && ctx.Err() == nil {
			p.Log.Error("Could not apply the retention policy; trying again in an hour", "error", err)
		}
	}
	return nil
}

// Apply makes one pass.
func (p Policy) Apply(ctx context.Context, now time.Time) (removed Removed, err error) {
	if p.Retention == (config.Retention{}) {
		return removed, nil
	}
	cutoff := func(term time.Duration) time.Time {
		if term == 0 {
			return time.Time{}
		}
		return now.Add(-term)
	}
	transcripts, outputs := cutoff(p.Transcripts), cutoff(p.Outputs)
	busy := map[record.ConversationID]bool{}
	if err := p.Store.EachOpenTask(ctx, func(c record.Conversation, t record.Task) error {
		busy[c.ID] = true
		return p.keep(ctx, c, t, now)
	}); err != nil {
		return removed, err
	}
	if p.Transcripts > 0 {
		removed.Messages, err = p.Store.RemoveMessages(ctx, transcripts)
	}
	if p.Outputs > 0 && err == nil {
		removed.Outputs, err = p.Store.RemoveOutputs(ctx, outputs)
	}
	if err != nil {
		return removed, err
	}
	return removed, errors.Join(
		removed.files(ctx, p.artifacts().Dir, func(string, string) time.Time { return outputs }),
		removed.files(ctx, filepath.Join(p.Dir, "threads"), func(conversation, name string) time.Time {
			switch {
			case busy[record.ConversationID(conversation)]:
				return time.Time{}
			case strings.HasPrefix(name, "output-"): // the whole of a long one
				return outputs
			}
			return transcripts
		}))
}

func (p Policy) artifacts() artifact.Stores {
	return artifact.Stores{Dir: filepath.Join(p.Dir, "artifacts")}
}

// keep renews the outputs and artifacts of an open task, and of the runs that it carries on from.
func (p Policy) keep(ctx context.Context, c record.Conversation, t record.Task, now time.Time) error {
	if p.Outputs == 0 {
		return nil
	}
	tasks := []record.TaskID{t.ID}
	if t.Run != nil {
		tasks = append(tasks, t.Run.Earlier...)
	}
	for _, id := range tasks {
		calls, err := p.Store.Calls(ctx, id, 0)
		if err != nil {
			return err
		}
		for _, call := range calls {
			p.artifacts().Of(c.Channel).Renew(call.Artifact+" "+string(call.Args), now)
			if call.Output == "" || id == t.ID && t.Started.After(now.Add(-p.Outputs)) {
				continue
			}
			if err := p.Store.Administer(ctx, "", func(tx *storage.Tx) error { return tx.KeepOutput(call.Output, now) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// files removes those under dir that were last written before their cutoff, which follows from their top folder and name.
func (r *Removed) files(ctx context.Context, dir string, cutoff func(folder, name string) time.Time) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			folder, _, _ := strings.Cut(path, "/")
			var info fs.FileInfo
			if info, err = d.Info(); err == nil && info.ModTime().Before(cutoff(folder, d.Name())) {
				if err = os.Remove(filepath.Join(dir, path)); err == nil {
					r.Files++
				}
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // there are none yet, or another replica was first
			err = nil
		}
		return errors.Join(err, ctx.Err())
	})
}
