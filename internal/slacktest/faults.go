package slacktest

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Fault is what goes wrong with one call. The zero Fault lets a call through.
type Fault struct {
	// With one of these three, the call has no effect.
	Code       string        // an error of Slack's, such as "edit_window_closed"
	Status     int           // an HTTP status, such as 500
	RetryAfter time.Duration // a 429, with this rounded up to whole seconds

	Lost bool            // the connection breaks in place of the reply
	Hold <-chan struct{} // the reply waits until this yields or is closed, though the call has taken effect

	Lasting bool // it befalls every call until [Server.Heal]
}

// Inject queues faults for a method such as "chat.postMessage", or for [Upload] or [Download].
// Each call takes the next.
func (s *Server) Inject(method string, faults ...Fault) {
	defer s.change()()
	s.faults[method] = append(s.faults[method], faults...)
}

// Heal drops the faults that are still queued.
func (s *Server) Heal() {
	defer s.change()()
	clear(s.faults)
}

func (s *Server) nextFault(method string) Fault {
	queue := s.faults[method]
	if len(queue) == 0 {
		return Fault{}
	}
	if !queue[0].Lasting {
		s.faults[method] = queue[1:]
	}
	return queue[0]
}

func (f Fault) refusal() *refusal {
	switch {
	case f.RetryAfter > 0:
		return &refusal{code: "ratelimited", status: http.StatusTooManyRequests, after: f.RetryAfter}
	case f.Status != 0:
		return &refusal{code: fmt.Sprint("HTTP ", f.Status), status: f.Status}
	case f.Code != "":
		return refuse(f.Code)
	}
	return nil
}

// release waits out a hold, and reports whether the reply is to be sent.
func (f Fault) release(test, request context.Context) bool {
	if f.Hold != nil {
		select {
		case <-f.Hold:
		case <-test.Done():
			return false
		case <-request.Done():
			return false
		}
	}
	return !f.Lost
}

// DropSockets breaks every open socket without a word.
func (s *Server) DropSockets() {
	defer s.change()()
	for _, sock := range s.sockets {
		sock.conn.Close()
	}
	s.sockets = nil
}

// StallSockets leaves every socket open but dead: no ping or envelope gets through it any more.
func (s *Server) StallSockets() {
	defer s.change()()
	for _, sock := range s.sockets {
		sock.stalled = true
	}
}

// Disconnect tells every socket that it is about to be closed, for a reason such as "warning",
// "refresh_requested" or "link_disabled". Each serves until it is dropped or another opens.
func (s *Server) Disconnect(reason string) {
	defer s.change()()
	for _, sock := range s.sockets {
		sock.send(object{"type": "disconnect", "reason": reason})
		sock.retiring = true
	}
}
