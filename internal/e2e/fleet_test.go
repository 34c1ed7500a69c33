package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reprise/reprise/internal/modeltest"
	"github.com/reprise/reprise/internal/slacktest"
)

// fleet is replicas of the bot on one database, a team that answers their cards, and a ledger of effects that the bot cannot reach.
type fleet struct {
	*slack
	t        *testing.T
	environ  []string
	config   string
	log      console
	replicas []*play
	ledger   string // its address
	model    *modeltest.Server

	mu       sync.Mutex
	effects  map[string]int
	approved map[string]bool
	dropped  int           // effects that the bot hung up on
	stall    chan struct{} // if set, an effect's reply waits for it

	jobs    map[string]job       // by thread
	pressed map[string]time.Time // when each card may be pressed again
}

// job is one conversation, whose one effect has its name.
type job struct {
	name       string
	plan, deny bool
	root       slacktest.Message
}

const effectPlan = `name: effect
inputs: {name: {type: string}}
steps: [{id: act, tool: http_request, args: {method: POST, url: "%s/${inputs.name}"}}]
`

var jobName = regexp.MustCompile(`job-\d+`)

func newFleet(t *testing.T, database string) *fleet {
	f := &fleet{
		slack: workspace(t, slacktest.Options{RateScale: 200, Patience: patience}), t: t,
		effects: map[string]int{}, approved: map[string]bool{}, jobs: map[string]job{}, pressed: map[string]time.Time{},
	}
	ledger := httptest.NewServer(http.HandlerFunc(f.record))
	t.Cleanup(ledger.Close)
	model, dir := modeltest.New(t), t.TempDir()
	model.Script(func(r modeltest.Request) modeltest.Reply {
		name := jobName.FindString(fmt.Sprint(r.Messages))
		if slices.ContainsFunc(r.Messages, func(m modeltest.Message) bool { return m.Role == "tool" }) {
			return modeltest.Reply{Text: "Finished " + name + "."}
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Name: "http_request", Args: fmt.Sprintf(`{"method": "POST", "url": "%s/%s"}`, ledger.URL, name)}}}
	})
	f.model, f.ledger, f.config = model, ledger.URL, filepath.Join(dir, "reprise.yaml")
	f.write("reprise.yaml", fmt.Sprintf("admins: [%s]\nhttp: {allow: [%q]}\nworkspace: ws\n", f.people["alice"].ID, ledger.Listener.Addr()))
	f.write("ws/effect.yaml", fmt.Sprintf(effectPlan, ledger.URL))
	f.environ = slices.Concat(f.Env(), model.Env(), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "REPRISE_CONFIG=" + f.config, "REPRISE_DATABASE_URL=" + database, "REPRISE_LISTEN=127.0.0.1:0",
		"REPRISE_MASTER_KEY=" + strings.Repeat("key", 12),
	})
	t.Cleanup(func() {
		for _, replica := range f.replicas {
			replica.kill()
		}
		if log := f.log.screen(); t.Failed() {
			t.Log(log[max(0, len(log)-6000):])
		}
	})
	return f
}

