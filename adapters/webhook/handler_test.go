package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

const (
	testToken  = "token-7c1e"
	testSecret = "It's a Secret to Everybody"
	small      = `{"title":"Disk full"}`
)

var bearer = []string{"Authorization", "Bearer " + testToken}

// rig is a handler, and a record of what it delivers and logs.
type rig struct {
	http.Handler
	alerts []Alert
	fail   error
	log    strings.Builder
}

func newRig() *rig {
	hooks := map[string]Hook{"ops": {Token: testToken, Secret: testSecret}, "token": {Token: testToken}, "secret": {Secret: testSecret}, "bare": {}}
	r := &rig{}
	r.Handler = Handler(func(name string) (Hook, bool) {
		hook, ok := hooks[name]
		return hook, ok
	}, func(_ context.Context, _ string, a Alert) error {
		if slices.ContainsFunc(r.alerts, func(b Alert) bool { return b.Key == a.Key && b.Delivery != a.Delivery }) {
			return chat.ErrTaken
		}
		r.alerts = append(r.alerts, a)
		return r.fail
	}, slog.New(slog.NewTextHandler(&r.log, nil)))
	return r
}

func (r *rig) post(hook, body string, headers ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodPost, "/hooks/"+hook, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	r.ServeHTTP(answer, request)
	return answer
}

// alertOf is what a hook delivers for a body.
func alertOf(t *testing.T, body string, headers ...string) Alert {
	t.Helper()
	r := newRig()
	if answer := r.post("ops", body, append(headers, bearer...)...); answer.Code != http.StatusOK || len(r.alerts) != 1 {
		t.Fatalf("%d %s", answer.Code, answer.Body)
	}
	return r.alerts[0]
}

func sign(secret, message string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(message))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func TestCredentials(t *testing.T) {
	const github, grafana, stamp = "X-Hub-Signature-256", "X-Grafana-Alerting-Signature", "X-Grafana-Alerting-Timestamp"
	const pagerDuty = "X-PagerDuty-Signature"
	basic := func(pair string) []string {
		return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(pair))}
	}
	stamped := func(age time.Duration) []string {
		at := fmt.Sprint(time.Now().Add(-age).Unix())
		return []string{stamp, at, grafana, sign(testSecret, at+":"+small)}
	}
	unknown := newRig().post("nobody", small, bearer...)
	for _, c := range []struct {
		name, hook string
		headers    []string
		ok         bool
	}{
		{"bearer", "token", bearer, true},
		{"trailing slash, lower case", "ops/", []string{"Authorization", "bearer " + testToken}, true},
		{"basic", "token", basic("anyone:" + testToken), true},
		{"GitHub", "secret", []string{github, "sha256=" + sign(testSecret, small)}, true},
		{"Grafana", "ops", []string{grafana, sign(testSecret, small)}, true},
		{"Grafana with a time", "secret", stamped(0), true},
		{"Sentry", "secret", []string{"Sentry-Hook-Signature", sign(testSecret, small), "Sentry-Hook-Timestamp", "1"}, true},
		{"PagerDuty", "secret", []string{pagerDuty, "v1=" + sign(testSecret, small)}, true},
		{"PagerDuty with two secrets", "secret", []string{pagerDuty, "v1=" + sign("old", small) + ", v1=" + sign(testSecret, small)}, true},
		{"PagerDuty with other secrets", "secret", []string{pagerDuty, "v1=" + sign("old", small) + ",v1=,"}, false},
		{"old time", "secret", stamped(time.Hour), false},
		{"future time", "secret", stamped(-time.Hour), false},
		{"nothing", "ops", nil, false},
		{"wrong token", "ops", []string{"Authorization", "Bearer " + testToken + "x"}, false},
		{"token as user", "ops", basic(testToken + ":"), false},
		{"another body", "ops", []string{github, "sha256=" + sign(testSecret, "{}")}, false},
		{"short signature", "ops", []string{grafana, sign(testSecret, small)[:32]}, false},
		{"empty token", "secret", basic(":"), false},
		{"empty secret", "token", []string{grafana, sign("", small)}, false},
		{"no credentials set", "bare", nil, false},
	} {
		r := newRig()
		answer := r.post(c.hook, small, c.headers...)
		if (answer.Code == http.StatusOK) != c.ok || (len(r.alerts) == 1) != c.ok || strings.Contains(r.log.String(), testToken) {
			t.Errorf("%s: %d, %d alerts, log %q", c.name, answer.Code, len(r.alerts), r.log.String())
		}
		if got, want := fmt.Sprint(answer.Code, answer.Header(), answer.Body), fmt.Sprint(http.StatusUnauthorized, unknown.Header(), unknown.Body); !c.ok && got != want {
			t.Errorf("%s: %s differs from an unknown hook's %s", c.name, got, want)
		}
	}
}

