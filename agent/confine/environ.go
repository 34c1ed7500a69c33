package confine

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxString is the longest argument or variable, in bytes. Linux takes 128 KiB.
	maxString = 120 << 10

	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// inherited is all that a trusted program gets of the bot's environment.
func inherited() map[string]string {
	env := map[string]string{"PATH": systemPath}
	for _, name := range []string{"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"} {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	return env
}

// environ checks c, adds its variables to env and lists the result as NAME=value.
func (c Command) environ(env map[string]string) ([]string, error) {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return nil, errors.New("the command is empty; name a program")
	}
	for _, arg := range c.Argv {
		if err := checkString(arg); err != nil {
			return nil, fmt.Errorf("the command %w", err)
		}
	}
	maps.Copy(env, c.Env)
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.Contains(name, "=") {
			return nil, fmt.Errorf("%.40q cannot name a variable; use letters, digits and _", name)
		}
		pair := name + "=" + env[name]
		if err := checkString(pair); err != nil {
			return nil, fmt.Errorf("the variable %.40q %w", name, err)
		}
		list = append(list, pair)
	}
	return list, nil
}

func checkString(s string) error {
	switch {
	case strings.Contains(s, "\x00"):
		return errors.New("holds a NUL byte; remove it")
	case len(s) > maxString:
		return fmt.Errorf("is longer than %d KiB; put the text in a file", maxString>>10)
	}
	return nil
}

// lookPath finds a program on the child's PATH, where [exec.LookPath] would use the bot's.
func lookPath(name, path string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH; install it or give its full path", name)
}
