package commands

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/reprise/reprise/storage/record"
)

func gitSpecs() []Spec {
	p := map[string]string{
		"revision": `{"pattern":"^[\\w./~^@{}-]+$","default":"HEAD"}`, // no colon, which would name a file
		"path":     `{"minLength":1,"default":"."}`,
		"count":    `{"type":"integer","minimum":1,"default":20}`,
		"branch":   `{"pattern":"^\\w[\\w./-]*$"}`,
		"message":  `{"minLength":1}`,
	}
	git := func(name record.ToolName, effect record.Effect, description, args string) Spec {
		return declare("git_"+name, effect, description, "git --no-pager "+args, p)
	}
	// To see whether a submodule is dirty, git would run in it with its own config.
	const shallow = " --ignore-submodules=dirty "
	return []Spec{
		git("status", record.EffectRead, "The branch and changed files.", "status --short --branch"+shallow+"-- ."),
		git("log", record.EffectRead, "Latest commits of a revision or range.", "log --max-count=${count} --date=iso --format=%h%x09%ad%x09%an%x09%s ${revision} -- ${path}"),
		git("show", record.EffectRead, "A commit and its patch.", "show --stat --patch ${revision}^{commit} -- ${path}"),
		// Unlike diff, this never compares files outside the repository.
		git("diff", record.EffectRead, "Tracked files' changes since a revision.", "diff-index --patch --find-renames"+shallow+"${revision} -- ${path}"),
		git("branches", record.EffectRead, "List git branches.", "branch --list --all --verbose --verbose"),
		git("add", record.EffectChange, "Stage changes.", "add --all -- ${path}"),
		git("commit", record.EffectChange, "Commit what is staged.", "commit --message=${message}"),
		git("new_branch", record.EffectChange, "Make a branch and switch to it.", "switch --create=${branch}"),
		// Unless it is quiet, this goes on to look into the submodules of the new branch.
		git("switch", record.EffectChange, "Switch to a branch.", "switch --quiet --no-overwrite-ignore --no-recurse-submodules ${branch}"),
		git("pull", record.EffectChange, "Fast-forward from origin.", "pull --ff-only --no-rebase --no-recurse-submodules origin ${branch}"),
		git("push", record.EffectDestructive, "Push the current branch to origin.", "push --no-recurse-submodules origin HEAD"),
	}
}

// startGit runs git with a stand-in for the repository's config and hooks. They
// can name programs under more keys than flags could turn off.
func startGit(ctx context.Context, l launch) (int, error) {
	if l.reads {
		maps.Copy(l.Env, map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"})
	} else if err := l.checkSettings("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"); err != nil {
		return 0, err
	}
	maps.Copy(l.Env, map[string]string{
		"GIT_DIR": filepath.Join(l.dir, ".git"), "GIT_WORK_TREE": l.dir, "GIT_TERMINAL_PROMPT": "0",
		// A remote that is a folder runs its own hooks here.
		"GIT_ALLOW_PROTOCOL": cmp.Or(l.Env["GIT_ALLOW_PROTOCOL"], "https:ssh"),
	})
	standIn, err := os.MkdirTemp("", "reprise-git-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(standIn)
	if err := (repository{l}).isolate(ctx, standIn); err != nil {
		return 0, err
	}
	if l.workspace != nil {
		for _, path := range l.workspace.HiddenUnder(l.dir) {
			if !l.reads {
				return 0, fmt.Errorf("the repository holds Reprise's own %s, which git could change or publish; use one that does not", path)
			}
			if slices.Contains(l.Argv, "--") {
				l.Argv = append(l.Argv, ":(top,exclude,literal)"+path)
			}
		}
	}
	return start(ctx, l)
}
