package bot

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/task"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/deliver"
	"github.com/reprise/reprise/bot/inbox"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// errWaiting is a step's report that all that is left is under way.
var errWaiting = errors.New("waiting")

// session works on one conversation for as long as it holds the lease.
//
// A passing error never cancels a task, since that would leave a running call's
// outcome unknown. The step that met it is tried again.
type session struct {
	*Bot
	home   home
	lease  *storage.Lease
	runner *task.Runner
	outbox *deliver.Outbox

	unread   bool // the inbox may hold more
	orphaned bool // rows may say that tasks run which no goroutine does

	progress mailbox // a task has exited or a card has been sent
}

func (b *Bot) serve(ctx context.Context, id record.ConversationID, mail mailbox, inherited bool) (rested bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{Bot: b, unread: true, orphaned: inherited, progress: make(mailbox, 1)}
	var err error
	s.lease, err = b.Store.Lease(ctx, id, func(changes storage.Changes) {
		if changes.Told {
			mail.post()
		}
		if s.runner != nil {
			s.outbox.Add(changes.Cards)
			s.runner.Apply(ctx, changes)
		}
	})
	if err == nil {
		if h, ok := b.homes[s.lease.Conversation().Home]; ok {
			s.home = h
			defer b.load.enter(s.lease.Conversation().Channel)()
			err = s.run(ctx, cancel, h, mail)
		} else {
			err = s.abandon(ctx)
		}
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, storage.ErrLeaseLost) {
		b.Log.Error("Could not open a conversation; trying again", "conversation", id, "error", err)
	}
	return err == nil
}

func (s *session) run(ctx context.Context, cancel func(), h home, mail mailbox) error {
	s.outbox = h.courier.NewOutbox(s.orphaned)
	s.runner = s.engine.NewRunner(task.Scene{Scene: gate.Scene{Lease: s.lease, Progress: s.showOutput}, Stream: s.showWords}, s.progress.post)
	if s.orphaned {
		cards, err := s.lease.Undelivered(ctx, s.lease.Conversation().ID)
		if err != nil {
			return err
		}
		s.outbox.Add(cards)
	}
	var delivery sync.WaitGroup
	delivery.Go(func() {
		s.outbox.Run(ctx, s.lease, s.progress.post)
		cancel() // the lease may be lost
	})
	if typist, ok := h.platform.(chat.Typist); ok {
		delivery.Go(func() { deliver.ShowTyping(ctx, typist, s.lease.Conversation().Channel, s.runner.Busy) })
	}
	defer func() { _ = s.lease.Flush(context.WithoutCancel(ctx)) }() // else the next holder looks for the message
	defer delivery.Wait()
	defer s.runner.Wait()
	defer cancel()
	return s.loop(ctx, mail)
}

func (s *session) showOutput(t record.Task, call record.CallID, text string) {
	if !s.lease.Conversation().Hushed {
		s.outbox.Progress(t, call, text)
	}
}

func (s *session) showWords(t record.Task, text string) {
	if !s.lease.Conversation().Hushed {
		s.outbox.Stream(t, text)
	}
}

func (s *session) loop(ctx context.Context, mail mailbox) error {
	for pause := new(chat.Backoff); ; {
		released, err := s.step(ctx)
		switch {
		case released:
			return nil
		case ctx.Err() != nil, errors.Is(err, storage.ErrLeaseLost):
			return errors.Join(err, ctx.Err())
		case errors.Is(err, errWaiting):
			select {
			case <-mail:
				s.unread = true
			case <-s.progress:
			case <-ctx.Done():
			}
		case err != nil:
			s.Log.Error("Could not go on with a conversation; trying again", "conversation", s.lease.Conversation().ID, "error", err)
			_ = pause.Wait(ctx, err) // the next step finds that ctx has ended
		}
	}
}

// step does what can be done now, and gives up the lease if nothing is left.
func (s *session) step(ctx context.Context) (released bool, err error) {
	busy, err := s.runner.Status()
	switch {
	case err != nil:
		s.orphaned = true
		return false, err
	case !busy && (!s.home.held() || s.isDraining() && s.outbox.Idle()):
		err = s.lease.HandOver(ctx)
		return err == nil, err
	case s.orphaned && !busy && !s.isDraining():
		err = s.lease.Write(ctx, s.engine.Recover)
		s.orphaned = err != nil
	case s.unread:
		err = inbox.Router{Commands: s.latest().commands, Platform: s.home.platform, Lease: s.lease}.Drain(ctx)
		s.unread = err != nil
	case busy || !s.outbox.Idle():
		return false, cmp.Or(s.lease.Flush(ctx), errWaiting)
	case s.isDraining(): // since the first look; a task may have been left running
	default:
		s.unread = true // if it is not released, that is why
		return s.lease.Release(ctx)
	}
	return false, err
}

// abandon ends the work of a conversation whose process has gone, and which nobody else can show.
func (s *session) abandon(ctx context.Context) error {
	for {
		unread, _, err := s.lease.Unread(ctx)
		if err != nil {
			return err
		}
		if err := s.lease.Write(ctx, func(tx *storage.Tx) error {
			tx.Edit().Routed += len(unread)
			if err := s.engine.Recover(tx); err != nil {
				return err
			}
			_, err := task.Stop(tx, "", "The process that ran it has gone.", func(record.Task) bool { return true })
			return err
		}); err != nil {
			return err
		}
		if released, err := s.lease.Release(ctx); released || err != nil {
			return err
		}
	}
}
