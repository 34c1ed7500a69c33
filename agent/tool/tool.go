// Package tool is the contract between the gate and the things it can run.
//
// A tool describes what a call would do and then does it. It never decides
// whether it may, and has no way to reach a checkpoint.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/storage/record"
)

// Args is a call's arguments: one JSON object, with numbers as they were written.
type Args = json.RawMessage

// Spec is a tool's definition.
type Spec struct {
	Name        record.ToolName `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Effect is that of every call for which Assess names no other.
	Effect record.Effect `json:"effect"`
	// Code lists the arguments that hold code, in which a plan may not use ${…}.
	Code []string `json:"code,omitempty"`
	// Outputs lists the fields of the output; nil if they are not known.
	Outputs []string `json:"outputs,omitempty"`
	// Server names the MCP server that offers the tool; empty for a built-in one.
	Server string `json:"server,omitempty"`
	// Origin covers whatever else should void an approval when it changes,
	// such as the command that starts Server.
	Origin record.Digest `json:"origin,omitempty"`
}

// Tool is a [Spec] that can run. Make one with [New] or [Typed].
type Tool struct {
	Spec

	// Assess, if not nil, refines what one call would do. It changes nothing.
	Assess func(Call) Access

	// Run does the work. An error means that the call failed, and its text goes
	// to the model and the thread, so it names the cause and the next step.
	Run func(context.Context, Call) (Outcome, error)

	// Modes, if not nil, marks a tool that steers a conversation. It is offered in
	// just these modes, and no plan can name it.
	Modes []record.Mode

	// Hint follows the description that a model is sent. It is no part of the
	// definition, so it can list what is on offer without voiding approvals.
	Hint string

	definition
}

// Configured reports whether the tool comes from an MCP server or the config, and so is not built in.
func (s Spec) Configured() bool { return s.Server != "" || s.Origin != "" }

// ErrCutOff is wrapped by an error of [Tool.Run] when the call was started but
// its end was not seen, as after a timeout or a lost connection.
var ErrCutOff = errors.New("cut off")

// Call is one use of a tool, with arguments that fit its schema.
type Call struct {
	Args      Args
	Workspace Workspace
	// Answers are those to the [Outcome.Ask] of an earlier entry; nil on the first.
	Answers record.Answers
	// Catalog is every tool that the call's actor could name in a plan.
	Catalog Catalog
	// Offered is every tool that its task can call.
	Offered Catalog
	// Artifacts holds the tables and images of the call's channel.
	Artifacts artifact.Store
	// Timeout, if not zero, takes the place of the tool's own. The gate enforces it too, except while [Thread.Ask] waits.
	Timeout time.Duration

	Conversation record.ConversationID
	// Private is the folder, if any, that holds the call's {{secretfile:…}} files. It is gone when the call ends.
	Private string
	// Thread is nil within Assess.
	Thread Thread
}

// Thread is what a running call can do besides return.
type Thread interface {
	// Progress shows the latest output in the call's row. It does not block.
	Progress(text string)
	// Reveal fills in the secrets that text names, which [Access.Secrets] must have listed.
	// It fails if one may not go to this tool, or to the host of the given URL.
	Reveal(ctx context.Context, text, url string) (string, error)
	// Ask puts questions to the actor, and waits for an answer to each. Unlike
	// [Outcome.Ask] it does not outlast the process. It fails with [ErrDeclined] if they decline,
	// and returns as soon as ctx ends.
	Ask(ctx context.Context, intro string, questions []record.Question) (record.Answers, error)
	// Whisper sends the actor a private message.
	Whisper(ctx context.Context, text string) error
}

// ErrDeclined reports that a person would not answer.
var ErrDeclined = errors.New("the person declined to answer")

// Workspace is the folder that a call may touch.
type Workspace struct {
	// Dir is absolute. It is made on first use, so it may not exist yet.
	Dir string
	// Hidden lists absolute paths, files or folders, that no built-in tool may
	// reach even when they lie inside Dir. One that holds Dir does not hide it.
	Hidden []string
	// Network, Readable and Writable are what the operator grants the shell besides. The folders are absolute.
	Network            bool
	Readable, Writable []string
}

// Access is what one call would do.
type Access struct {
	Effect record.Effect // empty for [Spec.Effect]
	// Caution, if set, says why a person must approve at every level.
	Caution string
	// Scripts maps each workspace file that the call runs to its digest, or to ""
	// if it is missing. An approval holds only while they stay the same.
	Scripts map[string]record.Digest
	// Target names what the arguments lead to, such as a database's address. An approval holds only while it stays the same.
	Target string
	// URL is where the call's secrets would go, if that is a host and not the tool itself.
	URL string
	// Secrets lists the labels of those that the call would reveal by itself, besides any in its env, headers, body and params.
	Secrets []string
	// Safe reports that a script has passed the safety check.
	Safe bool

	// Scope narrows a remembered approval, in words for its card, as in "POST to example.org".
	// Exact narrows it to these very arguments, and Once allows none. With none of them it covers the tool.
	Scope       string
	Exact, Once bool
}

// Outcome is how a run ended. Exactly one field is set.
type Outcome struct {
	Output *Output
	Ask    []record.Question // Run is entered again with the answers
	Secret *SecretRequest    // the gate asks for it, and gives the output
	Spawn  *Subtask          // the subtask's result is the output
	Offer  *Offer            // a plan to show for signing
}

// Output is a finished call's result.
type Output struct {
	Fields json.RawMessage // one JSON object
	// Failure, if set, says why the call counts as failed though it gave output.
	Failure string
	Minted  []Minted // for the vault alone
	Held    []string // secrets that the tool has from its settings, for the gate to mask
}

// SecretRequest asks a person for a secret.
type SecretRequest struct {
	record.Request
	Reason string
	From   string // who, by id or name; empty for the actor
}

// Minted is a secret that a call has made.
type Minted struct {
	record.Request
	Value string
}

// Subtask is work for a model with a fresh context and at most the caller's rights.
type Subtask struct{ Instruction string }

// Offer is a valid plan in its normal form.
type Offer struct{ Plan []byte }

// Result makes the outcome of a call whose output is fields, a struct.
func Result[T any](fields T) (Outcome, error) {
	data, err := json.Marshal(fields)
	return Outcome{Output: &Output{Fields: data}}, err
}

// Knowledge is the tool that no selection drops: it is switched off by a setting of its own.
const Knowledge record.ToolName = "knowledge_search"

// ThreadFolder starts the path of a file that belongs to one conversation: an attachment, or a long output.
const ThreadFolder = "@thread"

// Search is the tool that loads others on demand.
const Search record.ToolName = "tool_search"
