package command

import (
	"errors"
	"fmt"
	"io"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Request is something that one person has said to the bot.
type Request struct {
	*Commands
	Lease    *storage.Lease
	Event    chat.Event
	Name     string // the author's, for the model
	Standing gate.Standing
	Files    []File // those that came with a member's message

	Defaults record.Defaults // set if the conversation is about to start with them

	Bots []record.UserID // those that have posted in the thread

	Images []string // artifacts, of those files

	From   record.Away // where the event was, if that is another channel
	Secret vault.Value // taken out of the event
	Erased bool        // the message that held it is gone

	command command // the one in hand
}

// File is an attachment.
type File struct {
	Name string
	Read func() ([]byte, error) // may download it again
}

// AskAgain answers a message that could not be read.
func (r *Request) AskAgain() Effect {
	return r.reply("I could not decrypt your message: its key did not reach me. Send it again. If that fails too, type `/discardsession` first.", "")
}

// tell answers the author. What answers a press or a slash command is shown only to them, as their act was.
func (r *Request) tell(tx *storage.Tx, markdown, detail string) {
	r.show(tx, record.Notice{Markdown: markdown, Detail: detail})
}

func (r *Request) show(tx *storage.Tx, notice record.Notice) {
	notice.Detail = r.Gate.Scrubber.Text(notice.Detail)
	card := record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Notice: notice, Away: r.From}
	if r.Event.Invocation != nil {
		card.Only = r.Event.Author
	}
	tx.Show(card)
}

// announce tells the whole thread.
func announce(tx *storage.Tx, markdown string) {
	tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Notice: record.Notice{Markdown: markdown}})
}

// open gives a conversation that a slash command started a root to thread under.
func (r *Request) open(tx *storage.Tx) {
	if i := r.Event.Invocation; i != nil && tx.Conversation().Rootless() {
		tx.Show(record.Card{
			ID: "root", Kind: record.CardRoot, Urgent: true, Opens: true,
			Notice: record.Notice{From: r.Event.Author, Markdown: "/" + i.Command, Detail: i.Text},
		})
	}
}

// reply is the effect that only answers.
func (r *Request) reply(markdown, detail string) Effect {
	return r.present(record.Notice{Markdown: markdown, Detail: detail})
}

func (r *Request) present(notice record.Notice) Effect {
	return func(tx *storage.Tx) error {
		r.show(tx, notice)
		return nil
	}
}

// Post is the effect that shows everyone a notice.
func Post(notice record.Notice) Effect {
	return func(tx *storage.Tx) error {
		tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardNotice, Urgent: true, Notice: notice})
		return nil
	}
}

// send stores what write produces, and returns the effect that posts it as a file.
func (r *Request) send(name string, write func(io.Writer) error) (Effect, error) {
	ref, err := r.Gate.Artifacts.Of(r.Event.Channel).Put(artifact.File, write)
	return r.sendStored(name, ref), err
}

func (r *Request) sendStored(name string, ref artifact.Ref) Effect {
	return func(tx *storage.Tx) error {
		r.open(tx)
		tx.Show(record.Card{ID: record.NewID[record.CardID](), Kind: record.CardFile, Urgent: true, File: record.File{Name: name, Artifact: string(ref)}})
		return nil
	}
}

// mistakeError is something that the author can put right. A handler's other errors are tried again.
type mistakeError record.Notice

func (m *mistakeError) Error() string { return m.Markdown }

// mistake takes Reprise's own words, and any cause, which is shown literally.
func mistake(markdown string, cause error) error {
	m := &mistakeError{Markdown: markdown}
	if cause != nil {
		m.Detail = cause.Error()
	}
	return m
}

// answered turns a mistake into its reply.
func (r *Request) answered(effect Effect, err error) (Effect, error) {
	if m, ok := errors.AsType[*mistakeError](err); ok {
		return r.present(record.Notice(*m)), nil
	}
	if errors.Is(err, storage.ErrAltered) {
		return r.refuse("", "The stored plan no longer matches its digest, so nothing has run. Tell an admin."), nil
	}
	return effect, err
}

// refuse answers what the author may not do, and records that they tried.
func (r *Request) refuse(at record.CheckpointID, markdown string) Effect {
	return func(tx *storage.Tx) error {
		r.tell(tx, markdown, "")
		return tx.Audit(record.Entry{Kind: record.EntryRefusal, Actor: r.Event.Author, Checkpoint: at, Reason: markdown})
	}
}

func (r *Request) turnAway() Effect {
	return r.refuse("", "Only members can use me here. An admin can add your id, "+r.id()+", to `members` in reprise.yaml.")
}

// needs says that the author lacks a role, and how they could get it.
func (r *Request) needs(role record.Role, act string) string {
	switch {
	case len(r.Roles.Approvers(r.Event.Channel)) == 0:
		return fmt.Sprintf("Nobody can %s, because no admin or approver is set. Your id is %s. To become an admin, set %s and restart Reprise.",
			act, r.id(), view.Span("REPRISE_ADMINS="+r.Event.Author.Local()))
	case role == record.Admin:
		return fmt.Sprintf("Only an admin can %s, so nothing has changed. Your id is %s.", act, r.id())
	}
	return fmt.Sprintf("Only an approver can %s, so nothing has changed. An admin can add your id, %s, to `approvers` in reprise.yaml.", act, r.id())
}

func (r *Request) id() string { return view.Span(r.Event.Author.Local()) }

// Then does the effects in order.
func Then(effects ...Effect) Effect {
	return func(tx *storage.Tx) error {
		for _, effect := range effects {
			if err := effect(tx); err != nil {
				return err
			}
		}
		return nil
	}
}
