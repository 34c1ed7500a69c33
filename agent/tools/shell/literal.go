package shell

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reprise/reprise/internal/lazy"
)

// maxChecked is the longest command that can pass the safety check, in bytes.
const maxChecked = 4096

var (
	// disputed matches what the parser and a shell may read differently: control characters and continued lines.
	disputed = lazy.Regexp(`[\x00-\x08\x0b-\x1f\x7f]|\\\n`)
	// bare matches what means itself without quotes, and special what does not within double quotes.
	bare    = lazy.Regexp(`^[\pL\pN_./,:=+%@-]+$`)
	special = lazy.Regexp("[$`]|" + `\\[\\"]`)
)

// literalCommands lists the words of each simple command in code. It fails
// unless code is only pipelines and lists of those, and every word is literal.
func literalCommands(code string) (commands [][]string, ok bool) {
	if len(code) > maxChecked || !utf8.ValidString(code) || disputed().MatchString(code) {
		return nil, false
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(code), "")
	if err != nil {
		return nil, false
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.File, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			ok = true
		case *syntax.Stmt:
			ok = !node.Background && !node.Coprocess && !node.Disown && !node.Negated
		case *syntax.BinaryCmd:
			ok = node.Op != syntax.PipeAll
		case *syntax.CallExpr:
			var words []string
			words, ok = literals(node.Args)
			commands = append(commands, words)
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
	}
	return commands, len(commands) > 0
}

func literals(args []*syntax.Word) (words []string, ok bool) {
	for _, arg := range args {
		word, ok := literal(arg.Parts, false)
		if !ok {
			return nil, false
		}
		words = append(words, word)
	}
	return words, len(words) > 0
}

func literal(parts []syntax.WordPart, quoted bool) (word string, ok bool) {
	for _, part := range parts {
		var text string
		ok = false
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = part.Value, bare().MatchString(part.Value) || quoted && !special().MatchString(part.Value)
		case *syntax.SglQuoted:
			text, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, ok = literal(part.Parts, true)
			ok = ok && !part.Dollar
		}
		if !ok {
			return "", false
		}
		word += text
	}
	return word, true
}
