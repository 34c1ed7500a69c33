package command

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// wrapping is what comes along when a word is copied from a card or ends a sentence.
const wrapping = "`'\"‘’“”*.,:;!?"

// Parse finds the command in typed text. In text that is not addressed to the
// bot only a known "!command" is one, since other bots use "!" too. Addressed
// text may also use "/", or be a misspelt command.
func Parse(text string, addressed bool) (chat.Invocation, bool) {
	text = strings.TrimSpace(text)
	if inner := strings.Trim(text, "`"); strings.HasPrefix(text, "`") && !strings.Contains(inner, "`") && addressed {
		text = inner // a typed twin, copied with its code span
	}
	word, rest := cutWord(text)
	prefix, size := utf8.DecodeRuneInString(word)
	name := strings.ToLower(strings.TrimRight(word[size:], wrapping))
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return chat.Invocation{}, false
	}
	_, found := lookUp(name)
	switch {
	case prefix == '!' || prefix == '！':
		found = found || addressed
	case prefix == '/' && addressed: // "/tmp is full" is a request
		_, near := suggest.Nearest(name, names())
		found = found || near && len(name) > 3
	default:
		found = false
	}
	return chat.Invocation{Command: name, Text: rest}, found
}

// CodeOf is the code of the checkpoint that an invocation decides, if any.
func CodeOf(i chat.Invocation) record.Code {
	if c, _ := lookUp(i.Command); c.target == anything {
		return ""
	}
	code, _ := cutCode(i.Text)
	return code
}

func cutCode(text string) (record.Code, string) {
	word, rest := cutWord(text)
	return record.Code(fmt.Sprintf("%.64s", strings.ToUpper(strings.Trim(strings.ReplaceAll(word, "\x00", ""), wrapping)))), rest
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// choice is the one word of text, as one of a list of names is spelt.
func choice[S ~string](text string) S { return S(strings.ToLower(strings.Trim(text, wrapping))) }

// closers maps each opening quote to those that may end it. Phones curl quotes unevenly.
var closers = map[rune]string{'"': `"”“`, '“': `"”“`, '„': `"”“`, '\'': "'’‘", '‘': "'’‘", '`': "`"}

// fields splits text at spaces. A quote that starts a word or a value keeps spaces in it.
func fields(text string) (words []string, err error) {
	var word strings.Builder
	var closing string
	begun, mayQuote := false, true
	for _, r := range text + " " {
		switch {
		case closing != "" && strings.ContainsRune(closing, r):
			closing = ""
		case closing != "":
			word.WriteRune(r)
		case unicode.IsSpace(r):
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun, mayQuote = false, true
		case mayQuote && closers[r] != "":
			closing, begun, mayQuote = closers[r], true, false
		default:
			mayQuote = r == '=' && !strings.Contains(word.String(), "=")
			word.WriteRune(r)
			begun = true
		}
	}
	if closing != "" {
		return nil, errors.New("A quote is not closed.")
	}
	return words, nil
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

// quote writes a value so that fields reads it back.
func quote(value string) string {
	for _, mark := range `"'` + "`" {
		if !strings.ContainsAny(value, closers[mark]) {
			return string(mark) + value + string(mark)
		}
	}
	return `""`
}
