package slacktest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Until waits for done to hold, asking again after every change in the workspace.
// If that takes longer than [Options.Patience], it fails the test with the transcript.
func (s *Server) Until(what string, done func() bool) {
	s.t.Helper()
	deadline := time.After(s.opts.Patience)
	for {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			s.t.Fatalf("slacktest: waited %s for %s. The workspace shows:\n%s", s.opts.Patience, what, s.Transcript())
		}
	}
}

// Wait returns the oldest of the bot's messages that matches, now or after a later post or edit.
func (s *Server) Wait(match func(Message) bool) Message {
	s.t.Helper()
	return s.waitFor("a matching message", match)
}

// WaitText waits for a message of the bot's that shows text.
func (s *Server) WaitText(text string) Message {
	s.t.Helper()
	return s.waitFor(fmt.Sprintf("the text %q", text), func(m Message) bool { return strings.Contains(m.Text, text) })
}

// WaitButton waits for a message of the bot's that has a button with this label.
func (s *Server) WaitButton(label string) Message {
	s.t.Helper()
	return s.waitFor(fmt.Sprintf("the button %q", label), func(m Message) bool { return m.HasButton(label) })
}

// WaitFile waits for a file of this name that the bot has shared.
func (s *Server) WaitFile(name string) File {
	s.t.Helper()
	return s.waitFor(fmt.Sprintf("the file %q", name), func(m Message) bool { return len(m.Files) > 0 && m.Files[0].Name == name }).Files[0]
}

func (s *Server) waitFor(what string, match func(Message) bool) (found Message) {
	s.t.Helper()
	s.Until(what, func() bool {
		for _, found = range s.BotMessages() {
			if match(found) {
				return true
			}
		}
		return false
	})
	return found
}

// WaitConnected waits for an open socket newer than the one that the last call returned for.
// Call it once for each start or reconnection of the bot.
func (s *Server) WaitConnected() {
	s.t.Helper()
	s.Until("the bot to connect", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.IndexFunc(s.sockets, func(sock *socket) bool { return sock.serial > s.awaited })
		if i >= 0 {
			s.awaited = s.sockets[i].serial
		}
		return i >= 0
	})
}

// WaitDisconnected waits until no socket is open, as after the bot is killed.
func (s *Server) WaitDisconnected() {
	s.t.Helper()
	s.Until("the bot to disconnect", func() bool {
		open, _ := s.Sockets()
		return open == 0
	})
}

// WaitAcked waits until the bot has acknowledged all that was sent on the sockets now open.
func (s *Server) WaitAcked() {
	s.t.Helper()
	s.Until("acknowledgements", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return !slices.ContainsFunc(s.envelopes, func(e *envelope) bool { return !e.acked && slices.Contains(s.sockets, e.via) })
	})
}

// WaitCalls waits until a method has been called n times in all, and returns those calls.
func (s *Server) WaitCalls(method string, n int) []Call {
	s.t.Helper()
	s.Until(fmt.Sprintf("%d calls of %s", n, method), func() bool { return len(s.Calls(method)) >= n })
	return s.Calls(method)
}

// Transcript is every message, for a person to read when a test fails.
func (s *Server) Transcript() string {
	var b strings.Builder
	for _, m := range s.Messages() {
		fmt.Fprintln(&b, m)
	}
	return b.String()
}
