package record

import (
	"fmt"
	"time"
)

// CardKind says what a card shows.
type CardKind string

// The kinds of card.
const (
	CardActivity   CardKind = "activity"   // a task and its calls
	CardReply      CardKind = "reply"      // the model's words in one round; see [Task.Apart]
	CardCheckpoint CardKind = "checkpoint" // a checkpoint
	CardTodo       CardKind = "todo"       // a turn's latest list
	CardReminder   CardKind = "reminder"   // that a checkpoint will expire
	CardSecret     CardKind = "secret"     // the private half of a request for a secret
	CardFile       CardKind = "file"       // an artifact
	CardNotice     CardKind = "notice"     // fixed text
	CardRoot       CardKind = "root"       // fixed text that opens the conversation's thread
)

// Card names what a message should show. The content is not stored: it is
// rendered from the rows named here each time the message is brought up to date.
type Card struct {
	ID         CardID       `json:"id"`
	Kind       CardKind     `json:"kind"`
	Task       TaskID       `json:"task,omitempty"`
	Round      int          `json:"round,omitempty"`
	Checkpoint CheckpointID `json:"checkpoint,omitempty"`
	File       File         `json:"file,omitzero"`
	Notice     Notice       `json:"notice,omitzero"`
	Only       UserID       `json:"only,omitempty"` // shown to this person alone
	Away       Away         `json:"away,omitzero"`
	Warn       UserID       `json:"warn,omitempty"`  // who is told if the platform refuses it
	Opens      bool         `json:"opens,omitempty"` // its message is the root of the conversation's thread

	Created  time.Time   `json:"-"`
	Revision int         `json:"-"`
	Urgent   bool        `json:"-"` // a person waits for this revision
	Messages []MessageID `json:"-"`
}

// Away sends a card somewhere other than its conversation's thread.
type Away struct {
	Channel ChannelID `json:"channel,omitempty"`
	Thread  MessageID `json:"thread,omitempty"`
	Person  UserID    `json:"person,omitempty"` // their DM
}

// Notice is the content of a card that never changes.
type Notice struct {
	Markdown string `json:"markdown,omitempty"` // Reprise's own words
	Detail   string `json:"detail,omitempty"`   // others' words, shown literally
	From     UserID `json:"from,omitempty"`     // who opened the thread

	Language string     `json:"language,omitempty"` // of Detail
	Table    [][]string `json:"table,omitempty"`    // shown literally; the first row is its head
	Actions  []Action   `json:"actions,omitempty"`
}

// Action is a button of a [Notice].
type Action struct {
	Label   string `json:"label"`
	Command string `json:"command"`
	Text    string `json:"text,omitempty"`
	Opens   bool   `json:"opens,omitempty"` // a form
}

// File is an artifact to send, under a name.
type File struct {
	Name     string `json:"name"`
	Artifact string `json:"artifact"`
}

// ActivityCard is the card that shows the task's calls.
func (t Task) ActivityCard() Card {
	return Card{ID: CardID(t.Root), Kind: CardActivity, Task: t.Root}
}

// OutageCard is the card that says, once for a tree of tasks, that its model is down.
func (t Task) OutageCard(n Notice) Card {
	return Card{ID: CardID(t.Root + "-outage"), Kind: CardNotice, Notice: n, Urgent: true}
}

// TodoTool is the tool whose latest arguments a [Task.TodoCard] shows.
const TodoTool ToolName = "todo_write"

// TodoCard is the card that shows the turn's list of things to do.
func (t Task) TodoCard() Card {
	return Card{ID: CardID(t.Root + "-todo"), Kind: CardTodo, Task: t.Root}
}

// SpeechCard is the card that shows the model's words in the round in hand.
func (t Task) SpeechCard() Card {
	if t.Apart == 0 {
		return t.ActivityCard()
	}
	return Card{ID: CardID(fmt.Sprintf("%s-%d", t.ID, t.Round)), Kind: CardReply, Task: t.ID, Round: t.Round}
}

// Card is the card that shows the checkpoint.
func (c Checkpoint) Card() Card {
	return Card{ID: CardID(c.ID), Kind: CardCheckpoint, Checkpoint: c.ID}
}

// Cards lists all that show the checkpoint.
func (c Checkpoint) Cards() []Card {
	cards := []Card{c.Card()}
	if c.Kind == AskSecret {
		cards = append(cards, Card{ID: CardID(c.ID + "-private"), Kind: CardSecret, Checkpoint: c.ID, Away: Away{Person: c.Asked}})
	}
	if c.Copy != "" {
		cards = append(cards, Card{ID: CardID(c.ID + "-copy"), Kind: CardCheckpoint, Checkpoint: c.ID, Away: Away{Channel: c.Copy}})
	}
	return cards
}

// FileCard is the card that sends the call's artifact.
func (c Call) FileCard() Card {
	name := string(c.Tool)
	if c.Step != nil {
		name = c.Label
	}
	return Card{ID: CardID(c.ID), Kind: CardFile, File: File{Name: name, Artifact: c.Artifact}, Urgent: true}
}
