package shell

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// use is what may become of a file that a command names, weakest first.
type use int

const (
	inert     use = iota // no program that sees it runs anything
	mentioned            // a program may run it, unless it is plainly data
	loaded               // it is code if it exists
	executed             // it is code, and pinned even if it is missing
)

// reference is a name or glob, and its use if the name's place shows that.
type reference struct {
	name string
	use  use
}

// reader collects the names in a command and in the scripts that it runs.
//
// It traces neither control flow nor variables. Any word may reach any program,
// and code that computes text may have computed any name.
type reader struct {
	references []reference
	known      map[reference]bool
	// floor is the least use of every name, given the programs seen so far.
	floor use
	// inline holds the code given to an interpreter as an argument, until it is read.
	inline []string
	// blind is set if something is run whose name is not written in its place, and
	// computes if some value need not be written anywhere.
	blind, computes bool
}

func (r *reader) add(use use, names ...string) {
	for _, name := range names {
		if ref := (reference{name, use}); name != "" && len(name) <= maxName && !r.known[ref] {
			r.known[ref] = true
			r.references = append(r.references, ref)
		}
	}
}

// code reads a program in any language. What is not shell code is just its words.
func (r *reader) code(text string) {
	r.add(loaded, imports(text)...)
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil { // a shell runs the lines before the error
		r.floor = max(r.floor, mentioned)
		r.text(text)
		return
	}
	unread := map[*syntax.Word]bool{} // these name what is written, not what is read
	for node := range syntax.Preorder(file) {
		r.computes = r.computes || computes(node)
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 && r.call(node.Args) == writer {
				for _, word := range node.Args {
					unread[word] = true
				}
			}
		case *syntax.Redirect:
			unread[node.Word] = strings.Contains(node.Op.String(), ">") && node.Op != syntax.RdrInOut
		case *syntax.Assign:
			if node.Name != nil {
				r.variable(node.Name.Value)
			}
		case *syntax.Word:
			if !unread[node] {
				r.text(unquote(node.Parts))
			}
		}
	}
}

// computes reports whether node makes text that may not be a word of the code.
func computes(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CmdSubst:
		return !isMakeVariable(node)
	case *syntax.ProcSubst, *syntax.ArithmExp:
		return true
	case *syntax.ParamExp: // ${a:-b} is one of two words
		return node.Slice != nil || node.Repl != nil || node.Exp != nil && node.Exp.Op >= syntax.RemSmallSuffix
	case *syntax.Assign:
		if node.Value == nil {
			return false
		}
		value := unquote(node.Value.Parts)
		return node.Append || value != unknown && strings.Contains(value, unknown)
	case *syntax.BinaryCmd:
		return node.Op == syntax.Pipe || node.Op == syntax.PipeAll
	case *syntax.CallExpr:
		return len(node.Args) > 0 && slices.Contains([]string{"read", "readarray", "mapfile", "printf", "find", "xargs"}, node.Args[0].Lit())
	}
	return false
}

// isMakeVariable recognises $(NAME), since a Makefile is read as shell code.
func isMakeVariable(s *syntax.CmdSubst) bool {
	if len(s.Stmts) != 1 {
		return false
	}
	call, ok := s.Stmts[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) == 1 && call.Args[0].Lit() != "" && strings.Trim(call.Args[0].Lit(), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

// variable notes that a variable is set.
func (r *reader) variable(name string) {
	if name == "PATH" || name == "BASH_ENV" || strings.HasPrefix(name, "BASH_FUNC_") || strings.HasPrefix(name, "LD_") {
		r.floor = max(r.floor, mentioned) // even cat may now run something
	}
}

// text takes a word as a name, and its parts too: it may be a flag, a list or code.
func (r *reader) text(word string) {
	r.add(inert, glob(word))
	for _, token := range tokens(word) {
		r.add(inert, token, strings.TrimLeft(token, "/"))
	}
}

// call reads one simple command, and returns the kind of its program.
func (r *reader) call(args []*syntax.Word) kind {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = unquote(arg.Parts)
	}
	program := kindOf(words[0])
	if program == writer || program == filter {
		return program
	}
	r.floor = max(r.floor, mentioned)
	if strings.Contains(words[0], "/") {
		r.runs(words[0])
	}
	r.blind = r.blind || glob(words[0]) == "" || strings.Contains(strings.Join(words, " "), "-exec {}")
	for _, word := range words {
		r.add(loaded, implied(word)...)
	}
	// An interpreter may follow a wrapper such as env, timeout or xargs.
	switch at := slices.IndexFunc(words, func(word string) bool { return kindOf(word) == interpreter }); {
	case words[0] == "eval":
		r.floor, r.inline = loaded, append(r.inline, strings.Join(words[1:], " "))
	case words[0] == "." || at >= 0:
		r.script(words[max(at, 0)+1:])
	}
	return program
}

// script reads an interpreter's arguments.
func (r *reader) script(args []string) {
	at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	switch {
	case at < 0 || glob(args[at]) == "" || args[at] == "{}" || strings.HasPrefix(args[at], "/dev/"):
		r.floor = loaded // the script may be anything that is named or read
		r.blind = r.blind || at >= 0 || !slices.Contains(args, "--version")
	case at == 0:
		r.runs(args[0])
	case args[at-1] == "-m":
		r.add(loaded, modules(args[at])...)
	case strings.HasSuffix(args[at-1], "c"): // as in bash -ec
		r.inline = append(r.inline, args[at])
	default: // the script, or a flag's value
		r.add(loaded, glob(args[at]))
	}
}

// runs notes a word that names a program or script.
func (r *reader) runs(word string) {
	if strings.Contains(word, unknown) {
		r.add(loaded, glob(word))
	} else {
		r.add(executed, word)
	}
}

// unknown stands for a part of a word that is known only at run time. Read as code, it is one again.
const unknown = "${_}"

// glob matches what word may name. It is empty if word is all unknown, and so
// one of the other names. An unknown folder is one of those too.
func glob(word string) string {
	pattern := strings.ReplaceAll(strings.TrimPrefix(word, unknown+"/"), unknown, "*")
	if pattern != word && strings.Trim(pattern, "*./") == "" {
		return ""
	}
	return pattern
}

// unquote is a word without its quotes.
func unquote(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquote(part.Parts))
		default:
			word.WriteString(unknown)
		}
	}
	return word.String()
}

// tokens splits text at whatever is unusual in a file's name.
func tokens(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-/", c)
	})
}
