package config

import (
	"cmp"
	"errors"
	"path/filepath"
)

// Where is the file that [Load] would read, whether or not it exists.
func Where(path string, getenv func(string) string) (string, error) {
	r := reader{getenv: getenv}
	if path = cmp.Or(path, r.variable("REPRISE_CONFIG")); path != "" {
		return r.absolute(path, "")
	}
	folder := r.userFolder("XDG_CONFIG_HOME", ".config")
	if folder == "" {
		return "", errors.New("there is no folder for the config, because HOME is not set; name a file with --config")
	}
	return filepath.Join(folder, "reprise.yaml"), nil
}
