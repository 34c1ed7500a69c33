// Package meter counts what the process does, for Prometheus.
package meter

import (
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"
)

// Label values come only from Reprise's own fixed sets, so the number of series is bounded.

// Transition counts a committed audit entry.
func Transition[Kind, State ~string](kind Kind, to State) {
	metrics.GetOrCreateCounter(fmt.Sprintf(`reprise_transitions_total{kind=%q,to=%q}`, kind, to)).Inc()
}

// Outcome is what became of an attempt to deliver a card.
type Outcome string

// The outcomes.
const (
	Sent    Outcome = "sent"
	Limited Outcome = "rate_limited"
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
)

// Delivery counts an attempt to deliver a card.
func Delivery[Platform ~string](platform Platform, outcome Outcome) {
	metrics.GetOrCreateCounter(fmt.Sprintf(`reprise_deliveries_total{platform=%q,outcome=%q}`, platform, outcome)).Inc()
}

var (
	// Conversations is how many have work in this process.
	Conversations = metrics.NewGauge("reprise_active_conversations", nil)
	// Turnaways counts the requests that were refused because of a backlog.
	Turnaways = metrics.NewCounter("reprise_backlog_refusals_total")

	commits = metrics.NewPrometheusHistogram("reprise_commit_seconds")
)

// Commit times a conversation's transaction.
func Commit(began time.Time) { commits.UpdateDuration(began) }

// Serve answers a scrape.
func Serve(w http.ResponseWriter, _ *http.Request) {
	metrics.ExposeMetadata(true)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	metrics.WritePrometheus(w, true)
}
