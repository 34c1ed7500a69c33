//go:build unix

package console

import (
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const columns, rows = 40, 12

// window is an adapter on a real pty, with a terminal emulator at the other end.
type window struct {
	*Adapter
	t        *testing.T
	bot      *bot
	keyboard io.Writer
	tty      *os.File
	cancel   context.CancelFunc
	done     chan error

	mu      sync.Mutex
	screen  *vt.Emulator
	raw     strings.Builder
	changed chan struct{}
}

func openWindow(t *testing.T) *window {
	t.Helper()
	t.Setenv("TERM", "xterm-256color")
	t.Setenv("NO_COLOR", "")
	master, tty, err := pty.Open()
	if err == nil {
		err = pty.Setsize(tty, &pty.Winsize{Cols: columns, Rows: rows})
	}
	if err != nil {
		t.Fatal(err)
	}
	w := &window{t: t, bot: newBot(), keyboard: master, tty: tty, screen: vt.NewEmulator(columns, rows), changed: make(chan struct{}, 1)}
	w.Adapter = New(Config{In: tty, Out: tty, User: alice, Thread: thread, Session: w.bot})

	// Both copies end, with an error, when their source is closed.
	var output, replies sync.WaitGroup
	output.Go(func() { _, _ = io.Copy(w, master) })
	replies.Go(func() { _, _ = io.Copy(master, w.screen) })
	t.Cleanup(func() {
		tty.Close()
		output.Wait()
		w.screen.InputPipe().(io.Closer).Close()
		replies.Wait()
		master.Close()
	})
	return w
}

func (w *window) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case w.changed <- struct{}{}:
	default:
	}
	w.raw.Write(p)
	return w.screen.Write(p)
}

func (w *window) listen() *window {
	w.t.Helper()
	var listening sync.WaitGroup
	ctx, cancel := context.WithCancel(w.t.Context())
	w.cancel, w.done = cancel, make(chan error, 1)
	listening.Go(func() { w.done <- w.Listen(ctx, w.bot) })
	w.t.Cleanup(listening.Wait)
	w.see("chat>")
	return w
}

func (w *window) press(keys string) {
	w.t.Helper()
	if _, err := io.WriteString(w.keyboard, keys); err != nil {
		w.t.Fatal(err)
	}
}

func (w *window) paste(text string) { w.press("\x1b[200~" + text + "\x1b[201~") }

// text is the scrollback and the screen, without empty lines.
func (w *window) text() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var all, lines []string
	for _, line := range w.screen.Scrollback().Lines() {
		all = append(all, line.String())
	}
	for _, line := range append(all, strings.Split(w.screen.String(), "\n")...) {
		if line = strings.TrimRight(line, " "); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (w *window) bytes() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.raw.String()
}

// see waits until the window holds want.
func (w *window) see(want string) {
	w.t.Helper()
	w.await(want, strings.Contains)
}

// seeOnly waits until the window holds these lines and no others.
func (w *window) seeOnly(lines ...string) {
	w.t.Helper()
	w.await(strings.Join(lines, "\n"), func(got, want string) bool { return got == want })
}

func (w *window) await(want string, matches func(got, want string) bool) {
	w.t.Helper()
	for timeout := time.After(patience); !matches(w.text(), want); {
		select {
		case <-w.changed:
		case <-timeout:
			w.t.Fatalf("want\n%s\n\nbut the window holds\n%s", want, w.text())
		}
	}
}

// sent checks the next event, with an invocation in its typed form.
func (w *window) sent(want string) {
	w.t.Helper()
	e := receive(w.t, w.bot.events)
	got := e.Text
	if e.Invocation != nil {
		got = "key " + e.Invocation.String()
	}
	if got != want || e.Pressed() {
		w.t.Fatalf("sent %.200q (pressed: %t), want %.200q", got, e.Pressed(), want)
	}
}
