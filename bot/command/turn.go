package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// maxQueued is how many requests may wait behind a turn.
const maxQueued = 20

// Say handles words that are not a command.
func (r *Request) Say(text string) Effect { return r.sayIn("", text) }

// sayIn starts a turn in the given mode, or with none in the conversation's.
func (r *Request) sayIn(mode record.Mode, text string) Effect {
	if r.Standing.Role < record.Member {
		return r.turnAway()
	}
	return func(tx *storage.Tx) error {
		c := tx.Edit()
		c.Hear(record.Speaker{User: r.Event.Author})
		mode = cmp.Or(mode, c.Mode)
		offered := r.Gate.Offered(r.Standing, mode)
		if !slices.ContainsFunc(offered, func(t *tool.Tool) bool { return t.Modes == nil }) {
			offered = nil
		}
		if len(offered) == 0 && mode != record.ModeChat {
			r.tell(tx, fmt.Sprintf("No tools are available to you here, so %s mode can do nothing. "+
				"Use `!chat`, or ask an admin to list this channel under `channels` in reprise.yaml.", mode), "")
			return nil
		}
		words := cmp.Or(strings.TrimSpace(text+"\n\n"+r.Event.Attached), "(a mention with no text)")
		message := record.Message{At: tx.Now(), Author: r.Event.Author, Name: r.Name, Text: words}
		turn := record.Task{Kind: record.Turn, Actor: r.Event.Author, Mode: mode, Level: c.Level, Tools: offered.Pins()}
		r.open(tx)
		return r.place(tx, turn, message)
	}
}

func start(tx *storage.Tx, turn record.Task, message record.Message) error {
	if err := tx.Say("", message); err != nil {
		return err
	}
	return tx.AddTask(&turn)
}

// place fits a request in with what is under way.
func (r *Request) place(tx *storage.Tx, turn record.Task, message record.Message) error {
	open, err := tx.OpenTasks(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return err
	}
	if len(open) == 0 {
		return start(tx, turn, message)
	}
	waits, err := tx.OpenCheckpoints(tx.Context(), tx.Conversation().ID)
	if err != nil {
		return err
	}
	waits = slices.DeleteFunc(waits, func(c record.Checkpoint) bool { return c.Call == "" })
	if len(waits) > 0 {
		announce(tx, "Words decide nothing. Use the buttons, or type the command:\n"+waiting(waits))
	}

	state := survey(open, waits)
	switch {
	case state.working && state.queued >= maxQueued:
		r.tell(tx, fmt.Sprintf("%d requests are queued already. Send this again when they are done, or `!stop` them.", maxQueued), "")
		return nil
	case state.working:
		turn.Queued = &message
		return tx.AddTask(&turn)
	case slices.Contains(state.held, turn.Actor) && waits[0].Kind != record.AskUnknown: // that one calls for a look
		return tx.Say("", message) // their own turn reads it when it goes on
	case len(state.held) > 0:
		// Nothing may change under the feet of the turn that waits.
		turn.Mode, turn.Level = record.ModeChat, record.LevelManual
		turn.Tools = r.Gate.Offered(r.Standing, record.ModePlan).Where(func(t *tool.Tool) bool { return t.Modes == nil }).Pins()
	}
	return start(tx, turn, message)
}

// turns sums up a conversation's open turns.
type turns struct {
	working bool
	held    []record.UserID // the actors of those that wait for a person
	queued  int
}

func survey(open []record.Task, waits []record.Checkpoint) (s turns) {
	held := map[record.TaskID]bool{}
	for _, t := range open {
		if slices.ContainsFunc(waits, func(c record.Checkpoint) bool { return c.Task == t.ID }) {
			held[t.Root] = true
		}
	}
	for _, t := range open {
		switch {
		case t.Queued != nil:
			s.queued++
		case !task.InProgress(t):
		case held[t.ID]:
			s.held = append(s.held, t.Actor)
		default:
			s.working = true
		}
	}
	return s
}

var callTag = regexp.MustCompile(`^#[0-9a-f]{6}$`)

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

func (r *Request) stop(_ context.Context, text string) (Effect, error) {
	if tag := choice[string](text); callTag.MatchString(tag) {
		return r.stopCall(tag), nil
	}
	return func(tx *storage.Tx) error {
		stopped, err := r.stopAll(tx)
		switch {
		case err != nil:
			return err
		case text != "":
			return r.Say(text)(tx)
		case stopped == 0:
			r.tell(tx, "Nothing is running here.", "")
		}
		return nil
	}, nil
}

func (r *Request) stopAll(tx *storage.Tx) (int, error) {
	return task.Stop(tx, r.Event.Author, "", func(record.Task) bool { return true })
}

func (r *Request) reset(_ context.Context, text string) (Effect, error) {
	return func(tx *storage.Tx) error {
		if _, err := r.stopAll(tx); err != nil {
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
