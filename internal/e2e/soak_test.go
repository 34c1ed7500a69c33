package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/testenv"
)

var (
	soakJobs    = flag.Int("soak.conversations", 60, "how many conversations the soak test holds")
	soakKills   = flag.Int("soak.kills", 6, "how many times it kills a replica")
	soakSeed    = flag.Uint64("soak.seed", 1, "its seed")
	soakRestart = flag.String("soak.restart", "", "a shell command that restarts the test's Postgres; without one, its connections are cut")
)

const tickPlan = `name: tick
steps: [{id: act, unattended: true, tool: http_request, args: {method: POST, url: "%s/tick/${run.scheduled_at}"}}]
`

func TestSoak(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		var link *wire
		if database != "" {
			link = newWire(t, database)
			database = link.url
		}
		f, random := newFleet(t, database), rand.New(rand.NewPCG(*soakSeed, 0)) //nolint:gosec // a seeded test
		for i := range 3 {
			f.spawn(i)
		}
		f.Until("three replicas are connected", func() bool { open, _ := f.Sockets(); return open == 3 })
		f.write("ws/tick.yaml", fmt.Sprintf(tickPlan, f.ledger))
		f.Say(f.people["alice"], f.channel, "!schedule tick.yaml every 2 seconds --report=on_failure")
		f.Press(f.people["alice"], f.WaitButton("Approve"), "Approve")
		f.WaitText(" is on.")

		for kill := range *soakKills {
			for len(f.jobs) < (kill+1)**soakJobs / *soakKills {
				if len(f.jobs)%4 == 0 { // after a 429 the bot keeps to Slack's real rate, which is one post a second in each channel
					f.channel = f.Channel(fmt.Sprint("room", len(f.jobs)))
					f.attend()
				}
				plan := random.IntN(3) == 0
				f.ask(job{name: fmt.Sprint("job-", len(f.jobs)), plan: plan, deny: !plan && random.IntN(5) == 0})
				time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
			}
			f.spawn(random.IntN(3))
			f.harass(random, kill, link)
			f.Redeliver()
		}
		f.Heal()
		f.settle(2*time.Minute + time.Duration(*soakJobs)*100*time.Millisecond)
		unknown := f.audit()
		f.mu.Lock()
		defer f.mu.Unlock()
		ticks := 0
		for name := range f.effects {
			if strings.HasPrefix(name, "tick/") {
				ticks++
			}
		}
		t.Logf("%d conversations, %d kills: %d effects, %d of them scheduled; %d outcomes unknown", len(f.jobs), *soakKills, len(f.effects), ticks, unknown)
	})
}

// harass brings one of the other faults.
func (f *fleet) harass(random *rand.Rand, round int, link *wire) {
	faults := []slacktest.Fault{{RetryAfter: time.Second}, {Status: http.StatusBadGateway}, {Lost: true}}
	f.Inject("chat.postMessage", faults[random.IntN(3)], slacktest.Fault{}, faults[random.IntN(3)])
	f.Inject("chat.update", faults[1+random.IntN(2)]) // a 429 would hold the whole workspace to 50 edits a minute
	switch {
	case round%10 == 1 && link != nil: // on SQLite, a frozen writer would stop the rest
		frozen := f.replicas[random.IntN(3)].bot.Process
		_ = frozen.Signal(syscall.SIGSTOP)
		time.AfterFunc(8*time.Second, func() { _ = frozen.Signal(syscall.SIGCONT) }) // longer than its leases last
	case round%20 == 3 && link != nil && *soakRestart != "":
		if out, err := exec.Command("sh", "-c", *soakRestart).CombinedOutput(); err != nil {
			f.t.Fatalf("%v: %s", err, out)
		}
	case round%10 == 3 && link != nil:
		link.down.Store(true)
		time.AfterFunc(time.Second, func() { link.down.Store(false) })
	}
}

// Each commit of a turn and of a run is reached in turn. It goes through, and the bot never hears so.
func TestFaultAtEachCommit(t *testing.T) {
	t.Parallel()
	for name, crash := range map[string]bool{"crash": true, "lost reply": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := newWire(t, testenv.Postgres(t))
			f := newFleet(t, link.url)
			bot := f.spawn(0).Process
			f.WaitConnected()
			for _, plan := range []bool{false, true} {
				for nth, reached := int32(1), true; reached; nth++ {
					var commits atomic.Int32
					victim, hit := bot, make(chan struct{})
					link.onCommit.Store(new(func() bool {
						if commits.Add(1) != nth {
							return false
						}
						defer close(hit)
						if crash {
							_ = victim.Kill()
						}
						return true
					}))
					f.ask(job{name: fmt.Sprint("job-", len(f.jobs)), plan: plan})
					eventually(t, "the job ends or the fault comes", func() bool { return commits.Load() >= nth || len(f.attend()) == 0 })
					if reached = commits.Add(1000) >= 1000+nth; reached && crash {
						<-hit
						_, ever := f.Sockets()
						bot = f.spawn(0).Process
						f.Until("it is back", func() bool { open, now := f.Sockets(); return open == 1 && now > ever })
						clear(f.pressed)
					}
					f.settle(patience)
				}
			}
			if t.Logf("%d commits, %d outcomes unknown", len(f.jobs)-2, f.audit()); len(f.jobs) < 16 {
				t.Error("too few commits were seen for this to mean anything")
			}
		})
	}
}
