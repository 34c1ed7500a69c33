package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

// farewell is how long a drained generation stays, for requests that picked its inbox just before a reload.
const farewell = 5 * time.Second

// generation is a bot under one reading of the config. To the database it is a replica
// like any other, so a reload is a hand-over: the old one drains while the new one works.
type generation struct {
	*app
	inboxes  map[chat.Name]*inbox.Inbox
	stop     context.CancelFunc
	previous atomic.Pointer[generation] // while that drains
}

// begin makes a bot the one that new events go to. If it owns its store, that is closed when it ends.
func (s *server) begin(ctx context.Context, a *app, owns bool) error {
	a.warn()
	if err := a.recordConfig(ctx); err != nil {
		return err
	}
	g := &generation{app: a, inboxes: map[chat.Name]*inbox.Inbox{}}
	work := a.chores()
	for _, platform := range s.platforms {
		name := platform.Name()
		in := a.Attach(record.Home(name), platform)
		if g.inboxes[name] = in; name == chat.Matrix {
			a.Only(in.Home, s.seated.Load)
		}
		if work = append(work, a.Clock(string(name), in).Run); a.Config.AuditChannel.Platform() == name {
			work = append(work, func(ctx context.Context) error { return a.postHeads(ctx, in) })
		}
	}
	ctx, g.stop = context.WithCancel(ctx)
	g.previous.Store(s.current.Swap(g))
	s.group.Go(func() error {
		if owns {
			return a.run(ctx, work...)
		}
		return a.work(ctx, work...)
	})
	return nil
}

func (a *app) warn() {
	if len(a.Models) == 0 {
		a.Log.Warn(turn.NoModel)
	}
	if len(a.Config.Admins)+len(a.Config.Approvers) == 0 {
		a.Log.Warn("No admin is set, so nobody can approve. Set REPRISE_ADMINS to your user id; pressing Approve tells you it.")
	}
	for _, why := range a.tools.off {
		a.Log.Warn(why.Error())
	}
}

func (s *server) reload(ctx context.Context) {
	old := s.current.Load()
	if err := s.succeed(ctx, old.Config); err != nil {
		s.log.Error("The config was not reloaded, and the old one stays in force", "error", err)
		return
	}
	successor := s.current.Load()
	old.Yield(successor.Bot)
	s.log.Info("Reloaded the config")
	s.group.Go(func() error {
		_ = old.Drain(ctx) // it fails only when the process is ending
		time.AfterFunc(farewell, func() {
			old.stop()
			successor.previous.Store(old.previous.Load())
		})
		return nil
	})
}

func (s *server) succeed(ctx context.Context, old *config.Config) error {
	c, err := s.load()
	if err != nil {
		return err
	}
	if c.Blank && !old.Blank { // as a failed copy leaves it, which must not lift every rule
		return errors.New("the file is now missing or empty; put it back, or restart to run without it")
	}
	if c.Slack != old.Slack || c.Matrix != old.Matrix || c.DataDir != old.DataDir || c.DatabaseURL != old.DatabaseURL ||
		c.Listen != old.Listen || c.Monitor != old.Monitor {
		return errors.New("a change to slack, matrix, data_dir, database_url, listen or monitor takes a restart")
	}
	a, err := open(ctx, c, s.log)
	if err != nil {
		return err
	}
	if err := s.begin(ctx, a, true); err != nil {
		return errors.Join(err, a.Store.Close())
	}
	return nil
}

// relay is the [chat.Inbox] of whichever generation is current.
type relay struct {
	*server
	platform chat.Name
}

func (r relay) inbox() *inbox.Inbox { return r.current.Load().inboxes[r.platform] }

func (r relay) Commit(ctx context.Context, batch chat.Batch) error {
	return r.inbox().Commit(ctx, batch)
}

func (r relay) Cursor(ctx context.Context) (string, error) { return r.inbox().Cursor(ctx) }

func (r relay) Threads(ctx context.Context, since time.Time) ([]chat.Thread, error) {
	return r.inbox().Threads(ctx, since)
}

func (r relay) Form(ctx context.Context, press chat.Event) (*chat.Form, error) {
	return r.inbox().Form(ctx, press)
}

func (r relay) Status(ctx context.Context, user chat.UserID) (chat.Card, error) {
	return r.inbox().Status(ctx, user)
}

func (r relay) Welcomes(ctx context.Context, channel chat.ChannelID, user chat.UserID) (bool, error) {
	return r.inbox().Welcomes(ctx, channel, user)
}
