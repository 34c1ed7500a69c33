package slacktest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets  = 10
	socketQueue = 1 << 14 // frames
)

type socket struct {
	conn   *websocket.Conn
	serial int
	out    chan object

	stalled, retiring bool
}

// send loses the frame if the socket is dead or the bot has long stopped reading.
func (sock *socket) send(frame object) {
	if sock.stalled {
		return
	}
	select {
	case sock.out <- frame:
	default:
	}
}

func (s *Server) connectionsOpen(params) (object, *refusal) {
	ticket := s.newID("ticket", "")
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.url, "http") + "/link?ticket=" + ticket}, nil
}

// serveSocket serves one connection until either side closes it or ctx ends.
func (s *Server) serveSocket(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if !s.redeem(r.FormValue("ticket")) {
		s.t.Errorf("slacktest: a socket's URL works once, and must come from apps.connections.open")
		http.Error(w, "invalid ticket", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	sock := &socket{conn: conn, out: make(chan object, socketQueue)}
	conn.SetPongHandler(func(string) error {
		defer s.change()()
		s.pongs++
		return nil
	})
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { conn.Close() })
	var writer sync.WaitGroup
	defer writer.Wait()
	defer cancel()
	writer.Go(func() { s.pump(ctx, sock) })

	s.attach(sock)
	defer s.detach(sock)
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		s.acknowledge(frame)
	}
}

func (s *Server) redeem(ticket string) bool {
	defer s.change()()
	defer delete(s.tickets, ticket)
	return s.tickets[ticket]
}

func (s *Server) attach(sock *socket) {
	defer s.change()()
	if len(s.sockets) == maxSockets {
		sock.send(object{"type": "disconnect", "reason": "too_many_websockets"})
		return
	}
	s.opened++
	sock.serial, s.sockets = s.opened, append(s.sockets, sock)
	sock.send(object{"type": "hello", "num_connections": len(s.sockets), "connection_info": object{"app_id": AppID}})
}

func (s *Server) detach(sock *socket) {
	defer s.change()()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == sock })
}

func (s *Server) pump(ctx context.Context, sock *socket) {
	ping := time.NewTicker(s.opts.PingEvery)
	defer ping.Stop()
	for err := error(nil); err == nil; {
		select {
		case frame := <-sock.out:
			err = sock.conn.WriteJSON(frame)
		case <-ping.C:
			s.mu.Lock()
			stalled := sock.stalled
			s.mu.Unlock()
			if !stalled {
				err = sock.conn.WriteMessage(websocket.PingMessage, nil)
			}
		case <-ctx.Done():
			return
		}
	}
}

// pick takes turns among the sockets, as each envelope goes to just one. It returns nil if none is open.
func (s *Server) pick() *socket {
	choice := slices.DeleteFunc(slices.Clone(s.sockets), func(sock *socket) bool { return sock.retiring || sock.stalled })
	if len(choice) == 0 {
		choice = s.sockets
	}
	if len(choice) == 0 {
		return nil
	}
	return choice[len(s.attempts)%len(choice)]
}

// Sockets counts the sockets that are open, and those that ever were.
func (s *Server) Sockets() (open, ever int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets), s.opened
}

// Pongs counts the pings that the bot has answered.
func (s *Server) Pongs() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pongs
}
