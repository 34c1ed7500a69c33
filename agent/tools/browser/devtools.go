package browser

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxMessage bounds one message from Chromium, of which a page's snapshot is the largest.
const maxMessage = 64 << 20

var errClosed = errors.New("the browser has closed; start again with browser_open")

// params are a command's arguments.
type params = map[string]any

// sessionID names a tab on the wire. The empty one is the browser itself.
type sessionID string

// message is a reply if it has an id, and otherwise an event.
type message struct {
	ID      int             `json:"id"`
	Session sessionID       `json:"sessionId"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *refusalError   `json:"error"`
}

// refusalError is Chromium's answer to a command that it did not carry out.
type refusalError struct{ Message string }

func (r *refusalError) Error() string { return "Chromium answered: " + r.Message }

// devtools speaks the DevTools protocol over a pipe, as JSON messages that each end in NUL.
type devtools struct {
	out    io.Writer
	closed chan struct{}
	cause  error // set before closed is

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
}

func newDevtools(out io.Writer) *devtools {
	return &devtools{out: out, closed: make(chan struct{}), waiting: map[int]chan message{}}
}

// listen reads until the pipe ends. It passes on events in order, so event must not wait for a reply.
func (d *devtools) listen(in io.Reader, event func(message)) {
	defer close(d.closed)
	messages := bufio.NewScanner(in)
	messages.Buffer(nil, maxMessage)
	messages.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	for messages.Scan() {
		var m message
		if json.Unmarshal(messages.Bytes(), &m) != nil {
			break
		}
		if m.ID == 0 {
			event(m)
		} else if reply := d.forget(m.ID); reply != nil {
			reply <- m
		}
	}
	if d.cause = errClosed; errors.Is(messages.Err(), bufio.ErrTooLong) {
		d.cause = fmt.Errorf("the page is larger than %d MiB, so %w", maxMessage>>20, errClosed)
	}
}

// call sends a command, and reads its reply into result unless that is nil.
func (d *devtools) call(ctx context.Context, session sessionID, method string, args params, result any) error {
	return d.send(ctx, session, method, args, result)()
}

// send is the first half of call, and returns the second.
func (d *devtools) send(ctx context.Context, session sessionID, method string, args params, result any) (wait func() error) {
	reply := make(chan message, 1)
	d.mu.Lock()
	d.lastID++
	id := d.lastID
	d.waiting[id] = reply
	d.mu.Unlock()

	command, err := json.Marshal(struct {
		ID      int       `json:"id"`
		Session sessionID `json:"sessionId,omitempty"`
		Method  string    `json:"method"`
		Params  params    `json:"params,omitempty"`
	}{id, session, method, args})
	if err == nil && ctx.Err() == nil {
		if _, err = d.out.Write(append(command, 0)); err != nil {
			err = errClosed
		}
	}
	return func() error {
		defer d.forget(id)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-d.closed:
			return d.cause
		case m := <-reply:
			if m.Error != nil {
				return m.Error
			} else if result == nil {
				return nil
			}
			return json.Unmarshal(m.Result, result)
		}
	}
}

// forget stops waiting for a reply, and returns where it was to go: nil if nobody waited.
func (d *devtools) forget(id int) chan message {
	d.mu.Lock()
	defer d.mu.Unlock()
	reply := d.waiting[id]
	delete(d.waiting, id)
	return reply
}
