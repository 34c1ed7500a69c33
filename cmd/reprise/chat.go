package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/reprise/reprise/adapters/console"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

type chatCommand struct{}

func (chatCommand) Run(ctx context.Context, g globals) error {
	l, err := openLocal(ctx, g)
	if err != nil {
		return err
	}
	seat, lock, err := l.takeSeat()
	if err != nil {
		return errors.Join(err, l.Store.Close())
	}
	defer lock.Close()

	thread := chat.Thread{Channel: l.channel, Root: chat.MessageID(seat)}
	terminal := console.New(console.Config{In: os.Stdin, Out: os.Stdout, User: l.user, Thread: thread, Downloads: l.downloads(), Session: chatSession{l, thread}})
	inbox := l.Attach(seat, terminal)
	if len(l.Models) == 0 {
		fmt.Fprintln(os.Stderr, turn.NoModel)
	}
	return l.run(ctx, l.Store.RunTimers, l.Knowledge.Run, l.Clock(l.channel.Place(), inbox).Run, func(ctx context.Context) error {
		if err := inbox.Reopen(ctx, thread); err != nil {
			return err
		}
		return terminal.Listen(ctx, inbox)
	})
}

// takeSeat finds the first conversation of this folder that no other terminal has open.
func (l *local) takeSeat() (record.Home, *flock.Flock, error) {
	host, _ := os.Hostname() // it only tells apart machines that share a database
	for n := 0; ; n++ {
		name := "terminal-" + string(record.DigestOf(fmt.Appendln(nil, host, l.user, l.channel, n)))[:16]
		lock := flock.New(filepath.Join(roles.StateDir(l.Config), name+".lock"))
		if free, err := lock.TryLock(); free || err != nil {
			return record.Home(name), lock, err
		}
	}
}

// chatSession is the [console.Session] of one conversation.
type chatSession struct {
	*local
	thread chat.Thread
}

func (s chatSession) Mode(ctx context.Context) (chat.Mode, error) {
	c, err := s.Store.ConversationAt(ctx, s.thread.Channel, s.thread.Root)
	if errors.Is(err, storage.ErrNotFound) {
		err = nil
	}
	return cmp.Or(c.Mode, record.ModeChat), err
}
