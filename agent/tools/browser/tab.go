package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

const (
	maxTabs = 8
	// A page has settled once it has loaded and been quiet. One that polls or streams never does, so patience ends.
	quiet           = 250 * time.Millisecond
	requestPatience = 3 * time.Second
	loadPatience    = 10 * time.Second
	pollEvery       = 20 * time.Millisecond
)

var errNoPage = errors.New("no page is open in this conversation, or its browser was closed for lack of use; call browser_open first")

// tab is a page and what its events have told. Its id is also that of its main frame.
type tab struct {
	wire    *devtools
	id      string
	session sessionID

	// Under the browser's lock.
	prepared, loading bool
	requests          map[string]bool
	stirred           time.Time
	status            int
	fault             string // why its last document did not load
}

func (t *tab) call(ctx context.Context, method string, args params, result any) error {
	return t.wire.call(ctx, t.session, method, args, result)
}

// current is nil if no tab is open.
func (b *browser) current() *tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.tabs) == 0 {
		return nil
	}
	return b.tabs[len(b.tabs)-1]
}

// event follows what the tabs do. The commands that it sends fail only if their tab has gone.
func (b *browser) event(ctx context.Context, m message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := gjson.ParseBytes(m.Params)
	switch m.Method {
	case "Target.attachedToTarget":
		t := &tab{wire: b.devtools, id: p.Get("targetInfo.targetId").Str, session: sessionID(p.Get("sessionId").Str), requests: map[string]bool{}}
		if p.Get("targetInfo.browserContextId").Str != b.context || len(b.tabs) == maxTabs {
			go b.closeTab(ctx, t)
			return
		}
		b.tabs = append(b.tabs, t)
		go b.prepareTab(ctx, t)
	case "Target.detachedFromTarget":
		b.tabs = slices.DeleteFunc(b.tabs, func(t *tab) bool { return string(t.session) == p.Get("sessionId").Str })
	case "Inspector.targetCrashed":
		b.stop()
	case "Page.javascriptDialogOpening":
		// "Are you sure?" is part of the click that was approved. Nobody has agreed to any other question.
		kind := p.Get("type").Str
		accept := kind == "beforeunload" || kind == "confirm" && b.acting
		b.noteLocked(fmt.Sprintf("A dialog was %s: %s", map[bool]string{true: "accepted", false: "dismissed"}[accept], p.Get("message").Str))
		go func() { _ = b.call(ctx, m.Session, "Page.handleJavaScriptDialog", params{"accept": accept}, nil) }()
	case "Page.downloadWillBegin", "Page.fileChooserOpened":
		b.noteLocked("The browser neither downloads nor uploads files; http_request can read one.")
	default:
		if i := slices.IndexFunc(b.tabs, func(t *tab) bool { return t.session == m.Session }); i >= 0 {
			b.tabs[i].track(m.Method, p)
		}
	}
}

func (t *tab) track(event string, p gjson.Result) {
	request, main := p.Get("requestId").Str, p.Get("frameId").Str == t.id
	switch event {
	case "Page.frameStartedLoading":
		t.loading = t.loading || main
	case "Page.frameStoppedLoading":
		t.loading = t.loading && !main
	case "Network.requestWillBeSent":
		document := main && p.Get("type").Str == "Document"
		if document {
			clear(t.requests)
		}
		t.requests[request] = document
	case "Network.responseReceived":
		if t.requests[request] {
			t.status = int(p.Get("response.status").Int())
		}
	case "Network.loadingFailed":
		if t.requests[request] {
			t.fault = p.Get("errorText").Str
		}
		delete(t.requests, request)
	case "Network.loadingFinished":
		delete(t.requests, request)
	default:
		return
	}
	t.stirred = time.Now()
}

func (b *browser) prepareTab(ctx context.Context, t *tab) {
	// A tab that waits to be let go answers some commands only afterwards, so none waits for another.
	replies := []func() error{
		t.wire.send(ctx, t.session, "Page.enable", nil, nil),
		t.wire.send(ctx, t.session, "Network.enable", params{"maxTotalBufferSize": 0, "maxResourceBufferSize": 0, "maxPostDataSize": 1}, nil),
		t.wire.send(ctx, t.session, "Page.setInterceptFileChooserDialog", params{"enabled": true}, nil),
		t.wire.send(ctx, t.session, "Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil),
		t.wire.send(ctx, t.session, "Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil),
		t.wire.send(ctx, t.session, "Runtime.runIfWaitingForDebugger", nil, nil),
	}
	for _, reply := range replies {
		_ = reply() // fails only if the tab has gone
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t.prepared, t.stirred = true, time.Now()
}

func (b *browser) closeTab(ctx context.Context, t *tab) {
	_ = b.call(ctx, "", "Target.closeTarget", params{"targetId": t.id}, nil) // it may have closed itself
}

// firstTab closes the tabs that pages have opened, and returns the one that is left.
func (b *browser) firstTab(ctx context.Context) (*tab, error) {
	b.mu.Lock()
	tabs := b.tabs
	b.tabs = slices.Clone(tabs[:min(1, len(tabs))])
	b.mu.Unlock()
	if len(tabs) == 0 {
		if err := b.call(ctx, "", "Target.createTarget", params{"url": "about:blank", "browserContextId": b.context}, nil); err != nil {
			return nil, err
		}
	}
	for _, t := range tabs[min(1, len(tabs)):] {
		b.closeTab(ctx, t)
	}
	return b.await(ctx, func(*tab) bool { return true })
}

// settle waits for what a navigation or a click has set off.
func (b *browser) settle(ctx context.Context) error {
	start := time.Now()
	_, err := b.await(ctx, func(t *tab) bool {
		switch waited := time.Since(start); {
		case t.loading && waited > loadPatience:
			b.noteLocked("The page is still loading; read it again for more.")
			return true
		case t.loading || waited < quiet:
			return false
		case b.acting && waited > requestPatience && b.proxy.pending.Load() > 0:
			b.noteLocked("The page has sent a change that is still under way; read it again for the result, and do not repeat the action.")
			return true
		default:
			return len(t.requests) == 0 && time.Since(t.stirred) > quiet || waited > requestPatience
		}
	})
	return err
}

// await returns the tab in use once it is prepared and meets a condition, which is tested under the lock.
func (b *browser) await(ctx context.Context, condition func(*tab) bool) (*tab, error) {
	for tick := time.Tick(pollEvery); ; {
		t := b.current()
		if t == nil {
			return nil, errNoPage
		}
		b.mu.Lock()
		met := t.prepared && condition(t)
		b.mu.Unlock()
		if met {
			return t, nil
		}
		select {
		case <-tick:
		case <-b.closed:
			return nil, b.cause
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
