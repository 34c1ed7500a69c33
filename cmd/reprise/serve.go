package main

import (
	"context"
	"errors"
	"log/slog"
	"os"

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
	platforms, err := platforms(c, log)
	if err != nil {
		return invalid(err)
	}
	a, err := open(ctx, c, log)
	if err != nil {
		return err
	}
	if a.Model == nil {
		log.Warn(turn.NoModel)
	}
	if len(c.Admins)+len(c.Approvers) == 0 {
		log.Warn("No admin is set, so nobody can approve. Set REPRISE_ADMINS to your user id; pressing Approve tells you it.")
	}
	if a.tools.shellOff != nil {
		log.Warn(a.tools.shellOff.Error())
	}

	work := []func(context.Context) error{a.Store.RunTimers}
	for _, platform := range platforms {
		inbox := a.Attach(record.Home(platform.Name()), platform)
		work = append(work, func(ctx context.Context) error { return platform.Listen(ctx, inbox) })
	}
	return a.run(ctx, work...)
}

func platforms(c *config.Config, log *slog.Logger) ([]chat.Platform, error) {
	s := c.Slack
	if s.BotToken == "" && s.AppToken == "" {
		return nil, errors.New("no platform has credentials: set SLACK_BOT_TOKEN and SLACK_APP_TOKEN (see docs/slack.md), or try `reprise chat`")
	}
	adapter, err := slack.New(slack.Config{BotToken: s.BotToken, AppToken: s.AppToken, APIURL: s.APIURL, Slash: slack.Slash(s.Commands)}, log)
	return []chat.Platform{adapter}, err
}
