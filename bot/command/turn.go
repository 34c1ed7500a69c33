package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxQueued is how many requests may wait behind a turn.
const maxQueued = 20

// timing says what a request does about a turn that is under way.
type timing int

const (
	naturally timing = iota // it steers its author's own turn, and otherwise queues
	queueing
	steering
)

// Say handles words that are not a command.
func (r *Request) Say(text string) Effect { return r.sayIn("", naturally, text) }

// sayIn starts a turn in the given mode, or with none in the conversation's.
func (r *Request) sayIn(mode record.Mode, when timing, text string) Effect {
	if r.Standing.Role < record.Member {
		return r.turnAway()
	}
	if r.Swamped(r.Event.Channel) {
		return r.refuse("", "I have too much under way to take this on, so nothing has been done. Send it again in a minute. Buttons and `!stop` still work.")
	}
	return func(tx *storage.Tx) error {
		turn, message := r.draft(tx, cmp.Or(mode, tx.Conversation().Mode), text)
		if len(turn.Tools) == 0 && turn.Mode != record.ModeChat {
			r.tell(tx, fmt.Sprintf("No tools are available to you here, so %s mode can do nothing. `!tools` says why, and `!chat` needs none.", turn.Mode), "")
			return nil
		}
		r.open(tx)
		return r.place(tx, turn, message, when)
	}
}

// draft makes a turn and its request.
func (r *Request) draft(tx *storage.Tx, mode record.Mode, text string) (record.Task, record.Message) {
	c := tx.Edit()
	c.Hear(record.Speaker{User: r.Event.Author})
	offered := r.Gate.Offered(r.Standing, mode)
	if !slices.ContainsFunc(offered, func(t *tool.Tool) bool { return t.Modes == nil }) {
		offered = nil
	}
	turn := record.Task{Kind: record.Turn, Actor: r.Event.Author, Mode: mode, Level: c.Level, Model: c.Model, Tools: offered.Pins()}
	text, turn.Skills = r.Turns.Brief(*c, text, nil)
	words := cmp.Or(strings.TrimSpace(text+"\n\n"+r.Event.Attached), "(a mention with no text)")
	return turn, record.Message{At: tx.Now(), Author: r.Event.Author, Name: r.Name, Text: words, Images: r.Images}
}

// readOnly leaves a turn nothing but reads.
func (r *Request) readOnly(turn *record.Task) {
	turn.Mode, turn.Level = record.ModeChat, record.LevelManual
	turn.Tools = r.Gate.Offered(r.Standing, record.ModeChat).Where(func(t *tool.Tool) bool {
		return t.Name == tool.Search || t.Modes == nil && r.Gate.Rules.Effect(t) == record.EffectRead
	}).Pins()
	turn.ReadOnly = true
}

// place fits a request in with what is under way.
func (r *Request) place(tx *storage.Tx, turn record.Task, message record.Message, when timing) error {
	state, err := survey(tx, turn.Actor)
	if err != nil {
		return err
	}
	if len(state.waits) > 0 && when == naturally {
		announce(tx, "Words decide nothing. Use the buttons, or type the command:\n"+waiting(state.waits))
	}
	switch steers, queues := state.fit(turn.Mode, when); {
	case when == steering && !steers && (state.working || state.held):
		return r.reply("Only whoever asked for a turn can steer it. `!queue` has your request wait, and `!stop` ends the turn.", "")(tx)
	case steers:
		turn.Queued, turn.Steers = &message, state.own.ID
	case queues:
		turn.Queued = &message
	case state.held: // nothing may change under the feet of the turn that waits
		r.readOnly(&turn)
	}
	switch {
	case turn.Queued == nil:
		err = tx.Say("", message)
	case state.queued >= maxQueued:
		return r.reply(fmt.Sprintf("%d requests are queued already. Send this again when they are done, or `!queue clear` them.", maxQueued), "")(tx)
	}
	if err := cmp.Or(err, tx.AddTask(&turn)); err != nil || turn.Queued == nil {
		return err
	}
	receipt := turn.ActivityCard()
	receipt.Urgent = true
	tx.Show(receipt)
	return nil
}

// turns sums up a conversation's open turns, for one person.
type turns struct {
	waits   []record.Checkpoint
	working bool        // a turn is
	held    bool        // a turn waits for a person
	own     record.Task // their latest in progress, if any
	queued  int
	behind  bool // one of those is theirs
}

// fit says whether the person's request steers their turn and, if not, whether it has to wait.
func (s turns) fit(mode record.Mode, when timing) (steers, queues bool) {
	// An unknown outcome calls for a look before anyone goes on.
	looks := !s.working && when == naturally && slices.ContainsFunc(s.waits, func(c record.Checkpoint) bool { return c.Kind == record.AskUnknown })
	follows := s.own.ID != "" && !looks
	steers = follows && (when == steering || when == naturally && (s.own.Mode == mode || s.own.ReadOnly))
	return steers, s.working || s.held && (when == queueing || follows || s.behind)
}

