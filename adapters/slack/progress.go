package slack

import (
	"sync"
	"time"
)

const (
	// cursorLag keeps the cursor behind the newest message, because Slack does not deliver in order.
	cursorLag = time.Minute
	// cursorStep is the least move that is worth a write.
	cursorStep = 10 * time.Second
)

// progress decides how far the cursor may move. Every message up to the cursor has
// been stored, so while there is a gap in what was heard, live messages do not move it.
type progress struct {
	gaps chan struct{} // holds a value when there is a gap that nobody is closing yet

	mu     sync.Mutex
	cursor timestamp
	opened int // gaps so far
	closed int // how many of them have been caught up
}

func newProgress(cursor timestamp) *progress {
	return &progress{gaps: make(chan struct{}, 1), cursor: cursor}
}

// interrupt notes that messages may have been missed until now.
func (p *progress) interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened++
	select {
	case p.gaps <- struct{}{}:
	default:
	}
}

// gap returns where to catch up from, and what to call once that is done.
func (p *progress) gap() (since timestamp, done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	opened := p.opened
	return p.cursor, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.closed = opened
	}
}

// next is the cursor to store with a live message, or zero to leave it.
func (p *progress) next(heard timestamp) timestamp {
	p.mu.Lock()
	defer p.mu.Unlock()
	cursor := heard.less(cursorLag)
	if p.closed < p.opened || cursor.less(cursorStep) < p.cursor {
		return 0
	}
	return cursor
}

// reach notes that a cursor has been stored.
func (p *progress) reach(cursor timestamp) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cursor = max(p.cursor, cursor)
}
