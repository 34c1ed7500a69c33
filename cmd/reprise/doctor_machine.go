package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/agent/tools/shell"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/internal/checkup"
	"github.com/reprise/reprise/internal/document"
)

func (d *doctor) checkConfig(_ context.Context, found *checkup.Findings) {
	c := d.config
	switch text, err := document.ReadFile(c.Path); {
	case d.refused():
		found.Fail("%v", d.broken)
	case err != nil:
		found.Pass("there is no file, so the environment is all; reprise init writes one")
	case readableByAll(c.Path) && slices.ContainsFunc(secrets(c), func(s string) bool { return s != "" && strings.Contains(string(text), s) }):
		found.Fail("%s holds a credential, and every user can read it: run chmod o-r %[1]s", c.Path)
	default:
		found.Pass("%s is valid", c.Path)
	}
	switch {
	case !d.hasSlack() && !d.hasMatrix():
		found.Warn("no platform has credentials, so reprise serve will not start: see docs/slack.md or docs/matrix.md")
	case len(c.Admins)+len(c.Approvers) == 0:
		found.Warn("no admin is set, so nobody can approve: set admins, or REPRISE_ADMINS, to your user id")
	}
}

// refused reports whether it is a setting, and not the database, that keeps the bot from opening.
func (d *doctor) refused() bool {
	_, ok := errors.AsType[*exitError](d.broken)
	return ok
}

func readableByAll(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Perm()&0o004 != 0
}

func (d *doctor) checkStore(ctx context.Context, found *checkup.Findings) {
	name := "SQLite in " + d.config.DataDir
	if d.config.DatabaseURL != "" {
		name = "Postgres"
	}
	err, state := d.broken, "opens, and its schema is current"
	switch {
	case d.refused():
		return
	case err != nil:
	case d.app.rehearsal:
		err, state = couldMake(roles.StateDir(d.config)), "has never been used, and is ready for a first start or a restore"
	default:
		err = d.app.Store.CheckVolume(ctx)
	}
	if err != nil {
		found.Fail("%v", err)
	} else {
		found.Pass("%s %s", name, state)
	}
}

// couldMake fails unless this user could write in a folder, once it was made.
func couldMake(dir string) error {
	err := unix.Access(dir+"/.", unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) {
		return couldMake(filepath.Dir(dir))
	} else if err != nil {
		return fmt.Errorf("%s: %w; set REPRISE_DATA_DIR to a folder that you can write to", dir, err)
	}
	return nil
}

func (d *doctor) checkKeys(ctx context.Context, found *checkup.Findings) {
	if !d.opened(found) {
		return
	}
	if !d.app.rehearsal {
		found.Pass("the master key opens the vault")
		d.checkAudit(ctx, found)
	}
	dir := roles.StateDir(d.config)
	files, _ := os.ReadDir(dir) // there is none before the first start
	for _, file := range files {
		if path := filepath.Join(dir, file.Name()); filepath.Ext(path) == ".key" && readableByAll(path) {
			found.Fail("%s is not private: run chmod 600 %[1]s", path)
		}
	}
}

func (d *doctor) checkAudit(ctx context.Context, found *checkup.Findings) {
	if extent, err := d.app.Store.AuditExtent(ctx); err == nil && extent.Size == 0 {
		return // nothing has been signed yet
	}
	switch verified, err := d.app.Audit.Verify(ctx, audit.Trust{}); {
	case err == nil:
		found.Pass("the audit log verifies: %s", entries(verified.Signed))
	case ctx.Err() != nil:
		found.Warn("the audit log is too long to verify in this time: run reprise audit verify")
	default:
		found.Fail("%v", err)
	}
}

func (d *doctor) checkSandbox(_ context.Context, found *checkup.Findings) {
	c := d.config
	if rule := c.Tools["shell"]; c.ToolsOff || rule.Deny && rule.When == "" {
		return
	}
	if c.Shell.Unsandboxed {
		found.Warn("the shell has no sandbox, so a command can read Reprise's keys: remove shell.unsandboxed where bubblewrap or Landlock works")
	} else if err := shell.Available(shell.Config{}); err != nil {
		found.Fail("%v. To do without it, set `tools: {shell: {deny: true}}`", err)
	} else if _, err := confine.Bubblewrap(); err != nil {
		found.Pass("the shell runs under Landlock (%v)", err)
	} else {
		found.Pass("the shell runs under bubblewrap")
	}
}

func (d *doctor) checkCommands(_ context.Context, found *checkup.Findings) {
	if d.config.ToolsOff {
		return
	}
	users := map[string][]string{}
	for _, command := range d.config.Commands {
		// A program with a PATH of its own, or in a workspace, is found only when it is called.
		if program := command.Argv[0]; command.Env["PATH"] == "" && (filepath.IsAbs(program) || !strings.Contains(program, "/")) {
			users[program] = append(users[program], string(command.Name))
		}
	}
	for _, program := range slices.Sorted(maps.Keys(users)) {
		if path, err := exec.LookPath(program); err != nil {
			found.Fail("%s cannot run without %s: install it or put it on PATH, or remove it from commands or use", document.Join(users[program]), program)
		} else {
			found.Pass("%s is at %s", program, path)
		}
	}
}
