package replay_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/replay"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/files"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func TestMain(m *testing.M) {
	confine.Init()
	m.Run()
}

const (
	alice   record.UserID    = "slack:alice"
	channel record.ChannelID = "slack:C1"
)

// rig is the engine, the gate and a database, for one conversation of an admin.
type rig struct {
	testing.TB
	gate.Rights // for the methods that are never called
	standing    gate.Standing
	state       string
	engine      *task.Engine
	store       *storage.Store
	lease       *storage.Lease
	runner      *task.Runner
}

func newRig(t testing.TB, tools ...*tool.Tool) *rig {
	r := &rig{TB: t, state: t.TempDir()}
	r.standing = gate.Standing{
		Role: record.Admin, Ceiling: record.LevelBypass, Tools: tool.NewCatalog(append(files.Tools(), tools...)...),
		Workspace: tool.Workspace{Dir: t.TempDir(), Hidden: []string{r.state}},
	}
	artifacts := artifact.Stores{Dir: t.TempDir()}
	r.engine = &task.Engine{
		Gate:    &gate.Gate{Rights: r, Scrubber: vault.NewScrubber(), Artifacts: artifacts, Runs: filepath.Join(r.state, "runs"), Patience: time.Hour},
		Drivers: map[record.TaskKind]func(task.Scene) task.Driver{record.Run: replay.Drivers(artifacts)},
	}
	r.open()
	t.Cleanup(func() { check(r.store.Close()) })
	return r
}

// open is what a process does on starting, once the conversation has been woken.
func (r *rig) open() {
	ctx := r.Context()
	r.store = must(storage.Open(ctx, storage.Config{Dir: r.state, Log: slog.New(slog.DiscardHandler)}))
	g := r.engine.Gate
	g.Vault = must(vault.Open(ctx, must(vault.OpenSafe(ctx, r.store, strings.Repeat("k", 32), "")), g.Scrubber, nil))
	must(r.store.Receive(ctx, "slack", "", []storage.Arrival{{To: record.Conversation{Channel: channel, Thread: "1", Home: "slack"}, Key: rand.Text(), Body: []byte("{}")}}))
	held := must(r.store.Sweep(ctx, time.Now(), func(record.Conversation) bool { return true }))
	r.lease = must(r.store.Lease(ctx, held[0].ID, func(c storage.Changes) { r.runner.Apply(ctx, c) }))
	r.runner = r.engine.NewRunner(task.Scene{Scene: gate.Scene{Lease: r.lease, Progress: func(record.Task, record.CallID, string) {}}}, func() {})
	r.do(r.engine.Recover)
}

func (r *rig) Role(context.Context, record.ChannelID, record.UserID) (record.Role, error) {
	return r.standing.Role, nil
}

func (r *rig) Standing(context.Context, record.Conversation, record.UserID) (gate.Standing, error) {
	return r.standing, nil
}

func (*rig) Aliases(users ...record.UserID) []record.UserID     { return users }
func (*rig) ApprovalsChannel(record.ChannelID) record.ChannelID { return "" }

// do commits, and waits for the tasks that this sets going.
func (r *rig) do(write func(*storage.Tx) error) {
	check(r.lease.Write(r.Context(), write))
	r.runner.Wait()
	must(r.runner.Status())
}

// sign reviews a plan now, and returns what starts a run on those terms.
func (r *rig) sign(source string, manner record.Manner) func() *replay.Progress {
	p := must(plan.Parse([]byte(source), r.standing.Tools))
	proposal := must(r.engine.Gate.Review(r.standing, p, nil, manner))
	return func() *replay.Progress {
		r.do(func(tx *storage.Tx) error {
			c := must(proposal.Offer(tx, alice))
			check(task.Settle(tx, c, task.Decision{State: record.Done, By: alice}))
			return r.engine.Gate.Start(tx, r.standing, c, p)
		})
		return r.latest()
	}
}

func (r *rig) latest() *replay.Progress {
	run := must(r.store.Runs(r.Context(), channel, "", 1))[0]
	return must(replay.Records{Rows: r.store.Reader, Channel: channel}.Progress(r.Context(), run))
}

func (r *rig) want(p *replay.Progress, state record.State, reason string) {
	r.Helper()
	if p.Run.State != state || !strings.Contains(p.Run.Reason, reason) {
		r.Fatalf("the run is %s (%q), want %s (%q)", p.Run.State, p.Run.Reason, state, reason)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.standing.Workspace.Dir, name) }

func (r *rig) write(name, content string) {
	check(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	check(os.WriteFile(r.path(name), []byte(content), 0o700))
}

func (r *rig) wantFile(name, want string) {
	r.Helper()
	if got, err := os.ReadFile(r.path(name)); string(got) != want {
		r.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// after is the manner of a run that carries on from p.
func after(p *replay.Progress, rollback bool) record.Manner {
	return record.Manner{Earlier: append(p.Run.Run.Earlier, p.Run.ID), Rollback: rollback}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
