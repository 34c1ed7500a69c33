package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// keepFolder is how long an idle run's folder is kept for Resume and Roll back. It outlasts the longest wait.
const keepFolder = 35 * 24 * time.Hour

// pinFiles hashes a plan's files. One may be missing only after an earlier run, which could have removed it.
func pinFiles(standing Standing, p *plan.Plan, manner record.Manner) (confine.Pins, error) {
	if len(p.Files) == 0 {
		return nil, nil
	}
	workspace, err := standing.locate()
	if err != nil {
		return nil, err
	}
	pins, err := workspace.Pin(p.Files)
	for _, name := range p.Files {
		if digest, isFile := pins[name]; isFile && digest == "" && manner.Earlier == nil {
			return nil, fmt.Errorf("the workspace has no %s; put it there, or take it off the list", name)
		}
	}
	return pins, err
}

func (s Standing) locate() (*confine.Workspace, error) {
	if s.Workspace.Dir == "" {
		return nil, errors.New("the workspace is not open to the person who asked for this plan")
	}
	return confine.Locate(s.Workspace)
}

// runFolder is the folder of the scheduled run that t is, works for or carries on from. Otherwise it is empty.
func (g *Gate) runFolder(ctx context.Context, r storage.Reader, t record.Task) (_ string, err error) {
	if t.Planned && t.Parent != "" {
		t, err = r.Task(ctx, t.Root)
	}
	if err == nil && t.Run != nil && len(t.Run.Earlier) > 0 {
		t, err = r.Task(ctx, t.Run.Earlier[0])
	}
	if err != nil || t.Run == nil || t.Run.Schedule == "" {
		return "", err
	}
	return filepath.Join(g.Runs, string(t.ID)), nil
}

// inFolder is the run's own folder as a workspace. No grant shows the real one through it.
func (s Standing) inFolder() tool.Workspace {
	w := s.Workspace
	if w.Dir != "" {
		w.Hidden = append(slices.Clip(w.Hidden), w.Dir)
	}
	w.Dir = s.folder
	return w
}

// usesFolder reports whether a call works in its run's own folder. A read does if its
// file is there, or it would take what an older run left in the workspace for this one's.
func (s Standing) usesFolder(t *tool.Tool, args tool.Args) bool {
	switch path := gjson.GetBytes(args, "path").Str; {
	case s.folder == "" || t.Server != "" || t.Origin != "":
		return false
	case t.Effect == record.EffectRead && filepath.IsLocal(path):
		info, err := os.Stat(filepath.Join(s.folder, path))
		return err == nil && !info.IsDir()
	}
	return t.Effect == record.EffectScript
}

// runTool runs the call. In a scheduled run, what write_file writes is for later commands too.
func (p *passage) runTool(ctx context.Context, call tool.Call) (tool.Outcome, error) {
	s := p.standing
	if s.folder == "" {
		return p.tool.Run(ctx, call)
	}
	if call.Workspace.Dir == s.folder {
		call.Workspace.Readable, call.Workspace.Writable = s.outside(call.Workspace.Readable), s.outside(call.Workspace.Writable)
	}
	outcome, err := p.tool.Run(ctx, call)
	if err == nil && p.tool.Name == "write_file" && filepath.IsLocal(gjson.GetBytes(call.Args, "path").Str) {
		call.Workspace = s.inFolder()
		_, err = p.tool.Run(ctx, call)
	}
	return outcome, err
}

// outside drops the granted folders that are part of the workspace.
func (s Standing) outside(granted []string) []string {
	return slices.DeleteFunc(slices.Clone(granted), func(dir string) bool {
		rest, err := filepath.Rel(s.Workspace.Dir, dir)
		return err == nil && filepath.IsLocal(rest)
	})
}

// Furnish checks a run's files against its signature before its first step, and gives a scheduled
// run its own folder, with copies of them and of its scripts. A refusal says why the run must end.
func (g *Gate) Furnish(ctx context.Context, lease *storage.Lease, t record.Task) (refusal string, err error) {
	if t.Run == nil {
		return "", nil
	}
	folder, err := g.runFolder(ctx, lease.Reader, t)
	exists := folder != "" && os.Chtimes(folder, time.Time{}, time.Now()) == nil
	if err != nil || t.Round > 1 && (exists || folder == "") {
		return "", err
	}
	pins, err := signedFiles(ctx, lease.Reader, t, folder != "")
	if err != nil || folder == "" && len(pins) == 0 {
		return "", err
	}
	if exists { // what earlier steps made of a copy stays, unless a new file was signed
		copied, err := copiedFiles(ctx, lease.Reader, t.Run.Earlier)
		if err != nil {
			return "", err
		}
		maps.DeleteFunc(pins, func(name string, digest record.Digest) bool { return copied[name] == digest })
	}
	standing, err := g.Rights.Standing(ctx, lease.Conversation(), t.Actor)
	if err != nil {
		return "", err
	}
	if standing.folder = folder; folder != "" && !exists {
		g.sweep()
	}
	if err := standing.furnish(pins); err != nil {
		if !exists {
			_ = os.RemoveAll(folder) // or it would pass for a whole one
		}
		return fmt.Sprintf("The run cannot go on: %v. Check the file, then sign the plan or its schedule again.", err), nil
	}
	return "", nil
}

// signedFiles is what a run's signature pins.
func signedFiles(ctx context.Context, r storage.Reader, t record.Task, withScripts bool) (confine.Pins, error) {
	signature, err := r.Checkpoint(ctx, t.Signature)
	if err != nil {
		return nil, err
	}
	pins := confine.Pins{}
	maps.Copy(pins, signature.Offer.Files)
	for _, step := range signature.Offer.Steps {
		if withScripts {
			maps.Copy(pins, step.Scripts)
		}
	}
	return pins, nil
}

// copiedFiles is what the latest of some runs to get as far as a step began with.
func copiedFiles(ctx context.Context, r storage.Reader, runs []record.TaskID) (confine.Pins, error) {
	for _, id := range slices.Backward(runs) {
		if t, err := r.Task(ctx, id); err != nil {
			return nil, err
		} else if t.Round > 1 {
			return signedFiles(ctx, r, t, true)
		}
	}
	return nil, nil
}

func (s Standing) furnish(pins confine.Pins) (err error) {
	var into *confine.Workspace
	if s.folder != "" {
		if into, err = confine.Prepare(s.inFolder()); err != nil || len(pins) == 0 {
			return err
		}
	}
	workspace, err := s.locate()
	if err != nil {
		return err
	}
	return workspace.CheckPins(pins, into)
}

// Vacate removes the folder of a run that has left nothing to resume or roll back. What it misses is swept up later.
func (g *Gate) Vacate(ctx context.Context, r storage.Reader, t record.Task) {
	if t.Run == nil || t.State != record.Done {
		return
	}
	if folder, _ := g.runFolder(context.WithoutCancel(ctx), r, t); folder != "" {
		_ = os.RemoveAll(folder)
	}
}

func (g *Gate) sweep() {
	entries, _ := os.ReadDir(g.Runs) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFolder {
			_ = os.RemoveAll(filepath.Join(g.Runs, entry.Name()))
		}
	}
}
