package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// maxAnswer is the longest line that is read, in bytes.
const maxAnswer = 16 << 10

// interview asks on standard output and reads standard input, a terminal or not.
// After its first error it asks nothing more, and every answer is empty.
type interview struct {
	ctx   context.Context
	lines *bufio.Scanner
	err   error
}

func newInterview(ctx context.Context) *interview {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, maxAnswer)
	return &interview{ctx: ctx, lines: lines}
}

func (v *interview) say(format string, args ...any) {
	if v.err == nil {
		fmt.Printf(format+"\n", args...)
	}
}

// until repeats ask while it finds fault with the answers.
func (v *interview) until(ask func() error) {
	for fault := ask(); fault != nil && v.err == nil; fault = ask() {
		v.say("  %v", fault)
	}
}

// text gives the fallback for an empty answer.
func (v *interview) text(question, fallback string) string {
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	return cmp.Or(v.read(question, v.line), fallback)
}

// secret does not show what is typed.
func (v *interview) secret(question string) string {
	in := int(os.Stdin.Fd())
	state, err := term.GetState(in)
	if err != nil { // no terminal
		return v.text(question, "")
	}
	defer func() { _ = term.Restore(in, state) }() // an interrupted read would leave the echo off
	return v.read(question+" (not shown)", func() (string, error) {
		typed, err := term.ReadPassword(in)
		fmt.Println()
		return string(typed), err
	})
}

// agrees takes an empty answer for no.
func (v *interview) agrees(question string) (yes bool) {
	v.until(func() error {
		switch strings.ToLower(v.text(question+" [y/N]", "")) {
		case "y", "yes":
			yes = true
		case "", "n", "no":
		default:
			return errors.New("answer y or n")
		}
		return nil
	})
	return yes
}

func (v *interview) line() (string, error) {
	switch {
	case v.lines.Scan():
		if !term.IsTerminal(int(os.Stdin.Fd())) { // nothing has echoed the line's end
			fmt.Println()
		}
		return v.lines.Text(), nil
	case errors.Is(v.lines.Err(), bufio.ErrTooLong):
		return "", fmt.Errorf("an answer is over %d KiB", maxAnswer>>10)
	}
	return "", cmp.Or(v.lines.Err(), errors.New("the input ended before the last question"))
}

// read waits for one answer, or for an interrupt.
func (v *interview) read(question string, line func() (string, error)) string {
	type answer struct {
		text string
		err  error
	}
	for v.err == nil {
		fmt.Print(question, ": ")
		answered := make(chan answer, 1)
		go func() {
			text, err := line()
			answered <- answer{strings.TrimSpace(text), err}
		}()
		select {
		case <-v.ctx.Done():
			v.err = errors.New("interrupted")
		case a := <-answered:
			if v.err = a.err; utf8.ValidString(a.text) && !strings.ContainsFunc(a.text, unicode.IsControl) {
				return a.text
			}
			v.say("  that holds a character that is not text; type it again")
		}
	}
	return ""
}