func (f *fleet) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) write(name, content string) {
	path := filepath.Join(filepath.Dir(f.config), name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	f.check(os.WriteFile(path, []byte(content), 0o600))
}

func (f *fleet) record(_ http.ResponseWriter, r *http.Request) {
	name := r.URL.Path[1:]
	f.mu.Lock()
	if f.effects[name]++; !f.approved[name] && jobName.MatchString(name) {
		f.t.Errorf("%s took effect unapproved", name)
	}
	stall := f.stall
	f.mu.Unlock()
	if stall == nil {
		return
	}
	select {
	case <-stall:
	case <-r.Context().Done():
		f.mu.Lock()
		f.dropped++
		f.mu.Unlock()
	}
}

func (f *fleet) count(name string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.effects[name]
}

func (f *fleet) command(args []string, env ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = slices.Concat(f.environ, env)
	return cmd
}

// spawn starts a replica, in place of the one with that number if there is one.
func (f *fleet) spawn(i int, env ...string) *exec.Cmd {
	if i == len(f.replicas) {
		f.replicas = append(f.replicas, &play{})
	}
	f.replicas[i].kill()
	bot := f.command([]string{"serve"}, env...)
	bot.Stderr = &f.log
	f.check(bot.Start())
	f.replicas[i].bot = bot
	return bot
}

func (f *fleet) ask(j job) slacktest.Message {
	text := "!execute do " + j.name
	if j.plan {
		text = "!run effect.yaml name=" + j.name
	}
	j.root = f.Say(f.people["alice"], f.channel, text)
	f.jobs[j.root.TS] = j
	return j.root
}

// attend answers the open cards, again if a press seems lost, and returns the jobs that are not over.
func (f *fleet) attend() (open []string) {
	over, messages := map[string]bool{}, f.BotMessages()
	for _, m := range messages {
		if strings.Contains(m.Text, "Finished ") || m.HasButton("Report") {
			over[m.Thread] = true
		}
	}
	for _, m := range messages {
		j, ours := f.jobs[m.Thread]
		for _, label := range []string{"Approve", "Execute plan", "Continue"} {
			if !m.HasButton(label) || ours && over[m.Thread] || time.Now().Before(f.pressed[m.TS]) {
				continue
			}
			if f.pressed[m.TS] = time.Now().Add(10*time.Second + time.Duration(len(f.jobs))*20*time.Millisecond); j.deny {
				label = "Deny"
			}
			f.mu.Lock()
			f.approved[j.name] = ours && !j.deny
			f.mu.Unlock()
			f.Press(f.people["alice"], m, label)
		}
	}
	for thread := range f.jobs {
		if !over[thread] {
			open = append(open, thread)
		}
	}
	return open
}

// settle attends until every job is over.
func (f *fleet) settle(within time.Duration) {
	f.t.Helper()
	for end, round := time.Now().Add(within), 1; ; round++ {
		open := f.attend()
		if len(open) == 0 {
			return
		}
		if time.Now().After(end) {
			f.t.Fatalf("%d jobs are unanswered, such as:\n%v", len(open), f.Thread(f.jobs[open[0]].root))
		}
		if time.Sleep(50 * time.Millisecond); round%20 == 0 {
			f.Redeliver()
		}
	}
}

// audit checks the ledger against the threads, and returns how many outcomes were unknown.
func (f *fleet) audit() (unknown int) {
	threads := map[string]string{}
	for _, m := range f.BotMessages() {
		if m.Only == "" {
			threads[m.Thread] += m.Text + "\n"
		}
	}
	for thread, j := range f.jobs {
		text := threads[thread]
		for _, once := range []string{"Finished ", "Approve http_request?", "Plan effect v1", "Run of effect v1", "Outcome unknown: "} {
			if strings.Count(text, once) > 1 {
				f.t.Errorf("%s: %q was posted twice:\n%s", j.name, once, text)
			}
		}
		if strings.Contains(text, "Outcome unknown: ") {
			unknown++
		} else if !j.deny && f.count(j.name) == 0 {
			f.t.Errorf("%s never took effect:\n%s", j.name, text)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, n := range f.effects {
		if n > 1 {
			f.t.Errorf("%s took effect %d times", name, n)
		}
	}
	if out, err := f.command([]string{"audit", "verify"}).CombinedOutput(); err != nil {
		f.t.Errorf("the audit log does not verify: %v\n%s", err, out)
	}
	return unknown
}

// wire stands between the bot and Postgres.
type wire struct {
	url      string
	down     atomic.Bool
	onCommit atomic.Pointer[func() (cut bool)] // called once a commit has been passed on, and before its reply is
}

func newWire(t *testing.T, database string) *wire {
	u, err := url.Parse(database)
	listener, unheard := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil || unheard != nil {
		t.Fatal(err, unheard)
	}
	t.Cleanup(func() { _ = listener.Close() })
	server, query := u.Host, u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = listener.Addr().String(), query.Encode()
	w := &wire{url: u.String()}
	go func() {
		for bot, err := listener.Accept(); err == nil; bot, err = listener.Accept() {
			go w.carry(bot, server)
		}
	}()
	return w
}

func (w *wire) carry(bot net.Conn, address string) {
	defer bot.Close()
	server, err := net.Dial("tcp", address) //nolint:noctx // it lasts as long as the bot's connection
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer bot.Close()
		_, _ = io.Copy(bot, server)
	}()
	for data := make([]byte, 64<<10); ; {
		n, err := bot.Read(data)
		if err != nil || w.down.Load() {
			return
		}
		hook := w.onCommit.Load()
		cut := hook != nil && bytes.HasSuffix(data[:n], []byte("commit\x00")) && (*hook)()
		if cut {
			_ = bot.Close()
		}
		if _, err := server.Write(data[:n]); err != nil {
			return
		}
	}
}
