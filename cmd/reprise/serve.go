package main

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"slices"

	"github.com/reprise/reprise/bot/inbox"

	"github.com/reprise/reprise/adapters/matrix"
	"github.com/reprise/reprise/adapters/slack"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, g globals) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	a, err := open(ctx, c, log)
	if err != nil {
		return err
	}
	platforms, err := a.platforms()
	if err != nil {
		return errors.Join(invalid(err), a.Store.Close())
	}
	if len(a.Models) == 0 {
		log.Warn(turn.NoModel)
	}
	if len(c.Admins)+len(c.Approvers) == 0 {
		log.Warn("No admin is set, so nobody can approve. Set REPRISE_ADMINS to your user id; pressing Approve tells you it.")
	}
	for _, why := range a.tools.off {
		log.Warn(why.Error())
	}

	if err := a.recordConfig(ctx); err != nil {
		return errors.Join(err, a.Store.Close())
	}

	work := []func(context.Context) error{a.Store.RunTimers, a.Knowledge.Run}
	var inboxes []*inbox.Inbox
	for _, platform := range platforms {
		inbox := a.Attach(record.Home(platform.Name()), platform)
		inboxes = append(inboxes, inbox)
		work = append(work, func(ctx context.Context) error { return platform.Listen(ctx, inbox) }, a.Clock(string(platform.Name()), inbox).Run)
		if c.AuditChannel.Platform() == platform.Name() {
			work = append(work, func(ctx context.Context) error { return a.postHeads(ctx, inbox) })
		}
	}
	if c.Listen != "" {
		work = append(work, serveHTTP("listen", c.Listen, a.public(inboxes), log))
	}
	return a.run(ctx, work...)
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
