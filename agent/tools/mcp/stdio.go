package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/reprise/reprise/agent/confine"
)

const (
	maxStderr = 2 << 10 // bytes shown with a problem
	exitGrace = 2 * time.Second
)

var errExited = errors.New("it exited")

// process is a server that runs as a child.
type process struct {
	exited chan struct{}
	stdout *os.File
	stderr *confine.Capture
}

func (s *server) spawn(ctx context.Context, c *connection) (transport.BidirectionalInterface, error) {
	env, err := s.secrets.fillAll(ctx, s.Env)
	if err != nil {
		return nil, err
	}
	theirStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, theirStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirStdin.Close(), stdin.Close())
	}
	c.process = &process{exited: make(chan struct{}), stdout: stdout, stderr: &confine.Capture{Limit: maxStderr}}
	go func() {
		defer close(c.process.exited)
		code, err := confine.Run(c.alive, s.Dir, confine.Command{
			Argv: s.Command, Env: env, Stdin: theirStdin, Stdout: theirStdout, Stderr: c.process.stderr, Grace: exitGrace,
		})
		if err == nil {
			err = fmt.Errorf("%w with code %d", errExited, code)
		}
		c.kill(err) // before the pipes close, so that whoever sees them closed finds the reason
		theirStdin.Close()
		theirStdout.Close()
	}()
	return lines(&boundedLines{r: stdout, exceeded: c.kill}, stdin), nil
}

// lines is a transport that reads and writes one message a line.
func lines(in io.Reader, out io.WriteCloser) *transport.Stdio {
	stdio := transport.NewIO(in, out, nil)
	transport.WithCommandLogger(quiet)(stdio)
	return stdio
}

// await gives a process whose input is closed some time to exit.
func (p *process) await() {
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
}

// release waits for a process that was killed.
func (p *process) release() {
	<-p.exited
	p.stdout.Close()
}

// boundedLines fails on a line longer than maxMessage, which mcp-go would buffer without end.
type boundedLines struct {
	r        io.Reader
	exceeded func(error)
	length   int
}

func (b *boundedLines) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		b.length = n - end - 1
	} else if b.length += n; b.length > maxMessage {
		err = errTooLarge
		b.exceeded(err)
	}
	return n, err
}
