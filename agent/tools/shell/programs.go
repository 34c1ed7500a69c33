package shell

import (
	"path"
	"slices"
	"strings"
)

// kind is what a program does with its arguments.
type kind int

const (
	unknownProgram kind = iota // may run any of them
	writer                     // neither runs nor passes on what they name
	filter                     // passes them on, or what they name
	interpreter                // runs the first, or its input
)

func kindOf(program string) kind {
	switch strings.TrimRight(path.Base(program), "0123456789.") {
	case "sh", "bash", "dash", "ksh", "zsh", "source", "python", "node", "perl", "ruby", "php", "lua", "Rscript":
		return interpreter
	}
	switch program { // not its base name, as ./cat could be anything
	case ":", "[", "test", "true", "false", "exit", "read", "wait", "sleep", "date", "pwd",
		"mkdir", "rmdir", "rm", "touch", "chmod", "tee", "truncate", "du", "df", "stat", "wc", "seq":
		return writer
	case "cd", "set", "echo", "printf", "cat", "head", "tail", "grep", "cut", "tr", "sort", "uniq", "diff", "cmp", "jq",
		"ls", "cp", "mv", "ln", "base64", "zcat", "sha256sum":
		return filter
	}
	return unknownProgram
}

// implied lists the files that a program runs without being told to.
func implied(program string) []string {
	switch path.Base(program) {
	case "make":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "npm", "npx", "yarn", "pnpm":
		return []string{"package.json"}
	case "just":
		return []string{"justfile", "Justfile"}
	case "git":
		return []string{".git/hooks/*[^e]", ".git/hooks/*[^l]e"} // all but the .sample files
	}
	return nil
}

// imports lists the files that code may load as modules.
func imports(code string) (files []string) {
	for line := range strings.Lines(code) {
		words := tokens(line)
		if slices.ContainsFunc(words, func(word string) bool { return word == "import" || strings.HasPrefix(word, "require") }) {
			for _, word := range words {
				files = append(files, modules(word)...)
			}
		}
	}
	return files
}

func modules(name string) []string {
	dotted := strings.ReplaceAll(strings.TrimLeft(name, "./"), ".", "/")
	return []string{dotted + ".py", dotted + "/__init__.py", dotted + "/__main__.py", name + ".js", name + "/index.js", name + ".rb"}
}

// isScript reports whether a file's name is like that of code, which may name more.
func isScript(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case "", ".sh", ".bash", ".mk", ".py", ".js", ".cjs", ".mjs", ".ts", ".rb", ".pl", ".php", ".lua", ".r":
		return true
	}
	return false
}

// isData reports whether a name is plainly that of data, which may change under an approval.
func isData(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".txt", ".log", ".out", ".md", ".html", ".xlsx", ".parquet",
		".db", ".sqlite", ".png", ".jpg", ".svg", ".pdf":
		return true
	}
	return false
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }
