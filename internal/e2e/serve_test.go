package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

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
func (f *fleet) stalled(name string) (root slacktest.Message, release func()) {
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
	f, address := newFleet(t, ""), testenv.FreeAddress()
	bot := f.spawn(0, "REPRISE_MONITOR="+address, "REPRISE_LOG=json")
	eventually(t, "it is ready", func() bool { return get(t, "http://"+address+"/readyz") == "200 OK ok\n" })
	_, release := f.stalled("job-1")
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
	f.write("reprise.yaml", "")
	f.check(bot.Process.Signal(syscall.SIGHUP))
	f.logged("now missing or empty")
	f.Say(carol, f.channel, "!schedules")
	f.WaitText("has no schedules")

	thread, release := f.stalled("job-1")
	f.write("reprise.yaml", string(good)+"members: []\n")
	f.check(bot.Process.Signal(syscall.SIGHUP))
	f.logged("Reloaded the config")
	f.Say(carol, f.channel, "!schedules")
	f.WaitText("Only members can use me")
	f.Reply(carol, thread, "!stop") // which the old config would still let her
	f.Wait(func(m slacktest.Message) bool {
		return m.Thread == thread.TS && strings.Contains(m.Text, "Only members")
	})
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
	_, release := f.stalled("job-1")
	defer release()
	f.Say(f.people["alice"], f.channel, "!execute do job-2")
	f.WaitText("too much under way")
	quiet := f.Channel("quiet")
	f.Say(f.people["alice"], quiet, "!execute do job-3")
	f.Wait(func(m slacktest.Message) bool { return m.Channel == quiet.ID && m.HasButton("Approve") })
}

func TestASteerAStopAndAPressReachATurnInAnotherReplica(t *testing.T) {
	t.Parallel()
	f, monitor := newFleet(t, testenv.Postgres(t)), testenv.FreeAddress()
	alice := f.people["alice"]
	f.spawn(0)
	f.WaitConnected()
	steered, release := f.stalled("job-1")
	typed, _ := f.stalled("job-2") // only a stop ends these two
	pressed, _ := f.stalled("job-3")
	card := f.Wait(func(m slacktest.Message) bool { return m.Thread == pressed.TS && m.HasButton("Stop") })

	f.StallSockets() // so every event from here on goes to the second replica
	f.spawn(1, "REPRISE_MONITOR="+monitor)
	f.Until("both are connected", func() bool { open, _ := f.Sockets(); return open == 2 })
	f.Reply(alice, steered, "!steer mind the cache")
	f.Reply(alice, typed, "!stop")
	f.Press(alice, card, "Stop")
	f.WaitText("Steering: ")
	eventually(t, "both calls are cut off", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.dropped == 2
	})
	release()
	f.WaitText("Finished job-1.")
	if requests := f.model.Requests(); len(requests) != 4 || !strings.Contains(fmt.Sprint(requests[3].Messages), "mind the cache") {
		t.Errorf("want one more request, which has the steer: %v", requests)
	}
	if metrics := get(t, "http://"+monitor+"/metrics"); !strings.HasPrefix(metrics, "200") || strings.Contains(metrics, "reprise_transitions_total{") {
		t.Errorf("the replica that took the events was to run nothing:\n%s", metrics)
	}
}

func TestAWokenReplicaDoesNotPostWhatItsSuccessorHas(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.Postgres(t))
	first := f.spawn(0)
	f.WaitConnected()
	f.Inject("chat.postMessage", slacktest.Fault{RetryAfter: 4 * time.Second}) // so that it freezes with a card in hand
	f.Say(f.people["alice"], f.channel, "!schedules")
	f.WaitCalls("chat.postMessage", 1)
	time.Sleep(500 * time.Millisecond) // for it to read the refusal
	f.check(first.Process.Signal(syscall.SIGSTOP))
	f.spawn(1)
	f.WaitText("has no schedules")
	f.check(first.Process.Signal(syscall.SIGCONT))
	f.check(first.Process.Signal(syscall.SIGTERM)) // it sends what it has before it ends
	_, _ = first.Process.Wait()
	if n := len(f.BotMessages()); n != 1 {
		t.Errorf("%d messages:\n%s", n, f.Transcript())
	}
}

func TestAReplicaTakesOverFromAFrozenOne(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.Postgres(t))
	first := f.spawn(0)
	f.WaitConnected()
	thread, release := f.stalled("job-1")
	defer release()

	stray := f.command([]string{"serve"}, "REPRISE_DATA_DIR="+t.TempDir())
	if out, err := stray.CombinedOutput(); err == nil || !strings.Contains(string(out), "mount the shared volume") {
		t.Errorf("a replica without the volume: %v, %s", err, out)
	}

	f.spawn(1)
	f.Until("both are connected", func() bool { open, _ := f.Sockets(); return open == 2 })
	f.check(first.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the other takes over", func() bool { return strings.Contains(f.screen(), "Outcome unknown: ") })
	f.check(first.Process.Signal(syscall.SIGCONT))
	f.Reply(f.people["alice"], thread, "!stop")
	eventually(t, "the call that the woken one still ran is cut off", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.dropped == 1
	})
	f.WaitText("Stopped by")
	f.audit()
}
