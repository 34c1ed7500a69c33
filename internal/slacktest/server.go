// Package slacktest is a strict stand-in for a Slack workspace.
//
// It serves the Web API and Socket Mode on loopback to the app that
// deploy/slack-manifest.yaml describes. A request that Slack would call malformed
// is refused and fails the test, as does a method, argument or block that is not
// modelled here. A refusal that comes of the workspace's state, such as a rate limit
// or a channel that the bot is not in, is only recorded in [Server.Calls].
//
// The workspace outlives the bot's connections, so the bot can be killed and started again.
package slacktest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// The workspace's fixed ids and the tokens that it accepts.
const (
	TeamID    = "T0TEST"
	AppID     = "A0TEST"
	BotID     = "B0REPRISE"
	BotUserID = "U0REPRISE"
	BotToken  = "xoxb-slacktest"
	AppToken  = "xapp-1-" + AppID + "-slacktest"
)

// Options changes how the workspace behaves. The zero value is Slack.
type Options struct {
	App          *App            // what is installed; by default, the [Manifest]
	NoRateLimits bool            // never answer 429 unless told to
	RateScale    float64         // multiplies the rate at which every allowance refills
	PageSize     int             // if set, no page of a listing is longer
	PingEvery    time.Duration   // 10 s by default
	Retries      []time.Duration // waits before each redelivery: 3 s, 1 min and 5 min by default
	Patience     time.Duration   // how long a wait lasts before it fails the test: 30 s by default
}

// Server is a running workspace. Its methods are safe for concurrent use, but those
// that can fail the test, as every wait does, belong on the test's own goroutine.
type Server struct {
	t    testing.TB
	opts Options
	app  App
	url  string

	mu       sync.Mutex
	changed  chan struct{} // closed and replaced by every change
	serial   int
	clock    int64 // the last ts given out, in microseconds
	users    map[string]*account
	groups   map[string][]string // the members of each enabled user group
	rooms    []*room
	messages []*Message
	files    map[string]*hosted
	triggers map[string]*trigger
	forms    map[string]Form      // the one that each user has open
	homes    map[string][]Message // all that was published to each user
	calls    []Call
	buckets  map[string]*rate.Limiter
	faults   map[string][]Fault

	tickets   map[string]bool
	sockets   []*socket
	opened    int // sockets so far
	awaited   int // the last of them that WaitConnected returned for
	pongs     int
	envelopes []*envelope
	attempts  map[string]*envelope // by envelope_id, which is new for each attempt
}

type object = map[string]any

// New starts a workspace that lasts as long as the test.
func New(t testing.TB, opts Options) *Server {
	t.Helper()
	opts.RateScale = cmp.Or(opts.RateScale, 1)
	opts.PingEvery = cmp.Or(opts.PingEvery, 10*time.Second)
	opts.Patience = cmp.Or(opts.Patience, 30*time.Second)
	if opts.Retries == nil {
		opts.Retries = []time.Duration{ackDeadline, time.Minute, 5 * time.Minute}
	}
	s := &Server{
		t: t, opts: opts, changed: make(chan struct{}),
		users:    map[string]*account{BotUserID: {User: User{ID: BotUserID, Name: botName}, team: TeamID, bot: BotID}},
		groups:   map[string][]string{},
		triggers: map[string]*trigger{},
		forms:    map[string]Form{},
		homes:    map[string][]Message{},
		buckets:  map[string]*rate.Limiter{},
		faults:   map[string][]Fault{},
		files:    map[string]*hosted{},
		tickets:  map[string]bool{},
		attempts: map[string]*envelope{},
	}
	if opts.App != nil {
		s.app = *opts.App
	} else {
		s.app = Manifest(t)
	}

	var sockets sync.WaitGroup // the HTTP server forgets a connection once it is upgraded
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /files-pri/{id}", s.serveDownload)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	mux.HandleFunc("GET /signin", serveSignIn)
	mux.HandleFunc("/link", func(w http.ResponseWriter, r *http.Request) {
		sockets.Add(1)
		defer sockets.Done()
		s.serveSocket(t.Context(), w, r)
	})
	server := httptest.NewServer(mux)
	s.url = server.URL
	t.Cleanup(func() {
		server.Close()
		sockets.Wait()
	})
	return s
}

// URL is the Web API's address, ending in /api/.
func (s *Server) URL() string { return s.url + "/api/" }

// Env is the environment that points the bot at the workspace.
func (s *Server) Env() []string {
	return []string{"SLACK_API_URL=" + s.URL(), "SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
}

// change takes the lock, and returns what releases it and wakes every wait.
// Unexported methods expect it held, unless they serve a connection.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

// newID makes an id that says what it names, such as U3ALICE.
func (s *Server) newID(prefix, name string) string {
	s.serial++
	return fmt.Sprintf("%s%d%s", prefix, s.serial, notInID.ReplaceAllString(strings.ToUpper(name), ""))
}

// newTS returns the time as Slack writes it, and never the same twice.
func (s *Server) newTS() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}
