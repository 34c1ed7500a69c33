package commands

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage/record"
)

var toolName = lazy.Regexp(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// SpecError is a fault in a [Spec]. It quotes no value, since one may be a secret.
type SpecError struct {
	Field string // in lower case
	Item  string // the parameter's name or the argument's index, if the fault is in one
	Text  string
}

func (e *SpecError) Error() string { return strings.TrimSpace(e.Field+" "+e.Item) + ": " + e.Text }

func (s Spec) check() (map[string]param, error) {
	_, known := sets[s.Set]
	switch {
	case !toolName().MatchString(string(s.Name)) || strings.Contains(string(s.Name), "__"):
		return nil, &SpecError{"name", "", "a name is a letter and up to 63 letters, digits, _ and -, with no __, which marks an MCP tool"}
	case strings.TrimSpace(s.Description) == "":
		return nil, &SpecError{"description", "", "is missing; tell the model in a line what the command does"}
	case s.Effect != "" && !slices.Contains(record.Effects(), s.Effect):
		return nil, &SpecError{"effect", "", "must be one of " + document.Join(record.Effects())}
	case s.Dir != "" && !filepath.IsAbs(s.Dir):
		return nil, &SpecError{"dir", "", "must be an absolute path"}
	case s.Set != "" && !known:
		return nil, &SpecError{"set", "", "must be one of " + document.Join(Sets())}
	case len(s.Argv) == 0 || s.Argv[0] == "":
		return nil, &SpecError{"argv", "", "must list a program and its arguments"}
	case strings.Contains(s.Argv[0], "${") || strings.Contains(s.Argv[0], "/") && !filepath.IsAbs(s.Argv[0]):
		return nil, &SpecError{"argv", "0", "the program must be a name on PATH or a full path, with no parameter"}
	}
	names := slices.Sorted(maps.Keys(s.Params))
	used := map[string]bool{}
	for i, arg := range s.Argv {
		if text := checkArgument(arg, names, used); text != "" {
			return nil, &SpecError{"argv", fmt.Sprint(i), text}
		}
	}
	params := map[string]param{}
	for _, name := range names {
		p, err := newParam(s.Params[name])
		if err != nil {
			return nil, &SpecError{"params", name, err.Error()}
		}
		if !used[name] {
			return nil, &SpecError{"params", name, "is not used; write ${" + document.Clip(name) + "} in argv, or remove it"}
		}
		params[name] = p
	}
	return params, nil
}

// checkArgument says what is wrong with an item of argv, and notes the parameters that it uses.
func checkArgument(arg string, names []string, used map[string]bool) string {
	if tool.Placeholder.MatchString(arg) {
		return "every user of the machine can read a program's arguments; pass the secret in env"
	}
	for _, at := range reference().FindAllStringSubmatchIndex(arg, -1) {
		if arg[at[0]:at[1]] == "$${" {
			continue
		}
		if at[2] < 0 {
			return `"${" must start a parameter such as ${name}; write "$${" for the characters themselves`
		}
		name := arg[at[2]:at[3]]
		if !slices.Contains(names, name) {
			return document.Quote(name) + " is not in params; declare it there, or pass an environment variable in env"
		}
		if arg[0] == '-' && !strings.Contains(arg[:at[0]], "=") {
			return `a parameter could change which flag this is; write "--flag=${name}", or the flag and the parameter as two items`
		}
		used[name] = true
	}
	return ""
}
