package browser

import (
	"encoding/json"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/storage/record"
)

func TestAnIdleBrowserMakesRoom(t *testing.T) {
	s := newSite(t)
	s.page("/", "here")
	u := newUser(t, s.URL)
	for i := range maxBrowsers {
		u.id = record.ConversationID(strconv.Itoa(i))
		u.do("open", address(s.URL))
	}
	u.id = "late"
	u.fails("open", address(s.URL), "browsers are in use")
	u.pool.mu.Lock()
	idle := u.pool.browsers["1"]
	idle.lastUsed = time.Now().Add(-2 * yieldAfter)
	u.pool.mu.Unlock()
	u.do("open", address(s.URL), "here")
	<-idle.ended
	u.id = "1"
	u.fails("read", `{}`, "call browser_open first")
	u.id = "0"
	u.do("read", `{}`, "here")
}

func TestChromiumThatIsMissingOrBroken(t *testing.T) {
	bin, log := t.TempDir(), slog.New(slog.DiscardHandler)
	t.Setenv("PATH", bin)
	t.Setenv("CANARY", "the bot's own")
	if _, err := New(&confine.Network{}, t.TempDir(), log); err == nil || !strings.Contains(err.Error(), "Chromium is missing") {
		t.Errorf("got %v", err)
	}
	if err := os.WriteFile(filepath.Join(bin, "chromium"), []byte("#!/bin/sh\necho \"no libnss3 ($CANARY)\" >&2; exit 7"), 0o700); err != nil {
		t.Fatal(err)
	}
	s := newSite(t)
	u := newUser(t, s.URL)
	u.fails("open", address(s.URL), "status 7: no libnss3 ()")

	size := 0
	for _, defined := range u.pool.Tools() {
		size += len(defined.Name) + len(defined.Description) + len(defined.Schema)
	}
	if size >= 1500 {
		t.Errorf("the definitions take %d bytes of every model request", size)
	}
}

func TestOnlyAbandonedProfilesAreSwept(t *testing.T) {
	dir := t.TempDir()
	abandoned := filepath.Join(dir, "profile-old")
	if err := os.Mkdir(abandoned, 0o700); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		_, remove, err := newProfile(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(remove)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "profile-*")); len(left) != 2 || left[1] == abandoned {
		t.Errorf("left %v", left)
	}
}

// A public host cannot be dialled here, so this looks at which of the two checks refuses a loopback one.
func TestOpeningAHostLiftsOnlyTheNeedToBeListed(t *testing.T) {
	s := newSite(t)
	_, to, _ := confine.ParseURL(s.URL)
	p := newProxy(&confine.Network{}, nil)
	for _, want := range []string{"not in http.allow", "not a public address"} {
		if _, err := p.dial(t.Context(), "tcp", to.String()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		p.permit(to)
	}
}

func FuzzSnapshot(f *testing.F) {
	f.Add(`{"strings":["f","#document","A","#text","hun","ter2","href","/x","inline","visible"],"documents":[{"frameId":0,
		"nodes":{"parentIndex":[-1,0,1,1],"nodeName":[1,2,3,3],"nodeValue":[-1,-1,4,5],"attributes":[[],[6,7]],"contentDocumentIndex":{"index":[1],"value":[0]}},
		"layout":{"nodeIndex":[1,2,3],"styles":[[8,9],[8,9],[8,9]]}}]}`)
	f.Fuzz(func(t *testing.T, reply string) {
		var s snapshot
		if json.Unmarshal([]byte(reply), &s) != nil || len(s.Documents) == 0 {
			return
		}
		var known secrets
		known.add(nodeID{}, "hunter2")
		if v := newView(s.documents(map[string]frame{"f": {ID: "f", LoaderID: "l"}}), &known, &numbering{}); strings.Contains(v.text+v.title, "hunter2") {
			t.Errorf("the secret shows in %q", v.text)
		}
	})
}

func FuzzHide(f *testing.F) {
	f.Add(password)
	f.Add("12.4")
	f.Add("0\v0")
	f.Add("a\u2003b\u0085c\u00a0d")
	f.Fuzz(func(t *testing.T, secret string) {
		if secret = strings.TrimSpace(secret); secret == "" || strings.ToValidUTF8(secret, "") != secret {
			return
		}
		var known secrets
		known.add(nodeID{}, secret)
		for _, form := range []string{secret, squeeze(secret), url.QueryEscape(secret)} {
			if known.hide(form) == form {
				t.Errorf("%q shows as %q", secret, form)
			}
		}
	})
}
