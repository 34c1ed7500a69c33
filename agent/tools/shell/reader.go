package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// reader finds the names in a command, and in the scripts that it runs.
type reader struct {
	*pins
	// variables holds every value that each may have.
	variables map[string][]string
	// reads is what a name used as [read] amounts to, given the programs seen so far.
	reads use
	// input holds texts that are code if anything executes its input.
	input  []string
	parsed map[string]bool
}

// shell reads shell code.
func (r *reader) shell(code string) {
	if r.parsed[code] || !r.step() {
		return
	}
	r.parsed[code] = true
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if err != nil { // a shell runs the lines before the error
		r.add(searched, tokens(code)...)
		return
	}
	// Variables first: a function or loop may use one above its assignment.
	syntax.Walk(file, r.declare)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			r.call(r.words(node.Args))
		case *syntax.Redirect:
			r.redirect(node)
		}
		return r.step()
	})
	for r.reads == sourced && len(r.input) > 0 {
		text := r.input[0]
		r.input = r.input[1:]
		r.code(text)
	}
}

// code reads text that may be in the shell's language or another.
func (r *reader) code(text string) {
	r.shell(text)
	r.foreign(text)
}

// foreign reads code in another language, where any word may name a script or a module.
func (r *reader) foreign(code string) {
	for _, token := range tokens(code) {
		r.add(mentioned, token, strings.TrimLeft(token, "/"))
		if token == "make" || token == "MAKE" {
			r.add(searched, implied("make")...)
		}
	}
	for line := range strings.Lines(code) {
		words := tokens(line)
		if slices.ContainsFunc(words, isImport) {
			for _, word := range words {
				r.add(searched, modules(word)...)
			}
		}
		if slices.Contains(words, "cd") || slices.Contains(words, "-C") {
			r.add(entered, words...)
		}
	}
}

// tokens splits text at whatever is unusual in a file's name.
func tokens(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-/", c)
	})
}

func (r *reader) redirect(node *syntax.Redirect) {
	switch node.Op {
	case syntax.RdrIn, syntax.RdrInOut:
		r.add(read, r.word(node.Word)...)
	case syntax.WordHdoc:
		r.input = append(r.input, r.word(node.Word)...)
	case syntax.Hdoc, syntax.DashHdoc:
		r.input = append(r.input, r.word(node.Hdoc)...)
	default: // output
	}
}

// call reads one simple command. Each word is the list of values that it may have.
func (r *reader) call(words [][]string) {
	if len(words) == 0 {
		return
	}
	args := words[1:]
	for _, name := range words[0] {
		if fields := strings.Fields(name); len(fields) > 1 { // CMD="sh x.sh"; $CMD
			r.shell(name)
		}
		kind := kindOf(name)
		switch {
		case strings.Contains(name, "/"):
			r.add(executed, name)
		case isGlob(name) && name != "[":
			r.reads = sourced
			r.add(mentioned, name)
		case kind != writer && kind != filter && kind != printer:
			for _, dir := range r.variables["PATH"] {
				for dir := range strings.SplitSeq(dir, ":") {
					r.add(searched, path.Join(dir, name))
				}
			}
		}
		r.add(searched, implied(name)...)
		r.operands(kind, args)
	}
}

func (r *reader) operands(kind kind, args [][]string) {
	values := slices.Concat(args...)
	switch kind {
	case writer:
	case printer:
		r.input = append(r.input, strings.ReplaceAll(strings.Join(values, " "), `\n`, "\n"))
	case filter:
		r.add(read, values...)
	case changeDir:
		r.add(entered, values...)
	case evaluator:
		r.reads = sourced
		r.shell(strings.Join(values, " "))
		r.other(args)
	case shellProgram, interpreter:
		r.script(kind, args)
		r.other(args)
	case unknownProgram:
		r.other(args)
	}
}

// script reads the arguments of a shell or interpreter, up to the script.
func (r *reader) script(kind kind, args [][]string) {
	use := executed
	if kind == shellProgram {
		use = sourced
	}
	for i, values := range args {
		switch first := values[0]; {
		case isCodeFlag(kind, first) && i+1 < len(args):
			for _, code := range args[i+1] {
				r.code(code)
			}
			if kind == shellProgram { // the rest are its $0, $1 and so on
				r.add(sourced, slices.DeleteFunc(slices.Concat(args[i+2:]...), isFlag)...)
				r.reads = sourced
			}
			return
		case first == "-m" && kind == interpreter && i+1 < len(args):
			r.add(searched, modules(args[i+1][0])...)
			r.call(args[i+1:])
			return
		case isFlag(first):
		case i > 0 && isFlag(args[i-1][0]): // the script, or the flag's value
			r.add(searched, values...)
		default:
			r.add(use, values...)
			r.add(searched, modules(first)...)
			if kind == interpreter && !isGlob(first) && !strings.HasPrefix(first, "/dev/") {
				return
			}
			r.reads = sourced // the script may be a copy of what was read
			return
		}
	}
	r.reads = sourced // it may run its input
}

// other reads the arguments of a program that may run any of them, as env, timeout and find do.
func (r *reader) other(args [][]string) {
	r.reads = max(r.reads, mentioned)
	for i, values := range args {
		for _, value := range values {
			if name, assigned, ok := strings.Cut(value, "="); ok {
				r.assign(name, assigned)
				value = assigned
			}
			r.add(mentioned, value)
			r.add(searched, implied(value)...)
			if strings.ContainsAny(value, " ;\n") {
				r.foreign(value)
			}
			if i > 0 && isDirFlag(args[i-1][0]) || isDirFlag(values[0]) {
				r.add(entered, value, strings.TrimPrefix(value, "-C"))
			}
			if kind := kindOf(value); (kind == shellProgram || kind == interpreter) && r.step() {
				r.script(kind, args[i+1:])
			}
		}
	}
}