func survey(tx *storage.Tx, person record.UserID) (s turns, err error) {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	if err != nil || len(open) == 0 {
		return s, err
	}
	s.waits, err = tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	s.waits = slices.DeleteFunc(s.waits, func(c record.Checkpoint) bool { return c.Call == "" })
	held := map[record.TaskID]bool{}
	for _, t := range open {
		held[t.Root] = held[t.Root] || slices.ContainsFunc(s.waits, func(c record.Checkpoint) bool { return c.Task == t.ID })
	}
	for _, t := range open {
		if t.Queued != nil {
			s.queued, s.behind = s.queued+1, s.behind || t.Actor == person && t.Steers == ""
		}
		if task.InProgress(t) {
			if s.held, s.working = s.held || held[t.ID], s.working || !held[t.ID]; t.Actor == person {
				s.own = t
			}
		}
	}
	return s, err
}

func (r *Request) steer(_ context.Context, text string) (Effect, error) {
	if text == "" && len(r.Files) == 0 {
		return nil, mistake("Say what the turn should take in: `!steer use the staging cluster`.", nil)
	}
	return r.sayIn("", steering, text), nil
}

func (r *Request) queue(ctx context.Context, text string) (Effect, error) {
	verbs := []string{"list", "cancel", "clear"}
	verb, rest := cutChoice(text)
	tag, tagged := tagOf(rest)
	switch _, slip := suggest.Nearest(verb, verbs); {
	case len(r.Files) > 0, rest != "" && !tagged, text != "" && !slip:
		return r.sayIn("", queueing, text), nil
	case text != "" && !slices.Contains(verbs, verb):
		return nil, r.misused(verb, verbs...)
	case verb == "cancel" && !tagged:
		return nil, mistake("Give the tag that `!queue` lists, or send `!queue clear`.", nil)
	}
	open, err := r.Rows.OpenTasks(ctx, r.Lease.Conversation().ID)
	rows := [][]string{{"Tag", "From", "Request"}}
	for _, t := range open {
		if t.Queued != nil {
			rows = append(rows, []string{t.Tag(), r.name(ctx, t.Actor), fmt.Sprintf("%.100s", t.Queued.Text)})
		}
	}
	switch {
	case len(rows) == 1:
		return r.reply("Nothing is queued. A request that has started takes `!stop`.", ""), err
	case text == "" || verb == "list":
		return r.present(record.Notice{Markdown: "These wait, in order. `!queue cancel TAG` drops one.", Table: rows}), err
	}
	return func(tx *storage.Tx) error {
		cancelled, err := task.Stop(tx, r.Event.Author, "", func(t record.Task) bool {
			return t.Queued != nil && (!tagged || t.Tag() == tag) && (t.Actor == r.Event.Author || r.Standing.Role >= record.Approver)
		})
		if cancelled == 0 {
			r.tell(tx, "No such request of yours is queued. One that has started takes `!stop`.", "")
		}
		return err
	}, err
}

// stopCall ends one running call, and leaves its turn going.
func (r *Request) stopCall(tag string) Effect {
	return func(tx *storage.Tx) error {
		call, err := tx.CallByTag(tx.Context(), tx.Conversation().ID, tag)
		if errors.Is(err, storage.ErrNotFound) || err == nil && call.State != record.Running {
			return r.reply("That call is not running.", "")(tx)
		} else if err != nil {
			return err
		}
		t, err := tx.Task(tx.Context(), call.Task)
		return cmp.Or(err, task.StopCall(tx, t, call, r.Event.Author))
	}
}

// Halts reports whether an invocation only stops work, and so has no need of tools.
func Halts(i chat.Invocation) bool {
	_, tagged := callTag(i.Text)
	return strings.EqualFold(i.Command, "stop") && (i.Text == "" || tagged)
}

// callTag wants its "#": without that, a word such as "decade" would be one.
func callTag(text string) (string, bool) {
	tag, ok := tagOf(text)
	return tag, ok && strings.Contains(text, "#")
}

func (r *Request) stop(_ context.Context, text string) (Effect, error) {
	if tag, ok := callTag(text); ok {
		return r.stopCall(tag), nil
	}
	return func(tx *storage.Tx) error {
		stopped, err := task.Stop(tx, r.Event.Author, "", func(t record.Task) bool { return t.Queued == nil })
		switch {
		case err != nil:
			return err
		case text != "": // ahead of the queue, and after any steer that the author had pending
			return Then(r.takePending, r.Say(text), task.Dequeue)(tx)
		case stopped == 0:
			r.tell(tx, "Nothing is running here.", "")
		}
		return task.Dequeue(tx)
	}, nil
}

func (r *Request) takePending(tx *storage.Tx) error {
	return task.Absorb(tx, func(t record.Task) bool { return t.Steers != "" && t.Actor == r.Event.Author })
}

func (r *Request) reset(_ context.Context, text string) (Effect, error) {
	return func(tx *storage.Tx) error {
		if _, err := task.Stop(tx, r.Event.Author, "", func(record.Task) bool { return true }); err != nil {
			return err
		}
		offers, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
		if err != nil {
			return err
		}
		for _, offer := range offers {
			if err := task.Settle(tx, offer, task.Decision{State: record.Cancelled, By: r.Event.Author}); err != nil {
				return err
			}
		}
		c := tx.Edit()
		c.Forgotten = c.Said
		r.open(tx)
		announce(tx, "Starting afresh: the model no longer sees what was said here. "+settings(*c))
		if text != "" {
			return r.Say(text)(tx)
		}
		return nil
	}, nil
}
