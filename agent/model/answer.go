package model

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	spaces     = " \t\r\n"
)

// answer is a reply's text. Some models open it with their reasoning in <think>
// tags, which is not for people. Tags anywhere else are ordinary text.
type answer struct {
	all   strings.Builder
	phase phase
	pos   int // how far all has been scanned; once showing, where the visible text starts
}

type phase int

const (
	opening  phase = iota // too short to tell
	thinking              // inside the tags
	closing               // in the spaces after them
	showing
)

// add appends s and reports whether the visible text grew.
func (a *answer) add(s string) bool {
	a.all.WriteString(s)
	if a.phase == opening {
		if rest := a.skipSpaces(); strings.HasPrefix(rest, thinkOpen) {
			a.phase = thinking
		} else if !strings.HasPrefix(thinkOpen, rest) {
			a.phase, a.pos = showing, 0
		}
	}
	if a.phase == thinking {
		if i := strings.Index(a.all.String()[a.pos:], thinkClose); i >= 0 {
			a.phase, a.pos = closing, a.pos+i+len(thinkClose)
		} else {
			a.pos = max(a.pos, a.all.Len()-len(thinkClose))
		}
	}
	if a.phase == closing && a.skipSpaces() != "" {
		a.phase = showing
	}
	return a.phase == showing && s != ""
}

func (a *answer) skipSpaces() (rest string) {
	rest = strings.TrimLeft(a.all.String()[a.pos:], spaces)
	a.pos = a.all.Len() - len(rest)
	return rest
}

// release shows a finished text whose tag never closed, so that no answer is
// lost, and reports whether the visible text grew.
func (a *answer) release() bool {
	if a.phase > thinking {
		return false
	}
	a.phase, a.pos = showing, 0
	return a.all.Len() > 0
}

// visible shares the builder's memory, so it costs nothing.
func (a *answer) visible() string {
	if a.phase != showing {
		return ""
	}
	return a.all.String()[a.pos:]
}

func (a *answer) hidden() string {
	return a.all.String()[:a.all.Len()-len(a.visible())]
}
