package console

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sync/errgroup"

	"github.com/reprise/reprise/bot/chat"
)

// maxUnsent is how many entries and key presses may wait to be stored.
const maxUnsent = 1024

// act is something the person did at the prompt: an entry, or a key that stands for a command.
type act struct {
	mode       chat.Mode // as the prompt showed it
	text       string
	secret     bool
	invocation *chat.Invocation
}

// listenTerminal runs the prompt, and beside it the calls that the prompt must not wait for.
func (a *Adapter) listenTerminal(ctx context.Context, inbox chat.Inbox) error {
	mode, err := a.config.Session.Mode(ctx)
	if err != nil {
		return fmt.Errorf("read the mode: %w", err)
	}
	acts := make(chan act, maxUnsent)

	a.mu.Lock()
	// Signals are the caller's to handle: they arrive as the end of ctx.
	prompt := newPrompt(a.page(), mode, a.transcript.unprinted(), acts)
	prompt.conceal = a.concealed != ""
	screen := tea.NewProgram(prompt, tea.WithInput(a.config.In), tea.WithOutput(a.config.Out), tea.WithoutSignalHandler())
	a.screen = screen
	a.mu.Unlock()

	work, stop := context.WithCancel(ctx)
	defer stop()
	group, work := errgroup.WithContext(work)
	closed := make(chan struct{})
	stored := make(chan int, 1)
	group.Go(func() error {
		defer stop()
		defer close(closed)
		if _, err := screen.Run(); err != nil {
			return fmt.Errorf("run the prompt: %w", err)
		}
		return nil
	})
	group.Go(func() error { return a.followSession(work, screen, stored) })
	group.Go(func() error {
		a.storeActs(work, inbox, acts, stored)
		return a.closeScreen(closed)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// storeActs commits acts in order until the person leaves. It keeps their count in stored.
func (a *Adapter) storeActs(ctx context.Context, inbox chat.Inbox, acts <-chan act, stored chan int) {
	for count := 1; ; count++ {
		select {
		case <-ctx.Done():
			return
		case act, ok := <-acts:
			if !ok {
				return
			}
			a.store(ctx, inbox, act)
		}
		select {
		case <-stored: // not picked up yet, and now out of date
		default:
		}
		stored <- count
	}
}

// store echoes and commits one act. Printing cannot fail while the prompt is up.
func (a *Adapter) store(ctx context.Context, inbox chat.Inbox, act act) {
	again := "Press the key again."
	if act.invocation == nil && !act.secret {
		again = "Press Up and Enter to try again."
		a.mu.Lock()
		p := a.page()
		_ = a.print(append(p.labelled(p.label(act.mode), p.prose(chat.Text{{Text: act.text}}, bold)), ""))
		a.mu.Unlock()
	}
	if err := a.commit(ctx, inbox, act); err != nil {
		_ = a.say(fmt.Sprintf("Could not %v. %s", err, again))
	}
}

// followSession tells the prompt each time the acts stored so far have settled.
func (a *Adapter) followSession(ctx context.Context, screen *tea.Program, stored <-chan int) error {
	for {
		var settled settledMsg
		select {
		case <-ctx.Done():
			return nil
		case settled.acts = <-stored:
		}
		err := a.config.Session.Settled(ctx)
		if err == nil {
			settled.mode, err = a.config.Session.Mode(ctx)
		}
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("follow the conversation: %w", err)
		}
		screen.Send(settled)
	}
}

// closeScreen gives the terminal back and prints what was still live. It holds mu
// throughout, so that no card is handed to a prompt that is going away.
func (a *Adapter) closeScreen(closed <-chan struct{}) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.screen.Send(closeMsg{})
	<-closed
	a.screen = nil
	return a.show(a.transcript.flush())
}
