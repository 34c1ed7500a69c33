//go:build goolm

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/matrixtest"
	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

var benchSeed = flag.Uint64("bench.seed", rand.Uint64(), "the seed of generated inputs; a fresh one by default")

// way is an interface through which a feature is timed. The command line has no stage.
type way struct {
	name     string
	platform record.Platform
	stage    func(testing.TB) stage
}

var ways = []way{
	{"slack", record.Slack, func(t testing.TB) stage { return workspace(t, slacktest.Options{NoRateLimits: true}) }},
	{"matrix", record.Matrix, func(t testing.TB) stage { return newMatrix(t, matrixtest.Shared(t), false) }},
	{"console", record.Console, newConsole},
	{"cli", record.Console, nil},
}

// trial is one feature, at one size, through one interface.
type trial struct {
	*testing.B
	stage
	way    way
	size   int
	random *rand.Rand
	model  *modeltest.Server
	dir    string // the workspace, in a folder that holds the config and the data too
	vars   []string
	bot    *exec.Cmd

	marks       int
	walls, cpus []time.Duration
	exited      time.Duration // the CPU time of commands that have ended
}

func newTrial(b *testing.B, w way, size int) *trial {
	t := &trial{B: b, way: w, size: size, random: rand.New(rand.NewPCG(*benchSeed, 0)), model: modeltest.New(b), dir: filepath.Join(b.TempDir(), "ws")}
	t.check(os.Mkdir(t.dir, 0o700))
	t.vars = append(t.model.Env(), "PATH="+os.Getenv("PATH"), "REPRISE_WORKSPACE="+t.dir, "REPRISE_CONFIG="+t.path("../reprise.yaml"), "REPRISE_DATA_DIR="+t.path("../data"))
	if w.stage != nil {
		t.stage = w.stage(b)
		t.vars = append(t.vars, t.env()...)
	}
	return t
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *trial) write(name, text string) {
	t.check(os.MkdirAll(filepath.Dir(t.path(name)), 0o700))
	t.check(os.WriteFile(t.path(name), []byte(text), 0o600))
}

func (t *trial) variable(name string) string {
	if i := slices.IndexFunc(t.vars, func(v string) bool { return strings.HasPrefix(v, name+"=") }); i >= 0 {
		return t.vars[i][len(name)+1:]
	}
	return ""
}

// prose is n words, of which some are common and most are rare.
func (t *trial) prose(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprintf("w%x", t.random.IntN(1<<(1+t.random.IntN(14))))
	}
	return strings.Join(words, " ")
}

// lines joins n of them.
func lines(n int, line func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}

// mark is a word that no screen has shown yet.
func (t *trial) mark() string {
	t.marks++
	return fmt.Sprintf("mark%dx", t.marks)
}

func (t *trial) command(args ...string) *exec.Cmd {
	command := exec.Command(binary, args...)
	command.Dir, command.Env, command.Stderr = t.dir, t.vars, new(console)
	return command
}

// launch writes the config and, except for the command line, starts the bot.
func (t *trial) launch(config string) {
	if admin := t.variable("ALICE"); admin != "" {
		config += fmt.Sprintf("\nadmins: [%q]\n", admin)
	}
	t.write("../reprise.yaml", config)
	if t.stage != nil {
		t.bot = t.command()
		t.check(t.start(t.Context(), t.bot))
		t.Cleanup((&play{bot: t.bot}).kill)
	}
}

// reprise runs a command to its end, and returns its output.
func (t *trial) reprise(args ...string) string {
	command := t.command(args...)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %.2000s%s", err, output, command.Stderr.(*console).screen())
	}
	t.exited += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return string(output)
}

// until polls at a twentieth of the time waited so far, so that looking costs the bot little.
func (t *trial) until(done func() bool) {
	for began := time.Now(); !done(); time.Sleep(time.Since(began)/20 + 100*time.Microsecond) {
		if time.Since(began) > patience {
			screen := t.screen()
			t.Fatalf("it did not happen. The screen ends:\n%s", screen[max(0, len(screen)-1000):])
		}
	}
}

func (t *trial) see(text string, times int) {
	t.until(func() bool { return strings.Count(t.screen(), text) >= times })
}

// store opens the bot's database, and names the channel that the trial is in.
func (t *trial) store() (*storage.Store, record.ChannelID) {
	store, err := storage.Open(t.Context(), storage.Config{Dir: t.path("../data/state"), Log: slog.New(slog.DiscardHandler)})
	t.check(err)
	t.Cleanup(func() { _ = store.Close() })
	return store, t.way.platform.Channel(cmp.Or(t.variable("CHANNEL"), t.dir))
}

func (t *trial) used() time.Duration {
	if t.bot == nil {
		return t.exited
	}
	return cpu(t.B, t.bot.Process.Pid)
}

// time takes one sample.
func (t *trial) time(act func()) {
	began, used := time.Now(), t.used()
	act()
	t.walls, t.cpus = append(t.walls, time.Since(began)), append(t.cpus, t.used()-used)
}

// report gives the medians of the samples.
func (t *trial) report() {
	for unit, samples := range map[string][]time.Duration{"ms": t.walls, "cpu-ms": t.cpus} {
		slices.Sort(samples)
		t.ReportMetric(samples[len(samples)/2].Seconds()*1000, unit)
	}
	t.ReportMetric(0, "ns/op")
}
