package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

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
	err := d.broken
	if err == nil {
		err = d.app.Store.CheckVolume(ctx)
	}
	switch {
	case d.refused():
	case err != nil:
		found.Fail("%v", err)
	case d.config.DatabaseURL != "":
		found.Pass("Postgres takes writes, and its schema is current")
	default:
		found.Pass("SQLite in %s takes writes, and its schema is current", d.config.DataDir)
	}
}

func (d *doctor) checkKeys(ctx context.Context, found *checkup.Findings) {
	if !d.opened(found) {
		return
	}
	found.Pass("the master key opens the vault")
	if _, err := d.app.Audit.Seal(ctx); err != nil {
		found.Fail("%v", err)
	} else {
		found.Pass("the audit key signs the log")
	}
	dir := roles.StateDir(d.config)
	files, _ := os.ReadDir(dir) // the bot has just written there
	for _, file := range files {
		if path := filepath.Join(dir, file.Name()); filepath.Ext(path) == ".key" && readableByAll(path) {
			found.Fail("%s is not private: run chmod 600 %[1]s", path)
		}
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
