package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reprise/reprise/internal/document"
)

// Load reads the file at path, or else at REPRISE_CONFIG, or else in the user's
// config folder, where it may be missing. The environment overrides the file.
// The error lists every problem and quotes no value, since one may be a secret.
func Load(path string, getenv func(string) string) (*Config, error) {
	r := reader{getenv: getenv}
	root, err := r.open(cmp.Or(path, r.variable("REPRISE_CONFIG")))
	if err != nil {
		return nil, err
	}
	config := r.config(r.inFile.At(root, ""))
	if err = r.inFile.Err(); err != nil {
		err = fmt.Errorf("%s: %w", r.file, err)
	}
	if err := errors.Join(err, r.inEnvironment.Err()); err != nil {
		return nil, err
	}
	if config.DataDir == "" {
		return nil, errors.New("there is no folder for Reprise's data, because HOME is not set; set REPRISE_DATA_DIR")
	}
	return config, nil
}

// reader turns a document and the environment into a Config, noting each problem and going on.
type reader struct {
	getenv                func(string) string
	file                  string
	inFile, inEnvironment document.Problems
}

func (r *reader) open(path string) (root *document.Node, err error) {
	if path == "" {
		return r.openDefault()
	}
	if r.file, err = r.absolute(path, ""); err != nil {
		return nil, fmt.Errorf("find the config file: %w", err)
	}
	source, err := document.ReadFile(r.file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file (%w); check --config or REPRISE_CONFIG, and the file's permissions", err)
	}
	if root, err = document.Parse(source); err != nil {
		return nil, fmt.Errorf("%s: %w", r.file, err)
	}
	return root, nil
}

func (r *reader) openDefault() (*document.Node, error) {
	folder := r.userFolder("XDG_CONFIG_HOME", ".config")
	if folder == "" {
		return &document.Node{}, nil
	}
	r.file = filepath.Join(folder, "reprise.yaml")
	// Lstat, so that a broken link is an error and not a start without the operator's rules.
	if _, err := os.Lstat(r.file); !errors.Is(err, fs.ErrNotExist) {
		return r.open(r.file)
	}
	misnamed := filepath.Join(folder, "reprise.yml")
	if _, err := os.Lstat(misnamed); err == nil {
		return nil, fmt.Errorf("%s is not read; rename it to reprise.yaml", misnamed)
	}
	return &document.Node{}, nil
}

// userFolder is Reprise's folder under an XDG base folder, or "" if there is
// none. A relative base does not count: it would lie in the current folder.
func (r *reader) userFolder(variable, underHome string) string {
	for _, base := range []string{r.variable(variable), filepath.Join(r.variable("HOME"), underHome)} {
		if filepath.IsAbs(base) {
			return filepath.Join(base, "reprise")
		}
	}
	return ""
}

// absolute resolves path against base, or against the current folder if base is empty.
func (r *reader) absolute(path, base string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home := r.variable("HOME")
		if home == "" {
			return "", errors.New("it starts with ~, but HOME is not set; write the whole path")
		}
		path = filepath.Join(home, path[1:])
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	return filepath.Abs(path)
}
