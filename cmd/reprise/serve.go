package main

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise/reprise/adapters/matrix"
	"github.com/reprise/reprise/adapters/slack"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/retention"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
)

// drainLimit is under the 30 s that Kubernetes gives a process to stop.
const drainLimit = 25 * time.Second

type serveCommand struct{}

// server is what lasts as long as the process: the connections to platforms, and the ports.
type server struct {
	globals
	log       *slog.Logger
	platforms []chat.Platform
	group     *errgroup.Group

	current atomic.Pointer[generation]
	seated  atomic.Bool // it holds the Matrix device
	closing atomic.Bool
}

func (serveCommand) Run(ctx context.Context, g globals) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	c, err := g.load()
	if err != nil {
		return err
	}
	s := &server{globals: g, log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	if strings.EqualFold(os.Getenv("REPRISE_LOG"), "json") {
		s.log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	first, err := open(ctx, c, s.log)
	if err != nil {
		return err
	}
	// The Matrix device keeps its keys and its seat through this store, whatever is reloaded.
	defer first.Store.Close()
	if s.platforms, err = first.platforms(); err != nil {
		return invalid(err)
	}
	if err := first.Store.CheckVolume(ctx); err != nil {
		return invalid(err)
	}

	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	s.group, life = errgroup.WithContext(life)
	if err := s.begin(life, first, false); err != nil {
		return err
	}
	s.connect(life, first)
	s.group.Go(func() error { return tendMemory(life) })
	for ctx.Err() == nil && life.Err() == nil {
		select {
		case <-hangups:
			s.reload(life)
		case <-ctx.Done():
			s.drain(life)
		case <-life.Done():
		}
	}
	end()
	if err := s.group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *server) connect(ctx context.Context, first *app) {
	for _, platform := range s.platforms {
		listen := func(ctx context.Context) error { return platform.Listen(ctx, relay{s, platform.Name()}) }
		s.group.Go(func() error {
			if platform.Name() != chat.Matrix {
				return listen(ctx)
			}
			return first.Store.Occupy(ctx, "matrix", func(ctx context.Context) error {
				s.seated.Store(true)
				defer s.seated.Store(false)
				return listen(ctx)
			})
		})
	}
	s.listen(ctx, first.Config)
}

// drain lets the calls under way finish. What comes meanwhile is stored, for another replica or the next start.
func (s *server) drain(ctx context.Context) {
	s.closing.Store(true)
	s.log.Info("Stopping, once the calls under way have finished")
	ctx, cancel := context.WithTimeout(ctx, drainLimit)
	defer cancel()
	for g := s.current.Load(); g != nil; g = g.previous.Load() {
		if g.Drain(ctx) != nil {
			s.log.Warn("Some work is cut off; the next start deals with it", "waited", drainLimit)
			return
		}
	}
}

// chores is what a server does besides answering.
func (a *app) chores() []func(context.Context) error {
	policy := retention.Policy{Retention: a.Config.Retention, Store: a.Store, Dir: roles.StateDir(a.Config), Log: a.Log}
	return []func(context.Context) error{a.Store.RunTimers, a.Knowledge.Run, policy.Run}
}

// platforms lists those that have credentials.
func (a *app) platforms() (platforms []chat.Platform, err error) {
	if s := a.Config.Slack; s.BotToken != "" || s.AppToken != "" {
		adapter, err := slack.New(slack.Config{BotToken: s.BotToken, AppToken: s.AppToken, APIURL: s.APIURL, Slash: slack.Slash(s.Commands)}, a.Log)
		if err != nil {
			return nil, err
		}
		platforms = append(platforms, adapter)
	}
	if m := a.Config.Matrix; m.Homeserver+m.User+m.Password+m.AccessToken != "" {
		adapter, err := a.matrix(m)
		if err != nil {
			return nil, err
		}
		platforms = append(platforms, adapter)
	}
	if len(platforms) == 0 {
		return nil, errors.New("no platform has credentials: set SLACK_BOT_TOKEN and SLACK_APP_TOKEN (see docs/slack.md), " +
			"or MATRIX_USER and MATRIX_PASSWORD (see docs/matrix.md), or try `reprise chat`")
	}
	return platforms, nil
}

// matrix lends the adapter a pool, which the process's end closes.
func (a *app) matrix(m config.Matrix) (_ *matrix.Adapter, err error) {
	c := matrix.Config{
		Homeserver: m.Homeserver, User: m.User, Password: m.Password, AccessToken: m.AccessToken, RecoveryKey: m.RecoveryKey,
		EventsPerSecond: m.EventsPerSecond, Named: slices.Collect(maps.Keys(a.Config.Channels)), Safe: a.Vault,
	}
	if c.DB, c.Dialect, err = a.Store.Lend(); err != nil {
		return nil, err
	}
	return matrix.New(c, a.Log)
}
