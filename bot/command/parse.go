package command

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// Parse finds the command in typed text. In text that is not addressed to the
// bot only a known "!command" is one, since other bots use "!" too. Addressed
// text may also use "/", be wrapped in quotes, or be a misspelt command.
func Parse(text string, addressed bool) (chat.Invocation, bool) {
	if addressed {
		text = unwrap(text)
	}
	prefix, i := cutCommand(text)
	switch {
	case prefix == '!' && addressed:
		return i, true
	case prefix == '!':
		_, known := lookUp(i.Command)
		return i, known
	}
	return i, prefix == '/' && addressed && resembles(i.Command) // "/tmp is full" is a request
}

// Mistyped finds a "!command" that is a slip of the finger away from one of the bot's.
func Mistyped(text string) (chat.Invocation, bool) {
	prefix, i := cutCommand(text)
	return i, prefix == '!' && resembles(i.Command)
}

func resembles(name string) bool {
	near, ok := suggest.Nearest(name, names())
	return ok && (near == name || len(name) > 3)
}

// cutCommand returns the "!" or "/" before the name that starts text; 0 if there is none.
func cutCommand(text string) (rune, chat.Invocation) {
	word, rest := cutWord(text)
	word = ascii(word)
	prefix, size := utf8.DecodeRuneInString(word)
	if prefix == '！' {
		prefix = '!'
	}
	name := strings.ToLower(strings.TrimRight(word[size:], quotes+stops+"*"))
	if prefix != '!' && prefix != '/' || name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return 0, chat.Invocation{}
	}
	return prefix, chat.Invocation{Command: name, Text: rest}
}

// unwrap takes a whole message out of its code span, quotes or bold, as when it was copied from a card.
func unwrap(text string) string {
	whole := strings.TrimRight(strings.TrimSpace(text), ".")
	for _, marks := range []string{"`", "*", `"“”`} {
		opened := strings.TrimLeft(whole, marks)
		if inner := strings.TrimRight(opened, marks); opened != whole && inner != opened && !strings.ContainsAny(inner, marks) {
			return inner
		}
	}
	return text
}

// CodeOf is the code of the checkpoint that an invocation decides, if any.
func CodeOf(i chat.Invocation) record.Code {
	if c, _ := lookUp(i.Command); c.target == anything {
		return ""
	}
	code, _ := cutCode(i.Text)
	return code
}

// Inputs reads a plan's inputs from words of the form name=value.
func Inputs(words []string) (map[string]string, error) {
	inputs := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if _, again := inputs[name]; again {
			return nil, fmt.Errorf("The input %.100q is given twice. Keep one.", name)
		}
		if !ok || name == "" {
			return nil, fmt.Errorf("%.100q is not an input. Write name=value, with no spaces around = and quotes around a value that has any.", word)
		}
		inputs[name] = value
	}
	return inputs, nil
}
