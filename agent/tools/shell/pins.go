package shell

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/storage/record"
)

// Limits of the search for scripts. Past any but the last, the pins are incomplete.
const (
	maxPins    = 1000
	maxDirs    = 64        // folders that the command may run in
	maxSteps   = 200_000   // names looked up, and commands and words read
	maxHashed  = 512 << 20 // bytes of all pinned files
	maxScanned = 1 << 20   // bytes of a file that is searched for more scripts
)

// pins finds and hashes the workspace files that a command may run.
//
// It does not trace control flow: every name is tried in every folder that the
// command may enter, which pins too much rather than too little.
type pins struct {
	workspace  *confine.Workspace
	digests    map[string]record.Digest
	incomplete bool

	dirs    []confine.Path
	names   []reference
	known   map[reference]bool
	tried   map[attempt]bool
	scanned map[scan]bool
	steps   int
	hashed  int64
}

// reference is a name or glob that a command uses.
type reference struct {
	name string
	use  use
}

// use is how surely a reference runs, weakest first.
type use int

const (
	read      use = iota // by a program that runs nothing, but whose output may reach one that does
	entered              // as the folder to run in
	mentioned            // to a program that may run it: pinned unless it is plainly data
	searched             // where a program looks for code: pinned if it exists
	executed             // pinned even if it is missing
	sourced              // executed, and as shell code whatever its name
)

type attempt struct {
	reference
	dir confine.Path
}

type scan struct {
	path  confine.Path
	shell bool
}

func pinScripts(workspace *confine.Workspace, args arguments) *pins {
	p := &pins{
		workspace: workspace, dirs: []confine.Path{"."}, digests: map[string]record.Digest{},
		known: map[reference]bool{}, tried: map[attempt]bool{}, scanned: map[scan]bool{},
	}
	r := &reader{pins: p, variables: map[string][]string{}, parsed: map[string]bool{}}
	for name, value := range args.Env {
		r.assign(name, value)
	}
	r.shell(args.Command)
	// A script may add names and folders, or raise what a read means, so go on until nothing is new.
	for before := -1; before != len(p.tried) && !p.incomplete; {
		before = len(p.tried)
		for _, ref := range p.names {
			if ref.use == read {
				ref.use = r.reads
			}
			for _, dir := range p.dirs {
				if a := (attempt{ref, dir}); ref.use != read && !p.tried[a] && p.step() {
					p.tried[a] = true
					p.try(r, a)
				}
			}
		}
	}
	return p
}

// step reports whether there is time for one more.
func (p *pins) step() bool {
	p.steps++
	p.incomplete = p.incomplete || p.steps > maxSteps
	return !p.incomplete
}

func (p *pins) add(use use, names ...string) {
	for _, name := range names {
		if ref := (reference{name, use}); name != "" && !p.known[ref] && p.step() {
			p.known[ref] = true
			p.names = append(p.names, ref)
		}
	}
}

func (p *pins) enter(dir confine.Path) {
	if !slices.Contains(p.dirs, dir) {
		p.dirs = append(p.dirs, dir)
		p.incomplete = p.incomplete || len(p.dirs) > maxDirs
	}
}

func (p *pins) try(r *reader, a attempt) {
	for _, name := range p.glob(a.dir, a.name) {
		path, _, err := p.workspace.Resolve(name)
		if err != nil || a.use == mentioned && isData(name) {
			continue
		}
		if a.use == entered {
			if info, err := os.Stat(filepath.Join(p.workspace.Dir(), string(path))); err == nil && info.IsDir() {
				p.enter(path)
			}
			continue
		}
		text, exists := p.pin(path, a.use == sourced || isShellName(name))
		switch {
		case text != "" && (a.use == sourced || isShell(name, text)):
			p.enter(path.Dir())
			r.shell(text)
		case text != "":
			p.enter(path.Dir())
			r.foreign(text)
		case !exists && a.use >= executed && a.dir == "." && !isGlob(a.name):
			p.digests[string(path)] = ""
		}
	}
}

// pin records a file's digest, and returns its text if that is yet to be scanned.
func (p *pins) pin(path confine.Path, shell bool) (text string, exists bool) {
	if p.scanned[scan{path, shell}] {
		return "", true
	}
	file, info, err := p.workspace.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	p.scanned[scan{path, shell}] = true
	if p.hashed += info.Size(); p.hashed > maxHashed || len(p.digests) >= maxPins {
		p.incomplete = true
		return "", true
	}
	hash := sha256.New()
	head, err := io.ReadAll(io.LimitReader(io.TeeReader(file, hash), maxScanned))
	if err == nil {
		_, err = io.Copy(hash, io.LimitReader(file, info.Size()))
	}
	p.incomplete = p.incomplete || err != nil
	p.digests[string(path)] = record.Digest(hex.EncodeToString(hash.Sum(nil)))
	if slices.Contains(head, 0) {
		return "", true
	}
	return string(head), true
}

// glob lists what name may stand for in dir, itself included.
func (p *pins) glob(dir confine.Path, name string) []string {
	if !path.IsAbs(name) {
		name = string(dir) + "/" + name
	}
	if !isGlob(name) {
		return []string{name}
	}
	found := []string{""}
	for element := range strings.SplitSeq(name, "/") {
		var next []string
		for _, parent := range found {
			for _, entry := range p.matching(parent, element) {
				next = append(next, parent+entry+"/")
			}
		}
		found = next
	}
	for i := range found {
		found[i] = strings.TrimSuffix(found[i], "/")
	}
	return append(found, name)
}

func (p *pins) matching(parent, pattern string) (names []string) {
	if !p.step() {
		return nil
	}
	if !isGlob(pattern) {
		return []string{pattern}
	}
	dir, _, err := p.workspace.Resolve(parent)
	if err != nil {
		return nil
	}
	entries, _ := p.workspace.ReadDir(dir) // the command cannot list it either
	for _, entry := range entries {
		if ok, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), entry.Name()); p.step() && ok {
			names = append(names, entry.Name())
		}
	}
	return names
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }
