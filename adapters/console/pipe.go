package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/reprise/reprise/bot/chat"
)

const byteOrderMark = "\ufeff"

// listenPipe sends each line once the one before it has settled, so that a
// script's `!approve` meets the question it answers.
func (a *Adapter) listenPipe(ctx context.Context, inbox chat.Inbox) error {
	lines := lineReader{in: bufio.NewReaderSize(a.config.In, len(byteOrderMark)+maxMessage+len("\r\n"))}
	if err := a.config.Session.Settled(ctx); err != nil {
		return fmt.Errorf("resume the conversation: %w", err)
	}
	for number := 1; ; number++ {
		line, err := lines.next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = a.sendLine(ctx, inbox, number, strings.TrimPrefix(line, byteOrderMark))
		}
		if err != nil {
			return fmt.Errorf("line %d of the input: %w", number, err)
		}
	}
}

func (a *Adapter) sendLine(ctx context.Context, inbox chat.Inbox, number int, line string) error {
	if why := flaw(line); why != "" {
		return a.say(fmt.Sprintf("Line %d was not sent: it %s", number, why))
	}
	if strings.TrimSpace(line) == "" {
		return nil
	}
	a.mu.Lock()
	secret := a.concealed != ""
	a.mu.Unlock()
	if err := a.commit(ctx, inbox, act{text: line, secret: secret}); err != nil {
		return err
	}
	return a.config.Session.Settled(ctx)
}

// lineReader reads lines in bounded memory: of one that overflows its buffer, only the start.
type lineReader struct {
	in      *bufio.Reader
	partway bool // the rest of an overlong line is still to be skipped
}

// next returns the next line without its ending. A read of standard input cannot be
// interrupted, so if ctx ends first, the read is left to end with the input or the process.
func (r *lineReader) next(ctx context.Context) (string, error) {
	type result struct {
		line string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		for {
			skipping := r.partway
			line, more, err := r.in.ReadLine()
			if r.partway = more; !skipping || err != nil {
				done <- result{string(line), err}
				return
			}
		}
	}()
	select {
	case read := <-done:
		return read.line, read.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
