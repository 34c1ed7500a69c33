//go:build unix

package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/term"

	"github.com/reprise/reprise/bot/chat"
)

const (
	up, down, left = "\x1b[A", "\x1b[B", "\x1b[D"
	shiftTab, esc  = "\x1b[Z", "\x1b"
	ctrlC, ctrlD   = "\x03", "\x04"

	idleHint = "Shift+Tab mode · !help · Ctrl+D leaves"
	busyHint = "Working · Esc stops"
)

func TestEditingAndHistory(t *testing.T) {
	w := openWindow(t).listen()
	w.press("\r世界x\x7f" + left + "の\r")
	w.sent("世の界")
	w.press("one\ntwo\r")
	w.sent("one\ntwo")
	w.seeOnly("chat> 世の界", "chat> one", "      two", "chat>", idleHint)
	w.press("draft" + up + up + up + "!\r")
	w.sent("世の界!")
	w.press("draft" + up + down + "\r")
	w.sent("draft")
	w.press("cleared" + ctrlC + "next\r")
	w.sent("next")
}

func TestPasteIsOneMessageAsItCame(t *testing.T) {
	w := openWindow(t).listen()
	for _, pasted := range []string{"a\nb\nc\nd\ne\nf", "all:\n\tgo build", "a\u200bb", strings.Repeat("line\n", 11_000) + "end"} {
		w.press("see ")
		w.paste(strings.ReplaceAll(pasted, "\n", "\r\n"))
		w.press("\r")
		w.sent("see " + pasted)
	}
	w.press("kept")
	w.paste(strings.Repeat("x", maxMessage+1))
	w.see("chat> kept\nNot pasted: the text is over 256 KiB.")
	w.press("\r")
	w.sent("kept")
}

func TestModes(t *testing.T) {
	w := openWindow(t).listen()
	w.press(shiftTab + shiftTab)
	w.sent("key !mode plan")
	w.sent("key !mode execute")
	w.seeOnly("execute>", idleHint)
	w.press(shiftTab + "!plan\r")
	w.sent("key !mode chat")
	w.seeOnly("chat> !plan", "plan>", idleHint)
}

func TestTypingAndStoppingWhileWorkRuns(t *testing.T) {
	w := openWindow(t)
	w.bot.settle = func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	w.listen().press("go\rfaster\r")
	w.sent("go")
	w.sent("faster")
	w.see(busyHint)
	w.press(esc)
	w.sent("key !stop")
	w.press(ctrlC)
	w.sent("key !stop")
	w.press("bye\r" + ctrlD)
	w.sent("bye")
	if err := receive(t, w.done); err != nil {
		t.Errorf("Listen = %v", err)
	}
}

func TestLiveCardsAreRedrawnThenPrintedOnce(t *testing.T) {
	w := openWindow(t)
	put(t, w.Adapter, "old", final(para("Left over.")))
	put(t, w.Adapter, "turn", live(steps(step(chat.MarkRunning, "grep"))))
	w.listen().press("typing")
	w.seeOnly("Left over.", "▸ grep", "chat> typing", busyHint)

	grep := steps(step(chat.MarkDone, "grep"))
	put(t, w.Adapter, "turn", live(grep, para("I will")))
	put(t, w.Adapter, "aside", final(para("Noted.")))
	w.seeOnly("Left over.", "Noted.", "✓ grep", "I will", "chat> typing", busyHint)

	put(t, w.Adapter, "turn", live(grep, para("I will restart it.")))
	put(t, w.Adapter, "ask", question(para("Run shell?")))
	put(t, w.Adapter, "turn", final(grep, para("I will restart it."), para("Done.")))
	w.seeOnly("Left over.", "Noted.", "✓ grep", "I will restart it.", "Run shell?", "Approve: !approve K7Q2MX", "Done.", "chat> typing", idleHint)
}

func TestLiveCardTallerThanTheScreen(t *testing.T) {
	w := openWindow(t).listen()
	var lines []string
	for i := range 3 * rows {
		lines = append(lines, fmt.Sprint("line ", i))
		put(t, w.Adapter, "turn", live(para(strings.Join(lines, "\n"))))
	}
	w.seeOnly(slices.Concat([]string{"⋮"}, lines[len(lines)-7:], []string{"chat>", busyHint})...)
	put(t, w.Adapter, "turn", final(para(strings.Join(lines, "\n"))))
	w.seeOnly(append(lines, "chat>", idleHint)...)
}

func TestCodeIsNeverClipped(t *testing.T) {
	w := openWindow(t).listen()
	code := chat.Code{Source: strings.Repeat("x", columns) + "\nx" + strings.Repeat("界", 39)}
	want := []string{"  " + strings.Repeat("x", columns-2), "xx", "  x" + strings.Repeat("界", 18), strings.Repeat("界", 20), "界", "chat>"}
	put(t, w.Adapter, "turn", live(code))
	w.seeOnly(append(want, busyHint)...)
	put(t, w.Adapter, "turn", final(code))
	w.seeOnly(append(want, idleHint)...)
}

func TestLeavingRestoresTheTerminal(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(*window)
		want  error
	}{
		"Ctrl+D": {leave: func(w *window) { w.press(ctrlD) }},
		"Ctrl+C": {leave: func(w *window) { w.press(ctrlC) }},
		"signal": {leave: func(w *window) { w.cancel() }, want: context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			w := openWindow(t)
			before, _ := term.GetState(w.tty.Fd())
			c.leave(w.listen())
			if err := receive(t, w.done); !errors.Is(err, c.want) {
				t.Errorf("Listen = %v, want %v", err, c.want)
			}
			if after, err := term.GetState(w.tty.Fd()); err != nil || *after != *before {
				t.Errorf("the terminal was left as %v, %v", after, err)
			}
			put(t, w.Adapter, "late", final(para("Stopped.")))
			w.seeOnly("Stopped.")
		})
	}
}

func TestLeavingKeepsWhatWasLive(t *testing.T) {
	w := openWindow(t).listen()
	put(t, w.Adapter, "turn", live(para("So far")))
	w.see("So far")
	w.press(ctrlD)
	w.seeOnly("So far")
}

func TestEntryThatCannotBeStoredIsKept(t *testing.T) {
	w := openWindow(t)
	w.bot.refuse = errors.New("disk full")
	w.listen().press("hello\r")
	w.see("Could not store the message: disk full.")
	w.press(up + "\r")
	w.sent("hello")
}

func TestRenderHonoursNoColor(t *testing.T) {
	for _, noColor := range []string{"", "1"} {
		w := openWindow(t)
		t.Setenv("NO_COLOR", noColor)
		if err := Render(final(chat.Heading{Text: text("Plan")}), w.tty); err != nil {
			t.Fatal(err)
		}
		w.see("Plan")
		if coloured := strings.Contains(w.bytes(), esc); coloured != (noColor == "") {
			t.Errorf("NO_COLOR=%q printed %q", noColor, w.bytes())
		}
	}
}
