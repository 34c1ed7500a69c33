package shell

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/storage/record"
)

// Limits of the search for scripts. Past any of them, the pins are incomplete.
const (
	maxPins    = 1000
	maxSteps   = 100_000   // names looked up, and entries matched against globs
	maxHashed  = 512 << 20 // bytes of all pinned files
	maxScanned = 1 << 20   // bytes of all the code that is read
)

// maxName is the longest path that the system takes.
const maxName = 4096

// pins finds and hashes the workspace files that a command may run. Every name
// is tried in every folder that is named, which pins too much rather than too little.
type pins struct {
	reader
	workspace *confine.Workspace
	dirs      []confine.Path
	tried     map[attempt]use
	read      map[confine.Path]bool

	digests        map[string]record.Digest
	steps, scanned int
	hashed         int64
	failed         bool
}

type attempt struct {
	dir  confine.Path
	name string
}

// pinScripts returns the digests of the files that a call may run, and whether it found them all.
func pinScripts(workspace *confine.Workspace, args arguments) (map[string]record.Digest, bool) {
	p := &pins{
		reader: reader{known: map[reference]bool{}}, workspace: workspace, dirs: []confine.Path{"."},
		tried: map[attempt]use{}, read: map[confine.Path]bool{}, digests: map[string]record.Digest{},
	}
	// In order, so that even a search that hits a limit gives the same pins each time.
	for _, name := range slices.Sorted(maps.Keys(args.Env)) {
		p.variable(name)
		p.text(args.Env[name])
	}
	p.scan(args.Command)
	// A script adds names and folders, and may raise the floor, so go on until nothing is new.
	for before := -1; before != p.steps; {
		before = p.steps
		for _, ref := range p.references {
			for _, dir := range p.dirs {
				if !p.complete() {
					return p.digests, false
				}
				p.try(attempt{dir, ref.name}, max(ref.use, p.floor))
			}
		}
	}
	if p.blind && p.computes {
		p.sweep(".")
	}
	return p.digests, p.complete()
}

// sweep pins every script under dir, for a command that could run any. It leaves out
// hidden folders and installed packages, of which there are more than can be pinned.
func (p *pins) sweep(dir confine.Path) {
	entries, _ := p.workspace.ReadDir(dir) // the command cannot list it either
	for _, entry := range entries {
		if p.steps++; !p.complete() {
			return
		}
		switch name := entry.Name(); {
		case entry.IsDir() && name[0] != '.' && !slices.Contains([]string{"node_modules", "site-packages", "vendor"}, name):
			p.sweep(dir.Join(name))
		case entry.Mode().IsRegular() && isScript(name) && (path.Ext(name) != "" || entry.Mode()&0o111 != 0):
			p.pin(dir.Join(name), false)
		}
	}
}

func (p *pins) complete() bool {
	return !p.failed && len(p.digests) <= maxPins && p.steps <= maxSteps && p.hashed <= maxHashed && p.scanned <= maxScanned
}

// scan reads code, and the code that it hands to interpreters.
func (p *pins) scan(code string) {
	for p.inline = []string{code}; len(p.inline) > 0; {
		code, p.inline = p.inline[0], p.inline[1:]
		if p.scanned += len(code); p.complete() {
			p.code(code)
		}
	}
}

func (p *pins) try(a attempt, use use) {
	if use <= p.tried[a] {
		return
	}
	p.tried[a] = use
	onlyFolders := strings.HasSuffix(a.name, "/")
	for _, name := range p.expand(a) {
		path, _, err := p.workspace.Resolve(name)
		if p.steps++; err != nil || !p.complete() || use == mentioned && isData(name) {
			continue
		}
		switch info, err := os.Stat(filepath.Join(p.workspace.Dir(), string(path))); {
		case err != nil:
			if use == executed && a.dir == "." && !isGlob(a.name) {
				p.digests[string(path)] = ""
			}
		case info.IsDir():
			// A glob that entered every folder it matched would walk the whole tree.
			if !isGlob(a.name) || a.dir == "." && onlyFolders {
				p.enter(path)
			}
		case !onlyFolders:
			p.pin(path, use == executed || use > p.floor || isScript(name))
		}
	}
}

func (p *pins) enter(dir confine.Path) {
	if !slices.Contains(p.dirs, dir) {
		p.dirs = append(p.dirs, dir)
	}
}

// pin records a file's digest, and reads it if it is code and not binary.
func (p *pins) pin(path confine.Path, isCode bool) {
	if read, pinned := p.read[path]; read || pinned && !isCode {
		return
	}
	file, info, err := p.workspace.Open(path)
	if err != nil {
		return // the command cannot run it either
	}
	defer file.Close()
	p.read[path] = isCode
	if p.hashed += info.Size(); !p.complete() {
		return
	}
	hash := sha256.New()
	head, err := io.ReadAll(io.LimitReader(io.TeeReader(file, hash), maxScanned+1))
	if err == nil {
		_, err = io.Copy(hash, io.LimitReader(file, info.Size()))
	}
	p.failed = err != nil
	p.digests[string(path)] = record.Digest(hex.EncodeToString(hash.Sum(nil)))
	if isCode && !slices.Contains(head, 0) {
		p.enter(path.Dir())
		p.scan(string(head))
	}
}

// expand lists what a name may stand for in a folder, itself included.
func (p *pins) expand(a attempt) []string {
	name := a.name
	if !path.IsAbs(name) {
		name = string(a.dir) + "/" + name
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
	if p.steps++; !p.complete() {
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
	p.steps += len(entries)
	for _, entry := range entries {
		if ok, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), entry.Name()); ok {
			names = append(names, entry.Name())
		}
	}
	return names
}
