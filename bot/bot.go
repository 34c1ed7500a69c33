// Package bot joins platforms to the agent.
//
// An event is stored, then routed by its conversation's session, which also runs
// that conversation's tasks and delivers its cards. A session lasts only while
// there is work: a conversation that waits for a person is just rows.
package bot

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/reprise/reprise/bot/schedule"

	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/agent/skills"

	"golang.org/x/sync/errgroup"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/command"
	"github.com/reprise/reprise/bot/deliver"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Parts is what a bot is made of.
type Parts struct {
	Config    *config.Config
	Store     *storage.Store
	Models    turn.Models
	Skills    *skills.Library
	Knowledge *knowledge.Index
	Tools     roles.Toolbox
	Rules     policy.Rules
	Scrubber  vault.Scrubber
	Audit     *audit.Log
	Logins    command.Logins                           // nil without MCP
	Await     func(context.Context, []record.ToolName) // see [gate.Gate]
	Vault     *vault.Vault
	Log       *slog.Logger
}

// Bot serves the conversations of the homes attached to it.
type Bot struct {
	Parts
	commands *command.Commands
	engine   *task.Engine
	homes    map[record.Home]home

	successor atomic.Pointer[Bot]
	draining  chan struct{}
	drain     func()
	load      load
	sessions  sessions
	sweeping  sync.Mutex // so that a sweep ends only when all that was taken over has a session
}

type home struct {
	platform chat.Platform
	courier  *deliver.Courier
	held     func() bool // false while another process has the platform to itself
}

// New returns a bot with no homes.
func New(parts Parts) *Bot {
	b := &Bot{Parts: parts, homes: map[record.Home]home{}, draining: make(chan struct{})}
	b.drain = sync.OnceFunc(func() { close(b.draining) })
	b.load.limit = cmp.Or(parts.Config.Backlog, defaultBacklog)
	directory := &roles.Directory{Config: parts.Config, Person: b.person, InGroup: b.inGroup, InChannel: b.inChannel, Tools: parts.Tools}
	artifacts := artifact.Stores{Dir: filepath.Join(roles.StateDir(parts.Config), "artifacts"), Scrub: parts.Scrubber.Text}
	g := &gate.Gate{
		Rights: directory, Rules: parts.Rules, Scrubber: parts.Scrubber, Artifacts: artifacts, Await: parts.Await,
		Vault: parts.Vault, Private: filepath.Join(roles.StateDir(parts.Config), "private"), Threads: filepath.Join(roles.StateDir(parts.Config), "threads"),
		Runs:    filepath.Join(roles.StateDir(parts.Config), "runs"),
		NoModel: len(parts.Models) == 0, Patience: parts.Config.ApprovalTimeout,
	}
	turns := &turn.Turns{
		Models: parts.Models, Gate: g, Skills: parts.Skills, Rounds: parts.Config.ToolRounds, Calls: parts.Config.ToolCalls, Budgets: parts.Config.Budgets,
	}
	g.Brief = turns.Brief
	b.commands = &command.Commands{
		Gate: g, Roles: directory, Rows: parts.Store.Reader, Audit: parts.Audit, Logins: parts.Logins, Turns: turns, Knowledge: parts.Knowledge,
		Library: library.Library{Rows: parts.Store.Reader, Config: parts.Config},
		View:    view.View{Rows: parts.Store.Reader, Artifacts: artifacts, Approvers: directory.Approvers},
	}
	b.commands.Swamped = b.load.swamped
	b.commands.Schedules = &schedule.Runner{Gate: g, Roles: directory, Rows: parts.Store.Reader, View: b.commands.View, Investigate: b.commands.Investigate}
	b.engine = &task.Engine{Gate: g, Draining: b.draining, Drivers: map[record.TaskKind]func(task.Scene) task.Driver{
		record.Turn: turns.Driver,
		record.Run:  replay.Drivers(artifacts),
	}}
	return b
}

// Attach has the bot serve a home through a platform, and returns the inbox for
// that to feed. Attach every home before [Bot.Run], and feed them only within it.
func (b *Bot) Attach(name record.Home, platform chat.Platform) *inbox.Inbox {
	b.homes[name] = home{platform, deliver.NewCourier(platform, b.commands.View, b.Log), func() bool { return true }}
	return &inbox.Inbox{
		Store: b.Store, Home: name, Commands: b.commands,
		Received: func(r storage.Receipt) { b.sessions.wake(r.Conversation, !r.Rested) },
	}
}

// Only has the bot work on an attached home just while held reports true.
func (b *Bot) Only(name record.Home, held func() bool) {
	h := b.homes[name]
	h.held = held
	b.homes[name] = h
}

// Drain has the bot take on no more work. It returns once the calls under way have
// finished, their cards are delivered, and the rest has been handed over.
func (b *Bot) Drain(ctx context.Context) error {
	b.drain()
	return b.sessions.quiet(ctx)
}

// Yield has another bot judge what is said from now on, in the conversations that this one still holds.
// After a reload they need an ear for Stop, and a role that was revoked must not count.
func (b *Bot) Yield(successor *Bot) { b.successor.Store(successor) }

func (b *Bot) latest() *Bot {
	if next := b.successor.Load(); next != nil {
		return next.latest()
	}
	return b
}

func (b *Bot) isDraining() bool {
	select {
	case <-b.draining:
		return true
	default:
		return false
	}
}

// Clock returns what fires the schedules of a [record.ChannelID.Place] into a home.
func (b *Bot) Clock(place string, in *inbox.Inbox) schedule.Clock {
	return schedule.Clock{Store: b.Store, Place: place, Home: in.Home, Received: in.Received, Log: b.Log}
}

// Run works until ctx ends or one of the given functions returns. It returns
// after all of them and all its own goroutines have.
func (b *Bot) Run(ctx context.Context, beside ...func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b.sessions.open(func(id record.ConversationID, m mailbox, inherited bool) bool { return b.serve(ctx, id, m, inherited) })
	defer b.sessions.close()

	var group errgroup.Group
	for _, run := range append(beside, b.keepSweeping) {
		group.Go(func() error {
			defer stop()
			if err := run(ctx); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
