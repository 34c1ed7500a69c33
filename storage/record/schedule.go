package record

import (
	"time"

	"github.com/reprise/reprise/internal/when"
)

// ReportMode says which successful runs of a schedule are shown. A failure always is.
type ReportMode string

// The report modes.
const (
	ReportAlways    ReportMode = "always"
	ReportOnChange  ReportMode = "on_change"
	ReportOnFailure ReportMode = "on_failure"
)

// ReportModes lists them.
func ReportModes() []ReportMode { return []ReportMode{ReportAlways, ReportOnChange, ReportOnFailure} }

// Terms is what a schedule's signature covers besides its plan and inputs.
type Terms struct {
	When  when.Spec   `json:"when,omitzero"`
	First []time.Time `json:"first,omitempty"` // the firings that the signer was shown

	Report ReportMode    `json:"report,omitempty"`
	To     ChannelID     `json:"to,omitempty"`    // where reports go, if elsewhere
	Queue  bool          `json:"queue,omitempty"` // an occurrence waits for the run before it, and is not skipped
	Grace  time.Duration `json:"grace,omitempty"` // how late one may start

	Trigger *Trigger `json:"trigger,omitempty"`
}

// Noun is what people call something with these terms.
func (t Terms) Noun() string {
	if t.Trigger != nil {
		return "trigger"
	}
	return "schedule"
}

// Words says when it fires.
func (t Terms) Words() string {
	switch trigger := t.Trigger; {
	case trigger == nil:
		return t.When.Words()
	case trigger.Webhook != "":
		return "on alerts to the webhook " + trigger.Webhook
	default:
		return "on posts by " + trigger.Bot.Local()
	}
}

// Local spells a time as the schedule's people read it.
func (t Terms) Local(at time.Time) string {
	if at = at.In(t.When.Zone()); at.Second() != 0 {
		return at.Format("Mon 2 Jan 2006 15:04:05 MST")
	}
	return at.Format("Mon 2 Jan 2006 15:04 MST")
}

// Trigger takes the place of a time: alerts set it off.
type Trigger struct {
	Webhook  string            `json:"webhook,omitempty"` // its name in the config
	Bot      UserID            `json:"bot,omitempty"`     // or whose posts in the channel
	Match    string            `json:"match,omitempty"`   // a pattern that the alert's text must hold
	Mapping  map[string]string `json:"mapping,omitempty"` // the path in the alert of each such input
	Cooldown time.Duration     `json:"cooldown"`
	Brief    string            `json:"brief,omitempty"` // for an investigation
}

// Source is the same for every trigger that hears the same alerts; empty for a schedule.
func (t Terms) Source(channel ChannelID) string {
	switch {
	case t.Trigger == nil:
		return ""
	case t.Trigger.Webhook != "":
		return "webhook " + t.Trigger.Webhook
	}
	return string(channel) + " " + string(t.Trigger.Bot)
}

// Schedule is a standing order to replay a plan, by the clock or on alerts.
type Schedule struct {
	ID      ScheduleID `json:"id"`
	Code    Code       `json:"code"` // that of its first signature
	Channel ChannelID  `json:"channel"`
	Direct  bool       `json:"direct,omitempty"` // the channel is its owner's DM
	Owner   UserID     `json:"owner"`
	Title   string     `json:"title"` // its plan and version
	// Signature is empty from when it is handed over until it is signed again. Offer stays.
	Signature CheckpointID `json:"signature,omitempty"`
	Offer     CheckpointID `json:"offer"`
	Terms

	Next     time.Time `json:"-"` // zero for a trigger, and while paused
	Paused   string    `json:"paused,omitempty"`
	Failures int       `json:"failures,omitempty"` // in a row

	Running ConversationID `json:"running,omitempty"`
	Queued  []Queued       `json:"queued,omitempty"`
	Skipped Missed         `json:"skipped,omitzero"` // while that runs

	LastSuccess time.Time `json:"last_success,omitzero"`
	LastRun     TaskID    `json:"last_run,omitempty"`
	LastReport  TaskID    `json:"last_report,omitempty"` // of those that are [Task.Plain]
	Doubted     TaskID    `json:"doubted,omitempty"`     // the latest run whose unknown outcome has paused it
	// Result is that of the latest success, and Before the one that it was compared with.
	Result Result `json:"result,omitzero"`
	Before Result `json:"before,omitzero"`
}

// Place names the processes that fire a channel's schedules: those on its platform, or the terminals in its folder.
func (id ChannelID) Place() string {
	if id.Platform() == Console {
		return string(id)
	}
	return string(id.Platform())
}

// Result is what a run found, for comparing with the next.
type Result struct {
	Digest Digest `json:"digest"` // of all of it
	Text   string `json:"text"`   // its start
}

// Queued is an occurrence that waits for the run before it.
type Queued struct {
	In     ConversationID `json:"in"`
	Firing Firing         `json:"firing"`
}

// Missed is a stretch of occurrences that did not run.
type Missed struct {
	Count    int       `json:"count"`
	From, To time.Time `json:",omitzero"`
}

// And adds a later stretch.
func (m Missed) And(later Missed) Missed {
	switch {
	case m.Count == 0:
		return later
	case later.Count == 0:
		return m
	}
	return Missed{m.Count + later.Count, m.From, later.To}
}

// Firing is one occurrence of a schedule or trigger, from when it is due to its report.
type Firing struct {
	Schedule ScheduleID `json:"schedule"`
	Due      time.Time  `json:"due,omitzero"` // zero if nothing is to run
	By       UserID     `json:"by,omitempty"` // who asked for it to run now
	Missed   Missed     `json:"missed,omitzero"`

	// These are set when it starts.
	Code        Code      `json:"code,omitempty"`
	Terms       Terms     `json:"terms,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`

	// And these when it has ended.
	Closed     bool     `json:"closed,omitempty"`
	Overlapped Missed   `json:"overlapped,omitzero"` // those skipped while it ran
	Report     CardID   `json:"report,omitempty"`    // empty if none was called for
	Diff       string   `json:"diff,omitempty"`
	Backlog    []TaskID `json:"backlog,omitempty"` // the latest of the runs whose reports it stands for
	Merged     int      `json:"merged,omitempty"`  // how many there are
}

// Plain reports whether a run simply went well, so that a later report can stand for its own.
func (t Task) Plain() bool { return t.State == Done && t.Reason == "" }

// Cue is an inbox item that a schedule sends itself.
type Cue struct {
	Firing *Firing `json:"firing,omitempty"`
	Moved  TaskID  `json:"moved,omitempty"` // a firing's run has stopped running
	Halt   UserID  `json:"halt,omitempty"`  // who stops that run
}
