package shell

import (
	"path"
	"strings"
)

// kind is what a program does with its arguments.
type kind int

const (
	unknownProgram kind = iota // may run any of them
	writer                     // neither runs nor passes on what they name
	printer                    // prints them
	filter                     // passes on what they name
	changeDir
	evaluator // runs them, or its input, as a command
	shellProgram
	interpreter
)

func kindOf(program string) kind {
	name := path.Base(program)
	switch strings.TrimRight(name, "0123456789.") {
	case "sh", "bash", "dash", "ash", "ksh", "zsh", "source":
		return shellProgram
	case "python", "pypy", "node", "nodejs", "deno", "bun", "tsx", "perl", "ruby", "php", "lua", "Rscript":
		return interpreter
	}
	if name != program { // ./cat could be anything
		return unknownProgram
	}
	switch name {
	case ".":
		return shellProgram
	case "eval", "trap", "xargs", "watch", "alias":
		return evaluator
	case "cd", "pushd":
		return changeDir
	case "echo", "printf":
		return printer
	case ":", "[", "test", "true", "false", "exit", "return", "set", "shift", "read", "wait", "sleep", "date", "pwd",
		"mkdir", "rmdir", "rm", "touch", "chmod", "tee", "truncate", "dirname", "du", "df", "stat", "wc", "seq":
		return writer
	case "cat", "tac", "head", "tail", "grep", "cut", "tr", "sort", "uniq", "diff", "cmp", "jq", "ls", "cp", "mv", "ln",
		"base64", "zcat", "sha256sum", "md5sum":
		return filter
	}
	return unknownProgram
}

// implied lists the files that a program runs without being told to.
func implied(program string) []string {
	switch path.Base(program) {
	case "make", "gmake":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "npm", "npx", "yarn", "pnpm":
		return []string{"package.json"}
	case "just":
		return []string{"justfile", "Justfile"}
	case "pytest":
		return []string{"conftest.py", "test_*.py", "test*/*.py"}
	case "git":
		return []string{".git/hooks/*[^e]", ".git/hooks/*[^l]e"} // all but the .sample files
	}
	return nil
}

// modules lists the files that importing name may load.
func modules(name string) []string {
	dotted := strings.ReplaceAll(strings.TrimLeft(name, "./"), ".", "/")
	if dotted == "" || isGlob(name) {
		return nil
	}
	return []string{
		dotted + ".py", dotted + "/__init__.py", dotted + "/__main__.py",
		name + ".js", name + ".ts", name + "/index.js", name + ".rb",
	}
}

func isImport(word string) bool {
	return word == "import" || word == "from" || word == "require" || word == "require_relative"
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") }

// isCodeFlag reports whether the next argument is code, as after bash -ec or node -e.
func isCodeFlag(kind kind, arg string) bool {
	if !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--") {
		return arg == "--eval"
	}
	return strings.Contains(arg, "c") || kind == interpreter && strings.HasSuffix(arg, "e")
}

func isDirFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return strings.HasPrefix(name, "-C") || name == "--directory" || name == "--chdir" || name == "--prefix" || name == "--cwd"
}

// isCodeVariable reports whether programs load what the variable names.
func isCodeVariable(name string) bool {
	switch name {
	case "LD_PRELOAD", "LD_AUDIT", "NODE_OPTIONS", "MAKEFILES", "PERL5OPT", "RUBYOPT":
		return true
	}
	return strings.HasPrefix(name, "BASH_FUNC_")
}

func isShellName(name string) bool { return path.Ext(name) == ".sh" || path.Ext(name) == ".bash" }

// isShell reports whether a file is shell code, by its name or its first line.
func isShell(name, text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	if !strings.HasPrefix(first, "#!") {
		return isShellName(name) || path.Ext(name) == "" && !strings.HasSuffix(strings.ToLower(name), "file")
	}
	for _, word := range tokens(first) {
		if kindOf(word) == shellProgram {
			return true
		}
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
