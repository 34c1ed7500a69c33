package record

import (
	"encoding/json"
	"time"
)

// TaskKind says what drives a task.
type TaskKind string

// The kinds of task.
const (
	Turn TaskKind = "turn" // a model
	Run  TaskKind = "run"  // a signed plan
)

// Task is a turn, a plan run or a subagent. All of it is done for one actor.
type Task struct {
	ID    TaskID   `json:"id"`
	Kind  TaskKind `json:"kind"`
	State State    `json:"state"`
	Actor UserID   `json:"actor"`
	// Root is the task at the top of the tree; ID itself unless Parent is set.
	Root   TaskID `json:"root"`
	Parent CallID `json:"parent,omitempty"`

	// Mode, Level and Tools are frozen when the task is made. Rights are not:
	// they are looked up at each call.
	Mode  Mode                `json:"mode"`
	Level Level               `json:"level"`
	Tools map[ToolName]Digest `json:"tools,omitempty"`

	Model    string   `json:"model,omitempty"`
	Skills   []string `json:"skills,omitempty"`    // those that its request invoked
	ReadOnly bool     `json:"read_only,omitempty"` // nothing else runs, as in plan mode
	// Aside marks one of two answers that are compared. It reads the conversation, and adds nothing to it.
	Aside bool   `json:"aside,omitempty"`
	Pair  string `json:"pair,omitempty"` // the same for both
	// Steers is the turn that takes this queued request in at its next step, if it gets that far.
	Steers TaskID `json:"steers,omitempty"`

	// Queued holds a turn's request until the turns before it have ended.
	Queued *Message `json:"queued,omitempty"`
	// Signature is the checkpoint at which a run's plan was signed.
	Signature CheckpointID `json:"signature,omitempty"`
	Authors   []UserID     `json:"authors,omitempty"` // who wrote that plan
	Planned   bool         `json:"planned,omitempty"` // it is a run, or works for one
	Run       *Replay      `json:"run,omitempty"`

	Usage   Usage     `json:"usage,omitzero"` // its own, without its subagents'
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Due     time.Time `json:"due,omitzero"`  // when it goes on, if it waits for a time
	Down    time.Time `json:"down,omitzero"` // since when its model has been

	Since int `json:"since,omitempty"` // the conversation's message count when the task was made
	Round int `json:"round"`           // the round in hand, from 1
	// Apart is the first round that came after a wait for a person. From then on
	// the model's words get cards of their own, below the card that asked.
	Apart int `json:"apart,omitempty"`

	Reason string `json:"reason,omitempty"` // why it ended as it did, or a caveat
	By     UserID `json:"by,omitempty"`     // who stopped it
}

// Replay is what a task of kind [Run] has besides.
type Replay struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Code    Code   `json:"code"` // its signature's, by which people name it
	Manner
	Lock string `json:"lock,omitempty"`

	Scheduled   time.Time `json:"scheduled"` // when it was due; set for every run
	LastSuccess time.Time `json:"last_success,omitzero"`

	Firing *Firing `json:"firing,omitempty"`
	Report *Report `json:"report,omitempty"`
	Sequel Code    `json:"sequel,omitempty"` // the run that resumed it or rolled it back
}

// Manner says how a plan is run. The zero Manner runs it from the start.
type Manner struct {
	Dry      bool     `json:"dry,omitempty"`      // only its reads
	Earlier  []TaskID `json:"earlier,omitempty"`  // the runs that it carries on from, oldest first
	Rollback bool     `json:"rollback,omitempty"` // only its on_failure
	// Schedule is set for a run of a schedule or trigger, and on the offer that is signed for one.
	// It, not [Replay.Scheduled], marks the runs whose shell sees only their own folder.
	Schedule ScheduleID `json:"schedule,omitempty"`
}

// Report is Markdown with values in it: each of Values follows one of Texts.
type Report struct {
	Texts  []string          `json:"texts"`
	Values []json.RawMessage `json:"values,omitempty"`
}

// Scope is the transcript that the task reads and writes: its own for a
// subagent or an aside, and otherwise the conversation's, which is "".
func (t Task) Scope() TaskID {
	if t.Parent != "" || t.Aside {
		return t.ID
	}
	return ""
}

