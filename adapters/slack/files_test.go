package slack

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/slacktest"
)

var samples = slacktest.File{Name: "samples.csv", Data: []byte("id,Cr\n1,\x00\xff\n")}

func (r *rig) download(m slacktest.Message) ([]byte, error) {
	return r.adapter.Download(r.t.Context(), chat.Attachment{Ref: m.Files[0].ID})
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if !isRefusal(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}

func TestSharedFilesAreReadHoweverTheyArrive(t *testing.T) {
	r := newRig(t, slacktest.Options{Retries: []time.Duration{}})
	stop := r.listen()
	root := r.Share(r.alice, r.ops, "@reprise live", samples)
	stub := r.ShareReply(r.External("eve"), root, "stub", samples)
	r.hear("stub")
	stop()
	missed := r.ShareReply(r.alice, root, "missed", samples)
	r.restart(func(*Config) {})
	r.listen()
	events, err := r.adapter.History(t.Context(), r.top().Thread.Channel, chat.MessageID(root.TS), chat.MessageID(missed.TS))
	if err != nil || len(events) != 2 || root.Text != "@reprise live\nsamples.csv" {
		t.Fatal(events, err, root)
	}
	for _, e := range append(events, r.hear("live"), r.hear("stub"), r.hear("missed")) {
		name := samples.Name
		if e.Text == "stub" {
			name = stub.Files[0].ID
		}
		if len(e.Files) != 1 || e.Files[0].Name != name || e.Attached != "" {
			t.Fatalf("heard %+v", e)
		}
		if data, err := r.adapter.Download(t.Context(), e.Files[0]); err != nil || !bytes.Equal(data, samples.Data) {
			t.Errorf("%s: got %q, %v", e.Text, data, err)
		}
	}
}

func TestUnreadableFileIsRefused(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	for _, c := range []struct {
		file slacktest.File
		want string
	}{
		{slacktest.File{Locked: true}, "does not let the bot read"},
		{slacktest.File{External: true}, "Upload a copy"},
		{slacktest.File{URL: elsewhere.URL}, "Upload a copy"},
		{slacktest.File{Size: chat.MaxFile + 1}, "over 50 MiB"},
		{slacktest.File{Size: 1, Data: make([]byte, chat.MaxFile+1)}, "over 50 MiB"},
	} {
		_, err := r.download(r.Share(r.alice, r.ops, "", c.file))
		wantRefusal(t, err, c.want)
	}
	m := r.Share(r.alice, r.ops, "", samples)
	r.Delete(m)
	_, err := r.download(m)
	wantRefusal(t, err, "share it again")
}

func TestDownloadMayPassOrBeRateLimited(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := r.Share(r.alice, r.ops, "", samples)
	r.Inject(slacktest.Download, slacktest.Fault{Status: http.StatusBadGateway}, slacktest.Fault{RetryAfter: time.Second})
	for _, want := range []bool{false, true} {
		_, err := r.download(m)
		if _, limited := errors.AsType[*chat.RateLimitedError](err); err == nil || isRefusal(err) || limited != want {
			t.Errorf("got %v", err)
		}
	}
}

func TestTokenGoesOnlyToFileHosts(t *testing.T) {
	config := Config{APIURL: "https://proxy.example/api/"}
	for address, want := range map[string]bool{
		"https://files.slack.com/a": true, "https://proxy.example/a": true,
		"http://files.slack.com/a": false, "http://proxy.example/a": false, "https://proxy.example:8443/a": false,
		"https://files.slack.com.a.example/": false, "https://files.slack.com@a.example/": false, "": false, ":": false,
	} {
		if config.isFileHost(address) != want {
			t.Errorf("%q: want %t", address, want)
		}
	}
}

func TestBotRunsWithoutTheFileScopes(t *testing.T) {
	app := slacktest.Manifest(t)
	app.Scopes = slices.DeleteFunc(app.Scopes, func(scope string) bool { return strings.HasPrefix(scope, "files:") })
	r := newRig(t, slacktest.Options{App: &app})
	r.listen()
	_, err := r.download(r.Share(r.alice, r.ops, "", samples))
	wantRefusal(t, err, "lacks the scope files:read")
	wantRefusal(t, r.try(r.top(), chart), "lacks the scope files:write")
	r.Say(r.alice, r.ops, "still there")
	r.hear("still there")
}
