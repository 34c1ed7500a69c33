package record

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"
)

// CheckpointKind says what a person is asked.
type CheckpointKind string

// The kinds of checkpoint.
const (
	AskApproval  CheckpointKind = "approval"  // may this call run?
	AskQuestion  CheckpointKind = "question"  // a tool's question
	AskSecret    CheckpointKind = "secret"    // a value that only the vault may see
	AskUnknown   CheckpointKind = "unknown"   // go on after a call whose outcome is unknown?
	AskSignature CheckpointKind = "signature" // run this plan?
	AskSchedule  CheckpointKind = "schedule"  // run it by the clock, or on alerts?
	AskMore      CheckpointKind = "more"      // go on after a turn's limit?
	AskMode      CheckpointKind = "mode"      // plan or execute a change asked for in chat mode?
)

// HoldsTask reports whether a task waits on checkpoints of this kind.
// The others are offers, which outlive the task that made them.
func (k CheckpointKind) HoldsTask() bool {
	return k == AskApproval || k == AskQuestion || k == AskSecret || k == AskUnknown
}

// Approves reports whether checkpoints of this kind take an approver's yes.
func (k CheckpointKind) Approves() bool {
	return k == AskApproval || k == AskSignature || k == AskSchedule
}

// Checkpoint is a wait for a person. The first decision on it wins.
type Checkpoint struct {
	ID    CheckpointID   `json:"id"`
	Code  Code           `json:"code"`
	Kind  CheckpointKind `json:"kind"`
	State State          `json:"state"`
	Task  TaskID         `json:"task,omitempty"`
	Call  CallID         `json:"call,omitempty"`

	Requester UserID    `json:"requester"`
	Authors   []UserID  `json:"authors,omitempty"` // who wrote the plan concerned
	TwoPerson bool      `json:"two_person,omitempty"`
	Text      string    `json:"text,omitempty"` // why a person is needed
	Expires   time.Time `json:"expires,omitzero"`
	Reminder  time.Time `json:"reminder,omitzero"` // when one is due; zero once it is sent

	// Asked is the one person who can decide, for a secret or for its use in a script.
	Asked     UserID     `json:"asked,omitempty"`
	OrAdmin   bool       `json:"or_admin,omitempty"` // or any admin
	Questions []Question `json:"questions,omitempty"`
	Answers   Answers    `json:"answers,omitempty"`
	Live      bool       `json:"live,omitempty"` // its call is still running, and waits in memory
	Secret    *Request   `json:"secret,omitempty"`
	Grant     *Grant     `json:"grant,omitempty"` // what Approve and remember would save
	Copy      ChannelID  `json:"copy,omitempty"`  // the approvals channel, which shows it too

	Binding Digest            `json:"binding,omitempty"`
	Scripts map[string]Digest `json:"scripts,omitempty"`
	Target  string            `json:"target,omitempty"` // what the call's arguments lead to
	Offer   *Offer            `json:"offer,omitempty"`

	Schedule *Schedule `json:"schedule,omitempty"` // as it would be once signed
	Firing   *Firing   `json:"firing,omitempty"`   // set if a schedule's signature stands for this one

	By     UserID `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Involves reports whether user asked for the thing or wrote it.
func (c Checkpoint) Involves(user UserID) bool {
	return user == c.Requester || slices.Contains(c.Authors, user)
}

// Overdue reports whether the checkpoint is still open past its time.
func (c Checkpoint) Overdue(now time.Time) bool {
	return c.State.Open() && !c.Expires.IsZero() && !now.Before(c.Expires)
}

// Releases reports whether it asks a secret's owner to let a script have it.
func (c Checkpoint) Releases() bool { return c.Kind == AskApproval && (c.Asked != "" || c.OrAdmin) }

// Request is what a person is told when they are asked for a secret.
type Request struct {
	Label string   `json:"label"`
	For   []string `json:"for"`            // the hosts and tools that it may reach
	Keep  string   `json:"keep,omitempty"` // where it is to be saved, if that is settled
}

// Grant is a remembered approval.
type Grant struct {
	Key     Digest    `json:"key"`
	Rule    string    `json:"rule"` // what it covers, in words
	User    UserID    `json:"user"`
	Channel ChannelID `json:"channel"` // where it was given
	Expires time.Time `json:"expires,omitzero"`
}

// GrantTerm is how long a [Grant] lasts.
const GrantTerm = 30 * 24 * time.Hour

// Offer is a plan version with its inputs, as shown for signing.
type Offer struct {
	Plan    Digest          `json:"plan"`
	Name    string          `json:"name"`
	Version int             `json:"version"`
	Inputs  json.RawMessage `json:"inputs"`
	Steps   []Review        `json:"steps"`
	Lock    string          `json:"lock,omitempty"`
	// Files pins the plan's files. The scripts that its steps name are pinned in Steps.
	Files map[string]Digest `json:"files,omitempty"`
	Manner
	Previous Digest `json:"previous,omitempty"` // the version that it corrects
}

// Changes counts the steps that are not reads.
func (o Offer) Changes() (n int) {
	for _, step := range o.Steps {
		if step.Effect != EffectRead {
			n++
		}
	}
	return n
}

// Review is what the gate made of one step when its plan was offered.
type Review struct {
	Effect Effect `json:"effect"`
	// Bindings has one for each item, or one in all. It is empty if the step's arguments
	// are not known until it runs, unless the step is unattended.
	Bindings []Digest          `json:"bindings,omitempty"`
	Loose    bool              `json:"loose,omitempty"` // its one binding leaves the arguments open
	Scripts  map[string]Digest `json:"scripts,omitempty"`
	Asks     bool              `json:"asks,omitempty"` // it will stop for a person, signed or not
	Approval Approval          `json:"approval,omitempty"`
}

// Plan is one immutable version of a plan within a channel.
type Plan struct {
	Digest  Digest
	Name    string
	Version int
	Author  UserID
	Normal  []byte
}

// SharedChannel holds the plans that an admin has shared with every channel.
const SharedChannel ChannelID = "all:channels"

// Saved is a plan that a channel keeps.
type Saved struct {
	Channel ChannelID
	Name    string
	Version int
	Digest  Digest
}

// Code is the short name of a checkpoint, unique within its channel.
type Code string

// CodeLength is the number of characters in a [Code].
const CodeLength = 6

// NewCode returns a random code. It always starts with a digit, so that no word
// is a code, and it leaves out the characters that are mistaken for others.
func NewCode() Code {
	const digits, alphabet = 8, "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
	code := make([]byte, CodeLength)
	_, _ = rand.Read(code) // it never fails
	for i, b := range code {
		n := len(alphabet)
		if i == 0 {
			n = digits
		}
		code[i] = alphabet[int(b)%n]
	}
	return Code(code)
}
