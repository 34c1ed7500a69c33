package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage/record"
)

// This file undoes what keyboards, clipboards and habit do to a command's words.
// Only names are tidied. Free text and the values of inputs stay as they were typed.

const (
	copied = "`'\"‘’“”„«»()" // what comes along when a word is copied
	quotes = copied + "<>"   // with the brackets of a usage line
	stops  = ".,:;!?…"       // what comes along when it ends a sentence
)

// ascii drops what is invisible, and gives each dash and space its plain form.
func ascii(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 0 || unicode.Is(unicode.Cf, r):
			return -1
		case r == '−' || unicode.Is(unicode.Pd, r):
			return '-'
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, text)
}

// bare is a name without what surrounds it. The starts of "./a", "*.example.org", "!room" and "<5 min" stay.
func bare(word string) string {
	word = strings.TrimRight(strings.TrimLeft(ascii(word), copied+" "), copied+stops+" ")
	if len(word) > 2 && slices.Contains([]string{"**", "<>"}, word[:1]+word[len(word)-1:]) {
		return strings.Trim(strings.Trim(word, word[:1]+word[len(word)-1:]), copied)
	}
	return word
}

// choice is a word as one of Reprise's own is spelt.
func choice[S ~string](word string) S {
	return S(strings.ToLower(strings.Trim(ascii(word), quotes+stops+"*_~[] ")))
}

// spelt is a name in the letter case that it has among the known ones.
func spelt[S ~string](word string, known []S) S {
	name := S(bare(word))
	if i := slices.IndexFunc(known, func(k S) bool { return strings.EqualFold(string(k), string(name)) }); i >= 0 && !slices.Contains(known, name) {
		return known[i]
	}
	return name
}

// didYouMean is a sentence, after a space, that offers the nearest of the known words; "" if none is near.
func didYouMean[S ~string](word S, known ...S) string {
	if near, ok := suggest.Nearest(word, known); ok && word != "" {
		return " Did you mean " + view.Span(near) + "?"
	}
	return ""
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// cutChoice splits off a first word that is one of Reprise's own.
func cutChoice(text string) (word, rest string) {
	word, rest = cutWord(text)
	return choice[string](word), rest
}

// cutCode splits off a card's code, which may have been copied with the word before it.
func cutCode(text string) (record.Code, string) {
	word, rest := cutChoice(text)
	if word == "code" && rest != "" {
		word, rest = cutChoice(rest)
	}
	return record.Code(fmt.Sprintf("%.64s", strings.ToUpper(strings.TrimPrefix(word, "#")))), rest
}

var tagForm = lazy.Regexp(`^#[0-9a-f]{6}$`)

// tagOf reads the tag of a turn or a call, with or without its "#".
func tagOf(word string) (tag string, ok bool) {
	tag = "#" + strings.TrimPrefix(choice[string](word), "#")
	return tag, tagForm().MatchString(tag)
}

// entries splits a list of patterns.
func entries(text string) []string {
	return strings.FieldsFunc(strings.TrimRight(ascii(text), "."), func(r rune) bool { return strings.ContainsRune(" ,;"+quotes, r) })
}

// closers maps each opening quote to those that may end it. Phones curl quotes unevenly.
var closers = map[rune]string{'"': `"”“`, '“': `"”“`, '”': `"”“`, '„': `"”“`, '«': "»", '\'': "'’‘", '‘': "'’‘", '’': "'’‘", '`': "`"}

var errOpenQuote = errors.New("A quote is not closed.")

// fields splits text at spaces. A quote that starts a word or a value keeps spaces in it.
func fields(text string) (words []string, err error) {
	for text = strings.TrimSpace(text); text != ""; {
		var word string
		if word, text, err = cutField(text); err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	return words, nil
}

// cutField splits off the first of the [fields] of a text that does not start with a space.
func cutField(text string) (field, rest string, err error) {
	word, rest := cutWord(text)
	start := 0
	if first, _ := utf8.DecodeRuneInString(word); closers[first] == "" {
		start = strings.IndexByte(word, '=') + 1
	}
	opener, size := utf8.DecodeRuneInString(word[start:])
	if closers[opener] == "" {
		return word, rest, nil
	}
	quoted, rest, err := cutQuoted(text[start+size:], closers[opener])
	return text[:start] + quoted, rest, err
}

// cutQuoted splits text at its closing quote. Only a mark that ends a word can be
// that, and not one that closes an inner quote, so "it's" and "say “hi” now" stay whole.
func cutQuoted(text, marks string) (quoted, rest string, err error) {
	depth, previous := 0, rune(0)
	for i, r := range text {
		if strings.ContainsRune(marks, r) {
			after := strings.TrimLeft(text[i+utf8.RuneLen(r):], ".,;")
			next, _ := utf8.DecodeRuneInString(after)
			switch endsWord := after == "" || unicode.IsSpace(next); {
			case endsWord && depth == 0:
				return text[:i], strings.TrimSpace(after), nil
			case !endsWord && (i == 0 || unicode.IsSpace(previous)):
				depth++
			case depth > 0 && !unicode.IsLetter(next):
				depth--
			}
		}
		previous = r
	}
	return "", "", errOpenQuote
}

// quote writes a value so that [fields] reads it back, if any quotes can.
func quote(value string) (string, bool) {
	for _, marks := range [][2]string{{`"`, `"`}, {"'", "'"}, {"«", "»"}} {
		quoted := marks[0] + value + marks[1]
		if words, _ := fields(quoted); len(words) == 1 && words[0] == value {
			return quoted, true
		}
	}
	return "", false
}
