package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tool"
)

const (
	maxTyped  = 64 << 10 // bytes
	maxFilled = 8 << 10
)

//go:embed act.js
var actScript string

var errChanged = errors.New("the page has changed since it was last read, so nothing was done; read it again")

// verb is something that is done to an element.
type verb string

const (
	click verb = "click"
	write verb = "type"
	fill  verb = "fill"
)

func (v verb) suits(e element) bool {
	return v == click || e.role == "field" || e.role == "password" || v == write && e.role == "select"
}

// action is a call of browser_click, browser_type or browser_fill, matched with the page that the model was shown.
type action struct {
	verb    verb
	view    *view
	element element
	text    string // or the secret's placeholder
	enter   bool
	site    string // the origin that a secret is for
}

func newAction(v verb, shown *view, args tool.Args) (a action, err error) {
	given := gjson.ParseBytes(args)
	a = action{verb: v, view: shown, text: given.Get("text").Str, enter: given.Get("enter").Bool()}
	if v == fill {
		a.text = strings.TrimSpace(given.Get("secret").Str)
	}
	switch secret := tool.Placeholder.FindStringSubmatch(a.text); {
	case v == fill && (secret == nil || secret[0] != a.text || secret[1] != ""):
		return a, errors.New("the secret must be just {{secret:LABEL}}; browser_type enters other text")
	case v == write && secret != nil:
		return a, errors.New("browser_type does not fill in secrets; use browser_fill")
	case len(a.text) > maxTyped:
		return a, fmt.Errorf("the text is longer than %d KiB; shorten it", maxTyped>>10)
	}
	if a.element, err = shown.find(given.Get("element").String(), v.suits); err != nil {
		return a, err
	}
	if !v.suits(a.element) {
		return a, fmt.Errorf("[%s] takes no text; choose a field, or use browser_click", a.element)
	}
	if v == fill {
		if _, _, err := confine.ParseURL(a.element.frame.SecurityOrigin); err != nil {
			return a, errors.New("the field's frame belongs to no site, so no secret may go there")
		}
		a.site = a.element.frame.SecurityOrigin
	}
	return a, nil
}

// access allows no remembered approval, and names no target, if the element is not known.
func (v verb) access(shown *view, args tool.Args) tool.Access {
	access := tool.Access{Once: true}
	if v == fill {
		access.Secrets = tool.Labels(gjson.GetBytes(args, "secret").Str)
	}
	a, err := newAction(v, shown, args)
	if err != nil {
		return access
	}
	access.Target = shown.target(a.element)
	switch {
	case v == fill:
		access.URL, access.Scope, access.Once = a.site, "secrets on "+a.site, false
	case a.element.frame.ID == shown.main.ID && shown.url == shown.main.address() && strings.HasPrefix(shown.url, "http"):
		access.Scope, access.Once = "the page "+shown.url, false
	}
	return access
}

// act does an action, if its element is still the one that was shown.
func (b *browser) act(ctx context.Context, thread tool.Thread, a action) (page, error) {
	now, err := b.look(ctx)
	if err != nil {
		return page{}, err
	}
	e, err := now.find(strconv.Itoa(a.element.number), func(element) bool { return false })
	if err != nil || now.target(e) != a.view.target(a.element) {
		return page{}, errChanged
	}
	if a.verb == fill {
		if a.text, err = thread.Reveal(ctx, a.text, a.site); err != nil {
			return page{}, err
		} else if len(a.text) > maxFilled {
			return page{}, fmt.Errorf("the secret is longer than %d KiB, which no field takes", maxFilled>>10)
		}
		b.secrets.add(e.id, a.text)
	}
	object, err := now.tab.hold(ctx, e)
	if err != nil {
		return page{}, err
	}

	lost := b.proxy.lost.Load()
	b.setActing(true)
	defer b.setActing(false)
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{}
	}
	err = now.tab.call(ctx, "Runtime.callFunctionOn", params{
		"objectId": object, "functionDeclaration": actScript, "returnByValue": true, "userGesture": true,
		"arguments": []params{{"value": a.verb}, {"value": a.element.frame.address()}, {"value": a.site}, {"value": a.text}, {"value": a.enter}},
	}, &reply)
	if reply.Result.Value != "" {
		return page{}, fmt.Errorf("nothing was done to [%s]: %s", e, reply.Result.Value)
	} else if reply.ExceptionDetails != nil {
		err = errors.New("the page raised an error")
	}
	var after page
	if err == nil {
		after, err = b.settled(ctx)
	}
	if err == nil && b.proxy.lost.Load() > lost {
		err = errors.New("a request was sent, and no answer came")
	}
	if err != nil {
		return page{}, fmt.Errorf("the %s was %w before its result was seen: %w", a.verb, tool.ErrCutOff, err)
	}
	return after, nil
}

func (b *browser) setActing(acting bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.acting = acting
}

// hold returns a handle on an element that dies with its document.
func (t *tab) hold(ctx context.Context, e element) (string, error) {
	var world struct{ ExecutionContextID int }
	var resolved struct{ Object struct{ ObjectID string } }
	var frames map[string]frame
	err := t.call(ctx, "Page.createIsolatedWorld", params{"frameId": e.frame.ID, "worldName": "reprise"}, &world)
	if err == nil {
		err = t.call(ctx, "DOM.resolveNode", params{"backendNodeId": e.id.backend, "executionContextId": world.ExecutionContextID}, &resolved)
	}
	if err == nil {
		frames, err = t.frames(ctx) // the number would mean another node in another document
	}
	if refused(err) || err == nil && frames[e.frame.ID].LoaderID != e.id.loader {
		err = errChanged
	}
	return resolved.Object.ObjectID, err
}

func refused(err error) bool {
	_, ok := errors.AsType[*refusalError](err)
	return ok
}
