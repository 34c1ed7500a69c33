package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/reprise/reprise/agent/tool"
)

// running is a call that a server has been sent.
type running struct {
	server *server
	thread tool.Thread // may be nil
	token  string      // names it in news of progress
	began  time.Time

	// ctx ends with the call, or when the server has had its time.
	ctx context.Context
	end context.CancelCauseFunc

	clock  *tool.Clock
	asking sync.Mutex // held while a person thinks; guards the notes
	notes  []string   // what became of questions that got no answer
}

type runningKey struct{}

func (s *server) begin(ctx context.Context, call tool.Call) *running {
	r := &running{server: s, thread: call.Thread, token: rand.Text(), began: time.Now()}
	r.ctx, r.end = context.WithCancelCause(context.WithValue(ctx, runningKey{}, r))
	timeout := s.timeout(call.Timeout)
	r.clock = tool.NewClock(timeout, func() { r.end(s.late(timeout)) })
	return r
}

func (s *server) timeout(own time.Duration) time.Duration {
	return cmp.Or(own, s.Timeout, defaultTimeout)
}

func (s *server) late(timeout time.Duration) error {
	return fmt.Errorf("no answer within %s, the limit that mcp.%s.timeout sets", timeout, s.Name)
}

// pause stops the call's clock until resume is called. Questions take turns.
func (r *running) pause() (resume func()) {
	r.asking.Lock()
	proceed := r.clock.Pause()
	return func() {
		proceed()
		r.asking.Unlock()
	}
}

// finish takes down any open question. The thread is not used afterwards.
func (r *running) finish() (notes []string) {
	r.end(nil)
	r.clock.Stop()
	defer r.pause()()
	return r.notes
}

// calls are those that run on one connection.
type calls struct {
	mu      sync.Mutex
	running []*running
	idle    chan struct{} // closed when the last of them leaves
	// abandoned reports that the server may still be working on a call that has left.
	abandoned bool
	// muddled reports that a question was turned down for that reason.
	muddled   bool
	questions map[string]context.CancelFunc // by the id of the server's request
}

func (c *calls) enter(r *running) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.running) == 0 {
		c.idle = make(chan struct{})
	}
	c.running = append(c.running, r)
}

// leave reports whether the connection should now be replaced, so that questions work again.
func (c *calls) leave(r *running, abandoned bool) (replace bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandoned = c.abandoned || abandoned
	if c.running = slices.DeleteFunc(c.running, func(other *running) bool { return other == r }); len(c.running) > 0 {
		return false
	}
	close(c.idle)
	c.idle = nil
	return c.muddled
}

// busy returns a channel that is closed when no call runs, or nil if none does now.
func (c *calls) busy() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.idle
}

func (c *calls) anyBefore(t time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.running, func(r *running) bool { return r.began.Before(t) })
}

func (c *calls) progress(fields map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.running {
		if token, _ := fields["progressToken"].(string); token == r.token && r.thread != nil {
			r.thread.Progress(r.server.secrets.withoutTokens(progressText(fields)))
		}
	}
}

func progressText(fields map[string]any) string {
	message, _ := fields["message"].(string)
	done, _ := fields["progress"].(float64)
	count := fmt.Sprintf("%.10g", done)
	if total, _ := fields["total"].(float64); total > 0 {
		count += fmt.Sprintf(" of %.10g", total)
	}
	if message = strings.TrimSpace(message); message == "" {
		return count
	}
	return message + " (" + count + ")"
}

var errWhoseQuestion = errors.New("Reprise cannot tell which call this question belongs to, so it asked nobody; call the tool again, by itself")

// asker finds the call that a server's question belongs to, and a context that lasts while
// the answer is wanted. Only on a call's own HTTP stream does the protocol say which that
// is. Elsewhere it must be the only one that the server can be working on.
func (c *calls) asker(stream context.Context, id mcp.RequestId) (_ *running, _ context.Context, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, known := stream.Value(runningKey{}).(*running)
	if !known {
		if c.muddled = c.abandoned; c.abandoned || len(c.running) != 1 {
			return nil, nil, errWhoseQuestion
		}
		r = c.running[0]
	}
	ctx, cancel := context.WithCancel(r.ctx)
	if c.questions == nil {
		c.questions = map[string]context.CancelFunc{}
	}
	c.questions[id.String()] = cancel
	return r, ctx, nil
}

// withdraw ends a question.
func (c *calls) withdraw(id mcp.RequestId) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.questions[id.String()]; cancel != nil {
		cancel()
		delete(c.questions, id.String())
	}
}
