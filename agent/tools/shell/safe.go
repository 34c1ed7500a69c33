package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/internal/lazy"
)

// maxFolders is the most folders that a safe command may have changed to.
const maxFolders = 16

var count = lazy.Regexp(`^-\d+$`)

// safeList maps a program, or a program and its subcommands, to its flags.
type safeList map[string]flags

// flags are written as for [Config.Safe].
type flags []string

func newSafeList(extra map[string][]string) safeList {
	list := safeList{}
	for program, allowed := range readOnly {
		list[program] = strings.Fields(allowed)
	}
	for name, allowed := range extra {
		name = strings.Join(strings.Fields(name), " ")
		list[name] = append(list[name], allowed...)
	}
	return list
}

// passes is the safety check of the level auto.
//
// It does not know which words a program takes as flags, values or files, so
// each must pass as all that it could be, in every folder that cd may have led to.
func (l safeList) passes(workspace *confine.Workspace, code string) bool {
	commands, ok := literalCommands(code)
	dirs := []string{"."}
	for _, words := range commands {
		names, listed := l.names(words)
		if !listed {
			return false
		}
		for _, dir := range dirs {
			for _, name := range names {
				if !filepath.IsAbs(name) {
					name = dir + "/" + name
				}
				path, _, err := workspace.Resolve(name)
				if err != nil || len(dirs) > maxFolders {
					return false
				}
				if words[0] == "cd" && !slices.Contains(dirs, string(path)) {
					dirs = append(dirs, string(path))
				}
			}
		}
	}
	return ok
}

// names lists whatever a simple command could take for a file, if it is a listed one.
func (l safeList) names(words []string) (names []string, ok bool) {
	allowed, args, ok := l.find(words)
	if !ok {
		return nil, false
	}
	var operands, values []string
	for _, arg := range args {
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
		} else if value, ok := allowed.value(arg); ok {
			values = append(values, value)
		} else {
			return nil, false
		}
	}
	return slices.Concat(args, values), onlyReads(words[0], operands)
}

// find returns the flags of the longest entry that starts words, and the words after it.
func (l safeList) find(words []string) (allowed flags, args []string, ok bool) {
	if strings.Contains(words[0], "/") { // a workspace file is whatever the model last wrote
		return nil, nil, false
	}
	var name string
	for i, word := range words {
		if word == "" || strings.Contains(word, " ") {
			break
		}
		name = strings.TrimPrefix(name+" "+word, " ")
		if found, listed := l[name]; listed {
			allowed, args, ok = found, words[i+1:], true
		}
	}
	return allowed, args, ok
}

// value returns what is attached to a flag, if the flag is allowed.
func (f flags) value(arg string) (value string, ok bool) {
	if count().MatchString(arg) && slices.Contains(f, "-NUM") {
		return "", true
	}
	if name, value, _ := strings.Cut(arg, "="); len(name) > 2 && f.has(name) || arg == "--" && f.has(arg) {
		return value, true
	}
	// Where flags such as -name exist, -delete is not a run of letters.
	if strings.HasPrefix(arg, "--") || len(arg) > 2 && slices.ContainsFunc(f, isWord) {
		return "", false
	}
	for i, letter := range arg[1:] {
		switch flag := "-" + string(letter); {
		case slices.Contains(f, flag+"="):
			return strings.TrimPrefix(arg[i+len(flag):], "="), true
		case letter == '-' || !slices.Contains(f, flag):
			return "", false
		}
	}
	return "", true
}

func (f flags) has(name string) bool {
	return name != "-NUM" && (slices.Contains(f, name) || slices.Contains(f, name+"="))
}

func isWord(flag string) bool {
	return flag != "-NUM" && !strings.HasPrefix(flag, "--") && len(strings.TrimSuffix(flag, "=")) > 2
}
