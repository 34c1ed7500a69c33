package commands

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/agent/confine"
	"github.com/reprise/reprise/internal/lazy"
)

// maxListing is the most bytes of a repository's config or index that are checked.
const maxListing = 128 << 20

// inertSetting matches a setting, as git lists it, that names no program or file
// and needs no escapes. Its groups are the section, subsection, key and value.
var inertSetting = lazy.Regexp(`^(core|extensions|user|remote|branch)(?:\.([^"\\\n]+))?\.` +
	`(repositoryformatversion|filemode|ignorecase|symlinks|precomposeunicode|autocrlf|eol|sparsecheckout|sparsecheckoutcone|` +
	`objectformat|refstorage|name|email|url|pushurl|fetch|remote|merge)\n([^"\\\n]*)$`)

// ownSettings hold in place of the repository's. The operator's own config could put hooks in the work tree.
const ownSettings = `[core]
hooksPath = /dev/null
fsmonitor = false
[gc]
auto = 0
[maintenance]
auto = false
`

// repository is the one at the top of a launch's folder.
type repository struct{ launch }

// isolate checks the repository, and makes the folder standIn its common folder
// for this launch: the same objects and refs, with only the inert settings.
func (r repository) isolate(ctx context.Context, standIn string) error {
	gitDir := r.Env["GIT_DIR"]
	if _, err := os.Lstat(gitDir); err != nil {
		return fmt.Errorf("%s is not the top of a git repository; have an admin set the set's dir to one", r.dir)
	}
	if r.exposes(gitDir) {
		if err := selfContained(gitDir); err != nil {
			return fmt.Errorf("%w; use a plain clone, or have an admin set the set's dir to a repository outside the workspace", err)
		}
	}
	common, err := r.ask(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	common = strings.TrimSuffix(common, "\n")
	settings, err := r.ask(ctx, "config", "--null", "--list", "--file", filepath.Join(common, "config"))
	if err != nil {
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(standIn, "config"), inertConfig(settings), 0o600), os.Mkdir(filepath.Join(standIn, "info"), 0o700))
	for _, name := range []string{"objects", "refs", "packed-refs", "reftable", "logs", "shallow", "worktrees", "info/exclude"} {
		err = errors.Join(err, os.Symlink(filepath.Join(common, name), filepath.Join(standIn, name)))
	}
	if err != nil {
		return err
	}
	r.Env["GIT_COMMON_DIR"] = standIn
	return r.checkIndex(ctx)
}

func inertConfig(listed string) (config []byte) {
	for setting := range strings.SplitSeq(listed, "\x00") {
		if m := inertSetting().FindStringSubmatch(setting); m != nil {
			if m[2] != "" {
				m[1] += ` "` + m[2] + `"`
			}
			config = fmt.Appendf(config, "[%s]\n%s = \"%s\"\n", m[1], m[3], m[4])
		}
	}
	return append(config, ownSettings...)
}

// selfContained fails if a .git could lead to another repository, such as another channel's.
func selfContained(gitDir string) error {
	return filepath.WalkDir(gitDir, func(path string, entry fs.DirEntry, err error) error {
		switch name := ".git" + path[len(gitDir):]; {
		case errors.Is(err, fs.ErrNotExist): // a lock that another git has let go
		case err != nil:
			return err
		case name == ".git/hooks" && entry.IsDir():
			return fs.SkipDir
		case name == ".git/hooks":
		case !entry.IsDir() && (name == ".git" || !entry.Type().IsRegular()),
			strings.EqualFold(name, ".git/commondir"), strings.EqualFold(name, ".git/objects/info/alternates"):
			return fmt.Errorf("%s may lead outside the workspace", name)
		}
		return nil
	})
}

// checkIndex looks for the entries that would take git out of the work tree.
func (r repository) checkIndex(ctx context.Context) error {
	entries, err := r.ask(ctx, "ls-files", "--stage", "-z")
	for entry := range strings.SplitSeq(entries, "\x00") {
		switch _, path, ok := strings.Cut(entry, "\t"); {
		case !ok:
		case !filepath.IsLocal(path) || filepath.Clean(path) != strings.TrimSuffix(path, "/"):
			return fmt.Errorf("the index names %.80q, which git would not have put there; clone the repository again", path)
		case !r.reads && strings.HasPrefix(entry, "160000"):
			return fmt.Errorf("git would run in the submodule %.80q with that one's config and hooks; have an admin declare a command for this repository", path)
		}
	}
	return err
}

// ask runs a git command that changes nothing.
func (r repository) ask(ctx context.Context, args ...string) (string, error) {
	stdout, stderr := &confine.Capture{Limit: maxListing}, &confine.Capture{Limit: 1 << 10}
	code, err := confine.Run(ctx, r.dir, confine.Command{Argv: append([]string{r.Argv[0]}, args...), Env: r.Env, Stdout: stdout, Stderr: stderr})
	switch {
	case errors.Is(err, confine.ErrKilled): // the call itself has not begun, so its outcome is known
		return "", context.Cause(ctx)
	case err != nil:
		return "", err
	case code != 0:
		return "", fmt.Errorf("git cannot read the repository: %s", strings.TrimSpace(stderr.String()))
	case stdout.Truncated():
		return "", fmt.Errorf("git %s lists more than %d MiB; have an admin declare a command for this repository", args[0], maxListing>>20)
	}
	return stdout.String(), nil
}
