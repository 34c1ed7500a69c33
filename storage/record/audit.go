package record

import (
	"encoding/json"
	"time"
)

// EntryKind says what an audit entry is about.
type EntryKind string

// The kinds of entry.
const (
	EntryTask       EntryKind = "task"
	EntryCall       EntryKind = "call"
	EntryCheckpoint EntryKind = "checkpoint"
	EntrySetting    EntryKind = "setting"
	EntryPlan       EntryKind = "plan"     // a plan was saved, shared or removed
	EntrySchedule   EntryKind = "schedule" // a schedule or trigger was signed, paused, resumed, skipped or deleted
	EntryGrant      EntryKind = "grant"
	EntrySecret     EntryKind = "secret"  // one was stored, replaced or deleted; never its value
	EntryConfig     EntryKind = "config"  // the server's settings or roles have changed
	EntryRefusal    EntryKind = "refusal" // a person was refused a command or a press
)

// Entry is one line of the audit log. It is written once and names outputs only
// by digest, so its bytes stay the same when old outputs are deleted.
type Entry struct {
	ID           EntryID        `json:"id"`
	At           time.Time      `json:"at"`
	Channel      ChannelID      `json:"channel"`
	Conversation ConversationID `json:"conversation"`
	Thread       MessageID      `json:"thread,omitempty"`
	Message      MessageID      `json:"message,omitempty"` // the one that was written or pressed, if that led straight to this
	Kind         EntryKind      `json:"kind"`

	Task       TaskID       `json:"task,omitempty"`
	Root       TaskID       `json:"root,omitempty"` // of a subagent
	Step       string       `json:"step,omitempty"`
	Call       CallID       `json:"call,omitempty"`
	Checkpoint CheckpointID `json:"checkpoint,omitempty"`
	From       State        `json:"from,omitempty"`
	To         State        `json:"to,omitempty"`

	Actor UserID `json:"actor,omitempty"` // whose rights were used
	By    UserID `json:"by,omitempty"`    // who decided
	Mode  Mode   `json:"mode,omitempty"`
	Level Level  `json:"level,omitempty"`

	Tool    ToolName        `json:"tool,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"` // whole, on the first entry of a call or a plan
	Effect  Effect          `json:"effect,omitempty"`
	Binding Digest          `json:"binding,omitempty"`
	Plan    Digest          `json:"plan,omitempty"`
	Output  Digest          `json:"output,omitempty"`
	Reason  string          `json:"reason,omitempty"`
}