func TestGitHubsFormIsSignedAsSent(t *testing.T) {
	r, body := newRig(), "payload="+url.QueryEscape(small)
	r.post("secret", body, "X-Hub-Signature-256", "sha256="+sign(testSecret, body))
	if len(r.alerts) != 1 || string(r.alerts[0].Body) != small {
		t.Errorf("delivered %+v", r.alerts)
	}
}

func TestSignedRequestCountsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		send := func(r *rig, body, id string) int {
			time.Sleep(time.Hour) // on the fake clock
			return r.post("secret", body, "X-Hub-Signature-256", "sha256="+sign(testSecret, body), "X-GitHub-Delivery", id).Code
		}
		for body, again := range map[string]int{small: http.StatusConflict, notification("g", "a firing 09:00"): http.StatusOK} {
			r, restarted := newRig(), newRig()
			got := []int{send(r, body, "1"), send(r, body, "1"), send(r, body, "2"), send(r, body, ""), send(restarted, body, "3")}
			if want := []int{200, 200, again, again, 200}; !slices.Equal(got, want) {
				t.Errorf("%s: answers %v, want %v", body, got, want)
			}
			for _, a := range append(r.alerts, restarted.alerts...) {
				if a.Key != r.alerts[0].Key {
					t.Errorf("%s counts twice", body)
				}
			}
		}

		r := newRig()
		send(r, `{"zen":"Keep it simple.","hook_id":1}`, "ping")
		send(r, notification("g", "a firing 09:00"), "same")
		send(r, notification("g", "a firing 15:00"), "same")
		for range 2 { // one body, signed with the time
			time.Sleep(time.Second)
			at := fmt.Sprint(time.Now().Unix())
			r.post("secret", small, "X-Grafana-Alerting-Timestamp", at, "X-Grafana-Alerting-Signature", sign(testSecret, at+":"+small))
		}
		if len(r.alerts) != 4 || r.alerts[0].Key == r.alerts[1].Key || r.alerts[2].Key == r.alerts[3].Key {
			t.Errorf("a ping and two alerts that each fired again gave %+v", r.alerts)
		}
	})
}

func TestPagerDutysRetryIsARepeat(t *testing.T) {
	const event = `{"event": {"id": %q, "event_type": "incident.triggered", "occurred_at": "2026-10-02T18:45:22Z", "data": {"id": "P1"}}}`
	key := func(id string, after time.Duration) string {
		a, _ := parse(request{hook: "ops", body: fmt.Appendf(nil, event, id), at: time.Now().Add(after)})
		return a.Key
	}
	if key("a", 0) != key("a", time.Hour) || key("a", 0) == key("b", 0) {
		t.Error("an event's id is not its key")
	}
}

func TestRefusals(t *testing.T) {
	r := newRig()
	server := httptest.NewServer(r)
	defer server.Close()
	full := `"` + strings.Repeat("x", maxBody-2) + `"`
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", "/hooks/ops", full, 200}, {"POST", "/hooks/ops", full + " ", 413}, {"POST", "/hooks/nobody", full + " ", 413},
		{"POST", "/hooks/ops", "", 400}, {"POST", "/hooks/ops", "{} {}", 400}, {"POST", "/hooks/ops", strings.Repeat("[", maxBody), 400},
		{"GET", "/hooks/ops", "", 405}, {"POST", "/hooks/", small, 404}, {"POST", "/hooks/ops/more", small, 404},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), c.method, server.URL+c.path, strings.NewReader(c.body))
		request.SetBasicAuth("", testToken)
		answer, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if answer.Body.Close(); answer.StatusCode != c.status {
			t.Errorf("%s %s %.10q: %d, want %d", c.method, c.path, c.body, answer.StatusCode, c.status)
		}
	}
	if len(r.alerts) != 1 {
		t.Errorf("%d alerts were delivered", len(r.alerts))
	}
}

func TestAFailedDeliveryAsksForARetry(t *testing.T) {
	r := newRig()
	r.fail = errors.New("disk on fire")
	answer := r.post("ops", small, bearer...)
	if answer.Code != http.StatusServiceUnavailable || strings.Contains(answer.Body.String(), "fire") || !strings.Contains(r.log.String(), "disk on fire") {
		t.Errorf("%d %s, log %q", answer.Code, answer.Body, r.log.String())
	}
}

func TestEachHookHasItsOwnRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		for range burst {
			r.post("ops", small) // refused, and so not counted
			r.post("ops", small, bearer...)
		}
		over := r.post("ops", small, bearer...)
		if over.Code != http.StatusTooManyRequests || over.Header().Get("Retry-After") != "1" || len(r.alerts) != burst {
			t.Errorf("%d after %d alerts", over.Code, len(r.alerts))
		}
		if other := r.post("token", small, bearer...); other.Code != http.StatusOK || r.alerts[burst].Key == r.alerts[0].Key {
			t.Errorf("another hook: %d, or it shares a key", other.Code)
		}
		time.Sleep(time.Second) // on the fake clock
		if later := r.post("ops", small, bearer...); later.Code != http.StatusOK {
			t.Errorf("a second later: %d", later.Code)
		}
	})
}
