package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

type planCommand struct {
	Check  planCheck  `cmd:"" help:"Check plan files against the configured tools."`
	List   planList   `cmd:"" help:"List the saved plans."`
	Show   planShow   `cmd:"" help:"Print a saved plan, with its version and digest."`
	Export planExport `cmd:"" help:"Print a saved plan as a file."`
	Diff   planDiff   `cmd:"" help:"Compare two versions of a plan."`
	Import planImport `cmd:"" help:"Save a plan file."`
}

// inChannel is what the plan commands share.
type inChannel struct {
	Channel string `placeholder:"ID" help:"A Slack channel, a Matrix room, or \"shared\". Default: this folder's."`
}

// with calls use while the bot's tools and database are open.
func (c inChannel) with(ctx context.Context, g globals, use func(context.Context, shelf) error) error {
	named, err := record.SharedChannel, error(nil)
	if !strings.EqualFold(c.Channel, "shared") {
		if named, err = config.ParseChannel(c.Channel); err != nil {
			return invalid(fmt.Errorf("--channel %w", err))
		}
	}
	l, err := openLocal(ctx, g)
	if err != nil {
		return err
	}
	return l.run(ctx, func(ctx context.Context) error {
		err := use(ctx, shelf{l, library.Library{Rows: l.Store.Reader, Config: l.Config}, cmp.Or(named, l.channel)})
		if errors.Is(err, storage.ErrNotFound) {
			return invalid(errors.New("there is no such plan or version there; `reprise plan list` shows each plan with its --channel"))
		}
		return err
	})
}

// shelf is one channel's plans.
type shelf struct {
	*local
	plans library.Library
	owner record.ChannelID
}

// parsePlan checks a file against the tools that a channel could be offered.
func (a *app) parsePlan(ctx context.Context, path string, in record.ChannelID) (*plan.Plan, error) {
	source, err := document.ReadFile(path)
	if err != nil {
		return nil, invalid(fmt.Errorf("%w; give the path of a plan file", err))
	}
	a.tools.ready(ctx)
	tools, problems := a.Tools(ctx, roles.Reach{Workspace: true, Knowledge: in, Covers: func([]record.ChannelID) bool { return true }})
	p, err := plan.Parse([]byte(a.Scrubber.Text(string(source))), a.Rules.Plannable(tools, nil))
	if err != nil {
		return nil, invalid(fmt.Errorf("%s: %w", path, errors.Join(append([]error{err}, problems...)...)))
	}
	return p, nil
}

type planCheck struct {
	Files []string `arg:"" name:"file"`
}

func (c planCheck) Run(ctx context.Context, g globals) error {
	settings, err := g.load()
	if err != nil {
		return err
	}
	workspace, err := filepath.Abs(cmp.Or(settings.Workspace, "."))
	if err != nil {
		return fmt.Errorf("find the current folder: %w", err)
	}
	t, err := openTrial(ctx, settings)
	if err != nil {
		return err
	}
	defer t.close()
	stop := t.startServers(ctx)
	defer stop()
	var problems []error
	for _, path := range c.Files {
		if p, err := t.parsePlan(ctx, path, record.Console.Channel(workspace)); err != nil {
			problems = append(problems, err)
		} else {
			fmt.Printf("%s: %s is valid, %s\n", path, p.Name, p.Digest())
		}
	}
	return invalid(errors.Join(problems...))
}

type planList struct{ inChannel }

func (c planList) Run(ctx context.Context, g globals) error {
	return c.with(ctx, g, func(ctx context.Context, s shelf) error {
		if c.Channel == "" {
			s.owner = ""
		}
		rows, err := s.plans.List(ctx, s.owner)
		return errors.Join(err, printTable(rows))
	})
}

type planExport struct {
	inChannel
	Plan string `arg:"" help:"NAME, or NAME@v2."`
}

func (c planExport) Run(ctx context.Context, g globals) error {
	return c.with(ctx, g, func(ctx context.Context, s shelf) error {
		found, err := s.plans.Find(ctx, s.owner, c.Plan)
		if err == nil {
			_, err = os.Stdout.Write(found.Source)
		}
		return err
	})
}

type planShow planExport

func (c planShow) Run(ctx context.Context, g globals) error {
	return c.with(ctx, g, func(ctx context.Context, s shelf) error {
		found, err := s.plans.Find(ctx, s.owner, c.Plan)
		if found.Stored != nil {
			fmt.Printf("# %s by %s, %s\n", found.Title(), found.Stored.Author, found.Stored.Digest)
		}
		fmt.Print(chat.VisibleCode(string(found.Source)))
		return err
	})
}

type planDiff struct {
	inChannel
	Plan     string   `arg:""`
	Versions []string `arg:"" optional:"" help:"Such as v1 v2. Default: the latest two."`
}

func (c planDiff) Run(ctx context.Context, g globals) error {
	return c.with(ctx, g, func(ctx context.Context, s shelf) error {
		title, diff, err := s.plans.Diff(ctx, s.owner, c.Plan, c.Versions)
		if err == nil {
			fmt.Printf("%s\n%s\n", title, chat.VisibleCode(diff))
		}
		return err
	})
}

type planImport struct {
	inChannel
	File string `arg:""`
}

func (c planImport) Run(ctx context.Context, g globals) error {
	return c.with(ctx, g, func(ctx context.Context, s shelf) error {
		p, err := s.parsePlan(ctx, c.File, s.owner)
		if err != nil {
			return err
		}
		var saved record.Plan
		if err := s.Store.Administer(ctx, s.owner, func(tx *storage.Tx) (err error) {
			saved, err = tx.SavePlan(s.owner, record.Plan{Name: p.Name, Normal: p.Normal(), Author: s.user}, s.user)
			return err
		}); err != nil {
			return err
		}
		fmt.Printf("Saved %s v%d for %s.\n", saved.Name, saved.Version, s.owner)
		return nil
	})
}
