package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/reprise/reprise/internal/slacktest"
	"github.com/reprise/reprise/internal/testenv"
)

func get(t testing.TB, url string) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

// stalled starts a job, and returns when its effect is under way. That ends when release is called.
func (f *fleet) stalled() (root slacktest.Message, release func()) {
	const name = "job-1"
	stall := make(chan struct{})
	f.mu.Lock()
	f.stall = stall
	f.mu.Unlock()
	root = f.ask(job{name: name})
	eventually(f.t, "the effect starts", func() bool { f.attend(); return f.count(name) == 1 })
	f.mu.Lock()
	f.stall = nil
	f.mu.Unlock()
	return root, func() { close(stall) }
}

func (f *fleet) logged(text string) {
	f.t.Helper()
	eventually(f.t, "the log says "+text, func() bool { return strings.Contains(f.log.screen(), text) })
}

func TestServeDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	f, address := newFleet(t, ""), freeAddress(t)
	bot := f.spawn(0, "REPRISE_MONITOR="+address, "REPRISE_LOG=json")
	eventually(t, "it is ready", func() bool { return get(t, "http://"+address+"/readyz") == "200 OK ok\n" })
	_, release := f.stalled()
	if metrics := get(t, "http://"+address+"/metrics"); !strings.Contains(metrics, `reprise_transitions_total{kind="call",to="running"} 1`) {
		t.Error(metrics)
	}

	f.check(bot.Process.Signal(syscall.SIGTERM))
	f.logged(`"msg":"Stopping`)
	if ready, alive := get(t, "http://"+address+"/readyz"), get(t, "http://"+address+"/healthz"); !strings.HasPrefix(ready, "503") || !strings.HasPrefix(alive, "200") {
		t.Errorf("while draining: %s, %s", ready, alive)
	}
	f.ask(job{name: "job-2"})
	f.WaitAcked()
	release()
	f.check(bot.Wait())
	f.spawn(0)
	f.settle(patience)
	if f.audit() > 0 {
		t.Error("a call was cut off")
	}
}

func TestServeReloadsOnSIGHUP(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	bot, carol := f.spawn(0), f.people["carol"]
	f.WaitConnected()
	good, err := os.ReadFile(f.config)
	f.check(err)

	f.write("reprise.yaml", string(good)+"membres: []\n")
	f.check(bot.Process.Signal(syscall.SIGHUP))
	f.logged("the old one stays in force")
	f.Say(carol, f.channel, "!schedules")
	f.WaitText("has no schedules")

	_, release := f.stalled()
	f.write("reprise.yaml", string(good)+"members: []\n")
	f.check(bot.Process.Signal(syscall.SIGHUP))
	f.logged("Reloaded the config")
	f.Say(carol, f.channel, "!schedules")
	f.WaitText("Only members can use me")
	release()
	f.settle(patience)
	if _, ever := f.Sockets(); f.audit() > 0 || ever != 1 {
		t.Error("the reload cut off a call, or the connection")
	}
}

func TestServeRefusesTurnsPastABacklog(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	good, err := os.ReadFile(f.config)
	f.check(err)
	f.write("reprise.yaml", string(good)+"limits: {backlog: 1}\n")
	f.spawn(0)
	f.WaitConnected()
	_, release := f.stalled()
	defer release()
	f.Say(f.people["alice"], f.channel, "!execute do job-2")
	f.WaitText("too much under way")
	quiet := f.Channel("quiet")
	f.Say(f.people["alice"], quiet, "!execute do job-3")
	f.Wait(func(m slacktest.Message) bool { return m.Channel == quiet.ID && m.HasButton("Approve") })
}

func TestReplicasActOnEachOthersTurns(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.Postgres(t))
	first := f.spawn(0)
	f.WaitConnected()
	root, release := f.stalled()
	defer release()

	stray := f.command([]string{"serve"}, "REPRISE_DATA_DIR="+t.TempDir())
	if out, err := stray.CombinedOutput(); err == nil || !strings.Contains(string(out), "mount the shared volume") {
		t.Errorf("a replica without the volume: %v, %s", err, out)
	}

	// Slack picks a socket for each event, so of several some reach the replica that does not hold the turn.
	f.spawn(1)
	f.Until("both are connected", func() bool { open, _ := f.Sockets(); return open == 2 })
	for range 4 {
		f.Reply(f.people["alice"], root, "!queue next")
	}
	f.Until("all are queued", func() bool { return strings.Count(f.screen(), "Queued.") == 4 })
	f.Reply(f.people["alice"], root, "!queue clear")

	f.check(first.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the other takes over", func() bool { return strings.Contains(f.screen(), "Outcome unknown: ") })
	f.check(first.Process.Signal(syscall.SIGCONT))
	f.settle(patience)
	f.audit()
}
