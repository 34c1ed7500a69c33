package model

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
)

// maxEvent leaves room for the last event of /responses, which repeats the
// whole reply and the tools.
const maxEvent = 16 << 20

// errDone is the [DONE] event.
var errDone = errors.New("end of stream")

// events reads server-sent events as providers write them: one data line each,
// with or without a blank line between.
type events struct {
	r       *bufio.Reader
	line    []byte
	started bool   // an event has begun
	stray   []byte // what came before that
}

// next returns the next event's data, which is valid until the next call.
func (e *events) next() ([]byte, error) {
	var isError bool
	for {
		line, err := e.readLine()
		if errors.Is(err, io.EOF) && !e.started && len(e.stray) > 0 {
			return nil, parseRefusal(http.StatusOK, e.stray)
		} else if err != nil {
			return nil, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch {
		case len(line) == 0:
			isError = false
		case string(field) == "event":
			e.started, isError = true, string(value) == "error"
		case string(field) == "data" && len(value) == 0:
			e.started = true
		case string(field) == "data":
			e.started = true
			if isError {
				return nil, parseRefusal(0, value)
			} else if string(value) == "[DONE]" {
				return nil, errDone
			}
			return value, nil
		case !e.started && len(field) > 0: // a line with no field is a comment
			if e.stray = append(append(e.stray, line...), '\n'); len(e.stray) > maxErrorBody {
				return nil, parseRefusal(http.StatusOK, e.stray)
			}
		}
	}
}

// readLine returns a trimmed line. The last one need not end in a newline.
func (e *events) readLine() ([]byte, error) {
	e.line = e.line[:0]
	for {
		part, err := e.r.ReadSlice('\n')
		e.line = append(e.line, part...)
		switch {
		case len(e.line) > maxEvent:
			return nil, errTooLarge
		case err == nil, errors.Is(err, io.EOF) && len(e.line) > 0:
			return bytes.TrimSpace(bytes.TrimPrefix(e.line, []byte("\ufeff"))), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}
