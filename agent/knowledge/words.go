package knowledge

import (
	"slices"
	"strings"
	"unicode"
)

const maxWords = 16

// stopWords shape an English question, and say nothing of its subject.
const stopWords = ` a about after all am an and any are as at be because been before being between both but by can could d did do does doesn doing don
 during each few for from had has have having he her here him his how i if in into is isn it its just ll m me might more most must my no nor not
 of on once only or other our out over own please re s same shall she should so some such t than that the their them then there these they this
 those through to too until up us ve very was we were what when where which while who whom whose why will with would you your `

// keywords picks the words of a question to search for. A name such as pg_dump or db-7.example.org stays whole.
func keywords(question string) []string {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }
	stops := strings.Fields(stopWords)
	var words, stopped []string
	add := func(word string) {
		switch {
		case word == "" || slices.Contains(words, word):
		case slices.Contains(stops, word):
			stopped = append(stopped, word)
		default:
			words = append(words, word)
		}
	}
	for field := range strings.FieldsFuncSeq(strings.ToLower(question), func(r rune) bool { return !inWord(r) && !strings.ContainsRune("_-./@", r) }) {
		add(strings.TrimFunc(field, func(r rune) bool { return !inWord(r) }))
		if strings.ContainsAny(field, "-/") { // the text may have these apart
			for part := range strings.FieldsFuncSeq(field, func(r rune) bool { return !inWord(r) }) {
				add(part)
			}
		}
	}
	if len(words) == 0 {
		words = stopped
	}
	return words[:min(len(words), maxWords)]
}
