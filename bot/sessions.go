package bot

import (
	"context"
	"sync"

	"github.com/reprise/reprise/storage/record"
)

// mailbox holds a value when its conversation's inbox may have something new.
type mailbox chan struct{}

func (m mailbox) post() {
	select {
	case m <- struct{}{}:
	default:
	}
}

// serveFunc serves a conversation, and reports whether it left it at rest.
type serveFunc func(id record.ConversationID, mail mailbox, inherited bool) (rested bool)

// sessions keeps at most one goroutine serving each conversation.
type sessions struct {
	mu      sync.Mutex
	serve   serveFunc // nil unless open
	running map[record.ConversationID]mailbox
	none    chan struct{} // closed when the last of them ends
	group   sync.WaitGroup
}

func (s *sessions) open(serve serveFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serve, s.running = serve, map[record.ConversationID]mailbox{}
}

// close starts no more sessions, and waits for those that run.
func (s *sessions) close() {
	s.mu.Lock()
	s.serve = nil
	s.mu.Unlock()
	s.group.Wait()
}

// wake has a conversation's inbox read. A conversation is inherited unless it is known to have been at rest.
func (s *sessions) wake(id record.ConversationID, inherited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mail, ok := s.running[id]; ok {
		mail.post()
		return
	}
	serve := s.serve
	if serve == nil {
		return // the next sweep finds it
	}
	if len(s.running) == 0 {
		s.none = make(chan struct{})
	}
	mail := make(mailbox, 1)
	s.running[id] = mail
	s.group.Go(func() {
		for again := true; again; again = s.again(id) {
			inherited = !serve(id, mail, inherited)
		}
	})
}

// nudge has the running sessions that match read their inboxes.
func (s *sessions) nudge(match func(record.ConversationID) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, mail := range s.running {
		if match(id) {
			mail.post()
		}
	}
}

func (s *sessions) has(id record.ConversationID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[id] != nil
}

// again ends a session, unless mail came while it was giving up its lease.
func (s *sessions) again(id record.ConversationID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.running[id]:
		return true
	default:
	}
	if delete(s.running, id); len(s.running) == 0 {
		close(s.none)
	}
	return false
}

// quiet waits until no session runs.
func (s *sessions) quiet(ctx context.Context) error {
	s.mu.Lock()
	none := s.none
	s.mu.Unlock()
	if none == nil {
		return nil
	}
	select {
	case <-none:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
