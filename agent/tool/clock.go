package tool

import (
	"sync"
	"time"
)

// Clock counts down a call's time, and stands still while a person thinks.
type Clock struct {
	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration // at since
	since   time.Time
	pauses  int
	stopped bool
}

// NewClock calls expire when the limit has passed.
func NewClock(limit time.Duration, expire func()) *Clock {
	return &Clock{left: limit, since: time.Now(), timer: time.AfterFunc(limit, expire)}
}

// Pause holds the clock until resume is called. Pauses may overlap.
func (c *Clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			if c.since = time.Now(); !c.stopped {
				c.timer.Reset(c.left)
			}
		}
	}
}

// Stop ends the count, and reports whether the time had run out.
func (c *Clock) Stop() (spent bool) {
	defer c.Pause()()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	return c.left <= 0
}
