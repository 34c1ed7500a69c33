// Package webhook takes alerts over HTTP.
//
// A request is authenticated, limited and turned into a [chat.Alert], and is
// answered with success only once that has been delivered.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/reprise/reprise/bot/chat"
)

const (
	maxBody     = 1 << 20
	readTimeout = 30 * time.Second
	// Each hook takes a burst of requests, and then one a second.
	burst = 60
)

// Alert is what a request says.
type Alert = chat.Alert

type handler struct {
	find    func(name string) (Hook, bool)
	deliver func(ctx context.Context, name string, a Alert) error
	log     *slog.Logger

	limiters   sync.Map       // by name, of the hooks that have been authenticated
	complaints rate.Sometimes // so that strangers cannot fill the log
}

// Handler serves POST /hooks/NAME. It calls find and deliver concurrently.
// Repeats are delivered too: deliver tells them by [chat.Alert.Key], and returns nil once the alert is stored.
func Handler(find func(name string) (Hook, bool), deliver func(ctx context.Context, name string, a Alert) error, log *slog.Logger) http.Handler {
	h := &handler{find: find, deliver: deliver, log: log, complaints: rate.Sometimes{First: 10, Interval: time.Second}}
	mux := http.NewServeMux()
	mux.HandleFunc("/hooks/{name}", h.serve)
	mux.HandleFunc("/hooks/{name}/{$}", h.serve)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "There is nothing here. Send a POST to /hooks/NAME.", http.StatusNotFound)
	})
	return mux
}

// refusal is an answer other than success. Its text never repeats the request.
type refusal struct {
	status int
	text   string
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	admitted, no := h.admit(w, r, name)
	if no == nil {
		no = h.take(r.Context(), w, admitted)
	}
	if no != nil {
		h.complaints.Do(func() {
			h.log.Warn("Refused a webhook request", "hook", fmt.Sprintf("%.64s", name), "from", r.RemoteAddr, "reason", no.text)
		})
		http.Error(w, no.text, no.status)
	}
}

// take delivers what a request says, and answers it unless it is refused.
func (h *handler) take(ctx context.Context, w io.Writer, r request) *refusal {
	alert, ok := parse(r)
	if !ok {
		return &refusal{http.StatusBadRequest, "The body is not JSON. Send one JSON value, uncompressed."}
	}
	if isPing(alert) {
		fmt.Fprintln(w, "The hook works.")
		return nil
	}
	switch err := h.deliver(ctx, r.hook, alert); {
	case errors.Is(err, chat.ErrTaken):
		return &refusal{http.StatusConflict, "This signed body was taken before, and counts once. To send it as a new alert, put a time or an id in the body."}
	case err != nil:
		h.log.Error("Could not take an alert from a webhook", "hook", r.hook, "error", err)
		return &refusal{http.StatusServiceUnavailable, "The alert was not stored. Send it again; Reprise's log has the cause."}
	}
	fmt.Fprintln(w, "Accepted.")
	return nil
}

// admit counts a request against the rate only once it is authenticated, so
// that a stranger can neither use up a hook's allowance nor learn that it exists.
func (h *handler) admit(w http.ResponseWriter, r *http.Request, name string) (request, *refusal) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return request{}, &refusal{http.StatusMethodNotAllowed, "A hook takes only POST. Set that method in the sender."}
	}
	body, no := readBody(w, r)
	if no != nil {
		return request{}, no
	}
	now := time.Now()
	hook, known := h.find(name)
	seal, admitted := hook.admits(r, body, now)
	if !admitted || !known {
		w.Header().Set("WWW-Authenticate", `Basic realm="hooks"`)
		return request{}, &refusal{http.StatusUnauthorized, "There is no such hook, or the credential is wrong. " +
			"Check the name, and send its token as a bearer token or a basic auth password, or sign the body with its secret."}
	}
	limiter, _ := h.limiters.LoadOrStore(name, rate.NewLimiter(1, burst))
	if !limiter.(*rate.Limiter).AllowN(now, 1) {
		w.Header().Set("Retry-After", "1")
		return request{}, &refusal{http.StatusTooManyRequests, fmt.Sprintf(
			"This hook takes %d requests at once, and then one a second. Send it again later, or group the alerts.", burst)}
	}
	return request{hook: name, body: body, id: firstHeader(r.Header, "Idempotency-Key", "X-GitHub-Delivery"), seal: seal, at: now}, nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, *refusal) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout)) // a writer with no connection has no deadline
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &refusal{http.StatusRequestEntityTooLarge, "The body is over 1 MiB. Send less; in Alertmanager and Grafana, set the webhook's max alerts."}
	}
	if err != nil {
		return nil, &refusal{http.StatusRequestTimeout, fmt.Sprintf("The body did not arrive whole within %v. Send it again.", readTimeout)}
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

// firstHeader is the first of the named headers that has a value.
func firstHeader(header http.Header, names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(header.Get(name)); value != "" {
			return value
		}
	}
	return ""
}