// SetApart notes that the task has had to wait; see [Task.Apart].
func (t *Task) SetApart() {
	if t.Apart == 0 && t.Kind == Turn && t.Parent == "" {
		t.Apart = t.Round
	}
}

// Call is one use of a tool. In a run, one with no tool records what the plan did by itself: a check, a wait or a skip.
type Call struct {
	ID    CallID `json:"id"`
	Task  TaskID `json:"task"`
	State State  `json:"state"`
	Round int    `json:"round"`
	// Label is the driver's name for the call: a provider's id or a step's.
	Label string          `json:"label"`
	Tool  ToolName        `json:"tool"`
	Args  json.RawMessage `json:"args"`

	Step *Occurrence `json:"step,omitempty"`
	Due  time.Time   `json:"due,omitzero"` // it does not start before then

	Effect   Effect    `json:"effect,omitempty"`
	Consent  *Consent  `json:"consent,omitempty"`
	Releases []Consent `json:"releases,omitempty"` // by the owners of its secrets
	Answers  Answers   `json:"answers,omitempty"`

	Attempts int           `json:"attempts,omitempty"`
	Took     time.Duration `json:"took,omitempty"`
	Output   Digest        `json:"output,omitempty"`
	Artifact string        `json:"artifact,omitempty"` // the table or image in its output
	Gist     string        `json:"gist,omitempty"`     // the start of its output
	Diff     string        `json:"diff,omitempty"`     // the start of its change to a file
	Reason   string        `json:"reason,omitempty"`   // why it is in its state
	By       UserID        `json:"by,omitempty"`       // who denied or stopped it
}

// Tag is the short name by which people point at the call.
func (c Call) Tag() string { return tag(c.ID) }

// Tag is the short name by which people point at the task.
func (t Task) Tag() string { return tag(t.ID) }

func tag[ID ~string](id ID) string { return "#" + string(id[len(id)-6:]) }

// Occurrence places a call within its plan, and holds what the plan asks of it.
type Occurrence struct {
	Index int       `json:"index"`
	Item  int       `json:"item,omitempty"`
	Items int       `json:"items,omitempty"` // how many its for_each has
	Name  string    `json:"name,omitempty"`  // the start of the item
	Try   int       `json:"try,omitempty"`   // how many came before it
	Since time.Time `json:"since,omitzero"`  // when the first of them was made

	Timeout  time.Duration `json:"timeout,omitempty"`
	Expect   []int         `json:"expect,omitempty"`
	Confirm  bool          `json:"confirm,omitempty"`
	Polled   bool          `json:"polled,omitempty"`
	Final    bool          `json:"final,omitempty"`    // it took effect, so it is not tried again
	Together bool          `json:"together,omitempty"` // it may run beside the others of its round
}

// CodeFields lists the fields of an output that [Occurrence.Expect] is about.
func CodeFields() []string { return []string{"exit_code", "status"} }

// Consent is a person's approval of a call, or their signature on its plan.
type Consent struct {
	By UserID `json:"by"`
	// Binding covers all that was shown. The consent holds only while the call still has it.
	Binding    Digest `json:"binding"`
	Signed     bool   `json:"signed,omitempty"`
	Remembered bool   `json:"remembered,omitempty"`
	// Unattended marks a signature that covers any arguments, with these scripts.
	Unattended bool              `json:"unattended,omitempty"`
	Scripts    map[string]Digest `json:"scripts,omitempty"`
	// Second reports that By neither asked for the thing nor wrote it.
	Second bool `json:"second,omitempty"`
}

// Output is what a call returned.
type Output struct {
	Fields json.RawMessage
	// Excerpt is the output as text, clipped for the model. It is stored so that
	// a prompt neither loads whole outputs nor changes between rounds.
	Excerpt string
}

// Usage is what models were asked for.
type Usage struct {
	Input, Output int64   // tokens
	Cost          float64 // in the currency of the config's prices
}

// Plus is the sum of two.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.Cost + v.Cost}
}
