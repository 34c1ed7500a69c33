package commands_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/internal/testenv"
	"github.com/reprise/reprise/storage/record"
)

// clone is a workspace that is a clone of ../origin, beside ../other, which has committed a canary.
type clone struct {
	*testing.T
	tool.Call
	tools tool.Catalog
}

func newClone(t *testing.T) *clone {
	testenv.Program(t, "git", "install git")
	top := t.TempDir()
	t.Setenv("HOME", top+"/home")
	put(t, top+"/home/.gitconfig", "[user]\nname = Ops\nemail = ops@example.org\n[init]\ndefaultBranch = main\n")
	put(t, top+"/other/secret", "canary\n")
	put(t, top+"/work/file", "one\n")
	c := &clone{t, in(top + "/work"), fromSet(t, "git", map[string]string{"GIT_ALLOW_PROTOCOL": "file"})}
	c.sh(`for d in ../other .; do git -C $d init -q; git -C $d add .; git -C $d commit -qm first; done
		git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin main; git gc -q`)
	return c
}

func (c *clone) sh(script string) string {
	c.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = c.Workspace.Dir, []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// try returns all that a call says, and whether it succeeded.
func (c *clone) try(name record.ToolName, args string) (string, bool) {
	c.Helper()
	out, err := use(c.T, c.tools.Find(name), c.Call, args)
	return fmt.Sprint(out.Stdout, out.Stderr, err), err == nil && out.ExitCode == 0
}

func (c *clone) expect(name record.ToolName, args string, succeeds bool, want string) {
	c.Helper()
	if said, ok := c.try(name, args); ok != succeeds || !strings.Contains(said, want) || strings.Contains(said, "canary") {
		c.Errorf("%s %s: want %q, got %s", name, args, want, said)
	}
}

func (c *clone) eachRead(test func(record.ToolName)) {
	for _, made := range c.tools {
		if made.Effect == record.EffectRead {
			test(made.Name)
		}
	}
}

// work uses every tool of the set.
func (c *clone) work() {
	c.sh("echo two >> file; echo new > 'new file'")
	before := c.sh("find .git -type f -exec cksum {} +")
	c.expect("git_status", `{}`, true, "## main...origin/main\n M file\n?? \"new file\"")
	c.expect("git_diff", `{}`, true, " one\n+two\n")
	c.expect("git_log", `{"count":5,"path":"file"}`, true, "\tOps\tfirst\n")
	c.expect("git_show", `{"revision":"origin/main"}`, true, "+one\n")
	c.expect("git_branches", `{}`, true, "[origin/main]")
	if before != c.sh("find .git -type f -exec cksum {} +") {
		c.Error("a read changed the repository")
	}
	c.expect("git_new_branch", `{"branch":"fix/it"}`, true, "")
	c.expect("git_add", `{}`, true, "")
	c.expect("git_commit", `{"message":"--amend it"}`, true, "2 files changed")
	c.expect("git_push", `{}`, true, "fix/it")
	c.expect("git_switch", `{"branch":"main"}`, true, "")
	c.expect("git_pull", `{"branch":"fix/it"}`, true, "Fast-forward")
	if got := c.sh("git -C ../origin log --format=%s fix/it; cat file"); got != "--amend it\nfirst\none\ntwo\n" {
		c.Errorf("got %q", got)
	}
}

func TestGitOnARealRepository(t *testing.T) {
	c := newClone(t)
	c.work()
	c.sh("git fsck --strict; git diff --exit-code fix/it main")
}

func TestGitRunsNothingThatTheRepositoryNames(t *testing.T) {
	c := newClone(t)
	put(t, c.Workspace.Dir+"/.git/mark", "#!/bin/sh\necho \"$0 $*\" >> \"$HOME/ran\"; cat")
	c.sh(`m=$PWD/.git/mark; echo '* filter=x diff=x merge=x' > .gitattributes
		for hook in post-index-change pre-commit post-commit post-checkout post-merge pre-push reference-transaction; do ln -s $m .git/hooks/$hook; done
		for key in core.fsmonitor core.pager core.editor diff.external diff.x.textconv diff.x.command filter.x.clean filter.x.smudge \
			gpg.program remote.origin.uploadpack remote.origin.receivepack; do git config $key $m; done
		git config commit.gpgSign true; git config extensions.worktreeConfig true; git config --worktree filter.x.process $m
		echo .gitattributes > .git/info/exclude; git config core.worktree "$PWD/../other"`)
	c.work()
	if ran, err := os.ReadFile(os.Getenv("HOME") + "/ran"); err == nil {
		t.Errorf("git ran:\n%s", ran)
	}
	c.sh(`git status </dev/null >/dev/null 2>&1 || :; test -s "$HOME/ran"`) // as plain git does
}

func TestGitDoesNotRunInSubmodules(t *testing.T) {
	c := newClone(t)
	c.sh(`git init -q sub; (cd sub; echo a > a; git add a; git commit -qm a); git add sub 2>&1; git commit -qm sub
		git config -f .gitmodules submodule.sub.path sub; git config -f .gitmodules submodule.sub.ignore none
		cd sub; echo '* filter=x' > .gitattributes; git config filter.x.clean 'touch "$HOME/ran"; cat'; echo b > a`)
	c.eachRead(func(name record.ToolName) { c.expect(name, `{}`, true, "") })
	c.expect("git_add", `{}`, false, "submodule")
	c.sh(`test ! -e "$HOME/ran"; git status; test -e "$HOME/ran"`)
}

func TestGitReadsNoOtherRepository(t *testing.T) {
	for script, want := range map[string]string{
		"rm -rf .git; ln -s ../other/.git .git":                                                        "may lead outside",
		"rm -rf .git; echo gitdir: ../other/.git > .git":                                               "may lead outside",
		"echo ../../other/.git > .git/commondir":                                                       "may lead outside",
		"ln -s ../../../other/.git/objects/pack .git/objects/more":                                     "may lead outside",
		"echo $PWD/../other/.git/objects >.git/objects/info/alternates":                                "may lead outside",
		"rm -rf .git; mv ../other/.git ..":                                                             "not the top of a git repository",
		"echo > .git/HEAD":                                                                             "cannot read the repository",
		"mkdir -p xx/other; touch xx/other/secret; git add xx; sed -i s,xx/other,../other, .git/index": "the index names",
	} {
		c := newClone(t)
		c.sh(script)
		c.eachRead(func(name record.ToolName) { c.expect(name, `{}`, false, want) })
	}
}

func TestGitParametersStayInTheRepository(t *testing.T) {
	c := newClone(t)
	for _, name := range []record.ToolName{"git_diff", "git_show", "git_log"} {
		for _, args := range []string{`{"revision":"--output=x"}`, `{"path":"../other/secret"}`, `{"revision":"../other/secret","path":"file"}`, `{"revision":"HEAD:file"}`} {
			c.expect(name, args, false, "")
		}
	}
	c.tools = fromSet(t, "git", nil)
	c.expect("git_push", `{}`, false, "not allowed")
}

func TestGitLeavesOutHiddenPaths(t *testing.T) {
	c := newClone(t)
	c.sh("echo canary > reprise.yaml; echo two >> file; git add .; git commit -qm second; echo canary >> reprise.yaml; mkdir state; touch state/canary")
	c.Workspace.Hidden = []string{filepath.Join(c.Workspace.Dir, "reprise.yaml"), filepath.Join(c.Workspace.Dir, "state")}
	c.expect("git_show", `{}`, true, "+two")
	c.expect("git_show", `{"path":"reprise.yaml"}`, true, "")
	c.expect("git_diff", `{"revision":"HEAD~"}`, true, "+two")
	c.expect("git_status", `{}`, true, "## main")
	c.expect("git_add", `{}`, false, "Reprise's own reprise.yaml")
}

func TestGitInAnOperatorsLinkedWorkTree(t *testing.T) {
	c := newClone(t)
	c.sh("git -C ../other worktree add -q ../linked")
	specs, _ := commands.Set("git")
	specs[0].Dir = filepath.Join(c.Workspace.Dir, "../linked")
	c.tools = tool.NewCatalog(define(t, specs[0]))
	c.expect("git_status", `{}`, true, "## linked")
}
