// Package skills reads folders of instructions in the SKILL.md format.
// A skill is only text: it grants no tool and no approval.
package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reprise/reprise/internal/document"
)

const (
	skillFile = "SKILL.md"
	maxSkills = 500
)

// Skill is what a prompt and a listing say of a skill.
type Skill struct {
	Name, Description             string
	UserInvocable, ModelInvocable bool
}

// Library is the skills in some folders, as they are on disk at each call.
type Library struct {
	dirs []string

	mu     sync.Mutex
	parsed map[string]*entry // by folder
}

// entry is one SKILL.md as it was last read.
type entry struct {
	Skill
	dir, body string
	info      fs.FileInfo
	err       error
}

// Load makes a library. Each of dirs is a skill's folder, or holds such folders. It reads nothing yet.
func Load(dirs []string) *Library { return &Library{dirs: dirs} }

// List returns the skills in the order of their names, and why any were left out.
func (l *Library) List() ([]Skill, []error) {
	entries, problems := l.scan()
	var list []Skill
	for _, e := range entries {
		list = append(list, e.Skill)
	}
	return list, problems
}

// Body returns a skill's instructions.
func (l *Library) Body(name string) (string, error) {
	e, err := l.find(name)
	if err != nil {
		return "", err
	}
	return e.body, nil
}

func (l *Library) find(name string) (*entry, error) {
	entries, _ := l.scan()
	for _, e := range entries {
		if e.Name == name {
			return e, nil
		}
	}
	// It names no others, since a conversation may have only some of them.
	return nil, fmt.Errorf("there is no skill %s; use a name as it is listed", document.Quote(name))
}

// scan parses only the files that have changed since the last one.
func (l *Library) scan() (entries []*entry, problems []error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	parsed, named := map[string]*entry{}, map[string]*entry{}
	for _, dir := range l.dirs {
		folders, err := candidates(dir)
		if err != nil {
			problems = append(problems, fmt.Errorf("%w; mend `skills` in the configuration", err))
		}
		for _, folder := range folders {
			e := refresh(folder, l.parsed[folder])
			if e == nil || parsed[folder] != nil {
				continue
			}
			parsed[folder] = e
			err := e.err
			if first := named[e.Name]; err == nil && first != nil {
				err = fmt.Errorf("%s has the name %s too; rename one", first.dir, e.Name)
			} else if len(entries) == maxSkills {
				err = fmt.Errorf("only %d skills are loaded; remove some", maxSkills)
			}
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", filepath.Join(folder, skillFile), err))
				continue
			}
			named[e.Name], entries = e, append(entries, e)
		}
	}
	l.parsed = parsed
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, problems
}

// candidates lists the folders that may be skills.
func candidates(dir string) (folders []string, err error) {
	children, err := os.ReadDir(dir)
	for _, child := range children {
		if child.Name() == skillFile {
			return []string{filepath.Clean(dir)}, nil
		}
		if !child.Type().IsRegular() && !hidden(child.Name()) {
			folders = append(folders, filepath.Join(dir, child.Name()))
		}
	}
	return folders, err
}

// refresh returns old if it still holds, and nil if folder is no skill.
func refresh(folder string, old *entry) *entry {
	info, err := os.Stat(filepath.Join(folder, skillFile))
	switch {
	case errors.Is(err, fs.ErrPermission):
		return &entry{err: errors.New("let Reprise read it")}
	case err != nil:
		return nil
	case old != nil && old.err == nil && os.SameFile(old.info, info) && old.info.Size() == info.Size() && old.info.ModTime().Equal(info.ModTime()):
		return old
	}
	e := &entry{dir: folder, info: info}
	var text string
	if text, e.err = readText(folder, skillFile); e.err == nil {
		e.Skill, e.body, e.err = parse(filepath.Base(folder), text)
	}
	return e
}
