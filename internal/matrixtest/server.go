// Package matrixtest runs a real Matrix homeserver, Dendrite, with people on it.
//
// The bot reaches it through a [Proxy], which adds Synapse's limits and a
// faulty network. People encrypt for real, so they need the goolm build tag.
package matrixtest

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/reprise/reprise/internal/testenv"
)

// Password is every account's password.
const Password = "a-password-for-tests"

// patience bounds a wait. It decides only how soon a broken test says so.
const patience = 40 * time.Second

// keeper runs Dendrite until a line arrives. If its input ends instead, as it
// does however the tests end, it also removes the folder $0.
const keeper = `"$@" & read -r keep; kill -9 $!; wait; [ "$keep" ] || rm -rf "$0"`

var crashLog = regexp.MustCompile(`(?ms)^(?:panic|fatal error|unexpected fault).*`)

//go:embed dendrite.yaml
var config string

// Server is a homeserver on loopback, with federation off.
type Server struct {
	program, dir, address string

	keeper   *exec.Cmd
	input    io.WriteCloser
	accounts atomic.Int64
}

var shared struct {
	sync.Mutex
	*Server
}

// Shared returns the one server of this test binary. No test may stop it.
func Shared(t testing.TB) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.Server == nil {
		shared.Server = launch(t)
	}
	t.Cleanup(func() { shared.reportCrash(t) })
	return shared.Server
}

// New starts a server for one test alone.
func New(t testing.TB) *Server {
	t.Helper()
	s := launch(t)
	t.Cleanup(func() {
		s.reportCrash(t)
		s.Stop()
		_ = os.RemoveAll(s.dir)
	})
	return s
}

func launch(t testing.TB) *Server {
	t.Helper()
	program := testenv.Program(t, "dendrite", "CGO_ENABLED=0 go install github.com/matrix-org/dendrite/cmd/dendrite@v0.13.8")
	dir, err := os.MkdirTemp("", "dendrite") //nolint:usetesting // the shared server outlives the test that starts it
	check(t, err)
	key := &pem.Block{Type: "MATRIX PRIVATE KEY", Headers: map[string]string{"Key-ID": "ed25519:test"}, Bytes: []byte(rand.Text() + rand.Text())[:32]}
	check(t, os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(key), 0o600))
	// Without WAL, Dendrite's readers and writers lock each other out. It drops a URL's query, but not an escaped one.
	database := func(name string) string {
		return "file://" + dir + "/" + name + ".db%3F_pragma=journal_mode(wal)&_pragma=synchronous(off)"
	}
	check(t, os.WriteFile(filepath.Join(dir, "dendrite.yaml"), []byte(os.Expand(config, database)), 0o600))
	s := &Server{program: program, dir: dir, address: testenv.FreeAddress()}
	s.Start(t)
	return s
}

// URL is where people reach the server.
func (s *Server) URL() string { return "http://" + s.address }

// Start runs a stopped server again, with the same address and data.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	check(t, err)
	defer log.Close()
	s.keeper = exec.Command("sh", "-c", keeper, s.dir, s.program, "-http-bind-address", s.address, "-really-enable-open-registration")
	s.keeper.Dir, s.keeper.Stdout, s.keeper.Stderr = s.dir, log, log
	s.input, err = s.keeper.StdinPipe()
	check(t, errors.Join(err, s.keeper.Start()))
	client := s.client(t)
	Await(t, func() bool { _, err := client.Versions(t.Context()); return err == nil }, func() string { return "Dendrite did not start:\n" + s.log() })
}

func (s *Server) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

// reportCrash tells a failed test if the server is the cause.
func (s *Server) reportCrash(t testing.TB) {
	if crash := crashLog.FindString(s.log()); crash != "" && t.Failed() {
		t.Logf("Dendrite crashed: %.3000s", crash)
	}
}

// Stop kills the server. An event that no client has seen yet may be lost.
func (s *Server) Stop() {
	if s.keeper != nil {
		fmt.Fprintln(s.input, "keep")
		_ = s.keeper.Wait()
		s.keeper = nil
	}
}

func (s *Server) client(t testing.TB) *mautrix.Client {
	t.Helper()
	client, err := mautrix.NewClient(s.URL(), "", "")
	check(t, err)
	client.Client.Transport = detached{}
	return client
}

// detached lets the server finish a request that its client has given up, as Synapse does.
// Dendrite would send the event and forget its transaction id, and can crash in a cancelled query.
type detached struct{}

func (detached) RoundTrip(r *http.Request) (*http.Response, error) {
	type result struct {
		response *http.Response
		err      error
	}
	done := make(chan result)
	go func() {
		response, err := http.DefaultTransport.RoundTrip(r.WithContext(context.WithoutCancel(r.Context())))
		select {
		case done <- result{response, err}:
		case <-r.Context().Done():
			if err == nil {
				response.Body.Close()
			}
		}
	}()
	select {
	case got := <-done:
		return got.response, got.err
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// register makes an account with no device, whose id holds the name and a serial number.
func (s *Server) register(t testing.TB, name string) id.UserID {
	t.Helper()
	name = fmt.Sprint(name, s.accounts.Add(1))
	_, err := s.client(t).RegisterDummy(t.Context(), &mautrix.ReqRegister[any]{Username: name, Password: Password, InhibitLogin: true})
	check(t, err)
	return id.NewUserID(name, "localhost")
}

// Login signs in to an account on a new device.
func (s *Server) Login(t testing.TB, user id.UserID) *mautrix.Client {
	t.Helper()
	client := s.client(t)
	_, err := client.Login(t.Context(), &mautrix.ReqLogin{
		Type: mautrix.AuthTypePassword, Password: Password, StoreCredentials: true,
		Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: user.String()},
	})
	check(t, err)
	return client
}

// Await waits until done, and fails the test with the explanation if that does not come.
func Await(t testing.TB, done func() bool, explain func() string) {
	t.Helper()
	for tick, late := time.Tick(10*time.Millisecond), time.After(patience); !done(); {
		select {
		case <-tick:
		case <-late:
			t.Fatal(explain())
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
