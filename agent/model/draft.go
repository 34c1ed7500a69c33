package model

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	// maxReply bounds a reply's text, calls and reasoning together.
	maxReply = 4 << 20
	maxCalls = 1024
)

var (
	errTooLarge = errors.New("reply too large")
	errCut      = errors.New("stream cut")
	errCallCut  = errors.New("call cut by the length limit")
	errFiltered = errors.New("stopped by a content filter")
)

// ending is why a provider said it stopped. If it says so twice, the greater holds.
type ending int

const (
	unsaid ending = iota
	finished
	atLimit
	filtered
	aborted
)

// draft is a reply as it arrives.
type draft struct {
	onText  func(string)
	noCalls bool

	text      answer
	calls     []*draftCall
	byIndex   map[int]*draftCall
	reasoning reasoning
	usage     Usage
	ending    ending
	size      int
	whole     bool // the stream ended well, so every call is complete
}

type draftCall struct {
	id, name string
	args     []byte
	extra    json.RawMessage
}

// readStream gives each event to read, until the stream ends or read returns
// errDone, and then judges whether the reply is whole.
func (d *draft) readStream(body io.Reader, read func(event []byte) error) error {
	stream := events{r: bufio.NewReader(body)}
	for {
		event, err := stream.next()
		if err == nil {
			err = read(event)
		}
		if d.size > maxReply || len(d.calls) > maxCalls {
			return errTooLarge
		}
		if err != nil {
			return d.end(err)
		}
	}
}

// end judges a stream that stopped with err. Some good streams lack [DONE] and
// some lack a reason for stopping, but one without both was cut.
func (d *draft) end(err error) error {
	if _, refused := errors.AsType[*refusal](err); refused || errors.Is(err, errTooLarge) {
		return err
	}
	if d.ending == unsaid && !errors.Is(err, errDone) {
		return errors.Join(errCut, err)
	}
	if d.noCalls {
		d.calls = nil // some providers ignore tool_choice
	}
	switch {
	case d.ending == filtered:
		return errFiltered
	case d.ending == atLimit && len(d.calls) > 0:
		return errCallCut
	case d.ending == aborted, slices.ContainsFunc(d.calls, d.isHalf):
		return errCut
	}
	d.whole = true
	if d.ending != atLimit && d.text.release() {
		d.onText(d.text.visible())
	}
	return nil
}

// isHalf tells a cut call from one whose arguments the model wrote badly. A
// gateway may add [DONE] to a cut stream, so only a stated ending excuses them.
func (d *draft) isHalf(c *draftCall) bool {
	return c.name == "" || (d.ending == unsaid && len(c.args) > 0 && !json.Valid(c.args))
}

func (d *draft) addText(s string) {
	d.size += len(s)
	if d.text.add(s) {
		d.onText(d.text.visible())
	}
}

func (d *draft) startCall(index *int) *draftCall {
	call := &draftCall{}
	d.calls = append(d.calls, call)
	if index != nil {
		if d.byIndex == nil {
			d.byIndex = map[int]*draftCall{}
		}
		d.byIndex[*index] = call
	}
	return call
}

// reply is what has arrived whole. Its call ids are new to history.
func (d *draft) reply(provider string, history []Message) Reply {
	reply := Reply{Text: d.text.visible(), Truncated: d.ending == atLimit, Usage: d.usage}
	ids := idSet{}
	for _, m := range history {
		for _, c := range m.Calls {
			ids[c.ID] = true
		}
	}
	for _, c := range d.calls {
		if !d.whole && (c.name == "" || !isObject(string(c.args))) {
			continue
		}
		call := Call{ID: ids.claim(c.id), Name: c.name, Args: string(c.args)}
		if strings.TrimSpace(call.Args) == "" {
			call.Args = "{}"
		}
		reply.Calls = append(reply.Calls, call)
		d.reasoning.sign(call.ID, c.extra)
	}
	d.reasoning.Think = d.text.hidden()
	reply.Reasoning = d.reasoning.seal(provider)
	return reply
}
