package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/storage/record"
)

// set is a built-in family of commands.
type set struct {
	specs func() []Spec
	// dir is where they run unless the operator says otherwise; empty for the workspace.
	dir string
	// settings lists the variables that say where the program finds config, which can name programs to run.
	settings []string
	run      func(context.Context, launch) (int, error)
}

var sets = map[string]set{
	"docker":  {dockerSpecs, "/", []string{"HOME", "DOCKER_CONFIG"}, start},
	"git":     {gitSpecs, "", nil, startGit},
	"kubectl": {kubectlSpecs, "/", []string{"HOME", "KUBECONFIG", "KUBERC"}, start},
	"systemd": {systemdSpecs, "/", nil, start},
}

// Sets lists the names of the built-in sets.
func Sets() []string { return slices.Sorted(maps.Keys(sets)) }

// Set returns the commands of a built-in set. Their Env, Dir and Timeout are the caller's to change.
func Set(name string) ([]Spec, bool) {
	s, ok := sets[name]
	if !ok {
		return nil, false
	}
	specs := s.specs()
	for i := range specs {
		specs[i].Set, specs[i].Dir = name, s.dir
	}
	return specs, true
}

// declare makes a command of a line of words, with the schemas that it names.
func declare(name record.ToolName, effect record.Effect, description, line string, schemas map[string]string) Spec {
	spec := Spec{Name: name, Description: description, Effect: effect, Argv: strings.Fields(line), Params: map[string]json.RawMessage{}}
	for _, match := range reference().FindAllStringSubmatch(line, -1) {
		spec.Params[match[1]] = json.RawMessage(schemas[match[1]])
	}
	return spec
}

// Schemas that several sets share.
const (
	wordSchema  = `{"pattern":"^[\\w.:-]+$"}`
	linesSchema = `{"type":"integer","minimum":1,"default":200}`
	emptySchema = `{"default":""}`
	flagSchema  = `{"type":"boolean","default":false}`
)

// start runs a program of the set so that nothing a model can write chooses what runs.
func (s set) start(ctx context.Context, l launch) (int, error) {
	if dirs := filepath.SplitList(l.getenv("PATH")); len(dirs) > 0 {
		l.Env["PATH"] = cmp.Or(strings.Join(slices.DeleteFunc(dirs, l.exposes), ":"), os.DevNull)
	}
	if err := l.checkSettings(s.settings...); err != nil {
		return 0, err
	}
	return s.run(ctx, l)
}

func (l launch) checkSettings(variables ...string) error {
	for _, name := range variables {
		value := l.Env[name]
		if name == "HOME" { // the only one that is inherited; with none, kubectl looks in the current folder
			value = cmp.Or(l.getenv(name), ".")
		}
		if slices.ContainsFunc(filepath.SplitList(value), l.exposes) {
			return fmt.Errorf("%s takes its settings from %s, which lies where a model can write; use another workspace, or have an admin set %[2]s in the set's env", l.Argv[0], name)
		}
	}
	return nil
}

// getenv is the program's value of a variable that programs inherit.
func (l launch) getenv(name string) string {
	if value, ok := l.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

// exposes reports whether a model can change what the program finds at path.
func (l launch) exposes(path string) bool {
	if !filepath.IsAbs(path) {
		path = l.dir + "/" + path
	}
	return l.workspace != nil && l.workspace.Exposes(path)
}
