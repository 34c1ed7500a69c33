package config

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/internal/when"
)

const variableName = `[A-Za-z_][A-Za-z0-9_]*`

var (
	isVariable = lazy.Regexp(`^` + variableName + `$`)
	reference  = lazy.Regexp(`\$\$\{|\$\{(` + variableName + `\})?`)
	unbraced   = lazy.Regexp(`^\$[A-Z_][A-Z0-9_]*$`)
)

// variable drops the line end that an env file or a mounted secret leaves behind.
func (r *reader) variable(name string) string { return strings.TrimSpace(r.getenv(name)) }

// override reads a setting from its variable if that is set, and else from the file.
// The cursor it returns names the variable in any problem.
func (r *reader) override(c document.Cursor) (_ document.Cursor, overridden bool) {
	if name := Variable(c.Where); name != "" && r.variable(name) != "" {
		return r.inEnvironment.At(document.Text(r.variable(name)), name), true
	}
	return c, false
}

// setting reads text that a variable can override.
func (r *reader) setting(c document.Cursor) string {
	if c, overridden := r.override(c); overridden {
		return straight(c)
	}
	return r.text(c)
}

func (r *reader) text(c document.Cursor) string { return strings.TrimSpace(r.expand(c)) }

// straight reads text that is not in curly quotes, which YAML and shells would leave in the value.
func straight(c document.Cursor) string {
	text := c.Text()
	if first, _ := utf8.DecodeRuneInString(text); strings.ContainsRune("“”„‘’", first) {
		c.Fail(`starts with a curly quote; use straight ones (")`)
	}
	return text
}

// expand replaces each ${VAR} with its value, which is not expanded in turn.
func (r *reader) expand(c document.Cursor) string {
	text := straight(c)
	if unbraced().MatchString(text) {
		c.Fail("to read a variable, put its name in braces: ${NAME}")
	}
	return reference().ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			c.Fail(`"${" must start a variable such as ${NAME}; write "$${" for the characters themselves`)
			return ""
		}
		name := match[len("${") : len(match)-1]
		value := r.getenv(name)
		if value == "" {
			c.Fail("the environment variable %s is not set, or is empty; set it before starting Reprise", document.Clip(name))
		}
		return value
	})
}

// pathSetting reads a path that a variable can override. There, it is relative to the current folder.
func (r *reader) pathSetting(c document.Cursor) string {
	if c, overridden := r.override(c); overridden {
		return r.resolve(c, straight(c), "")
	}
	return r.path(c)
}

func (r *reader) path(c document.Cursor) string { return r.resolve(c, r.text(c), filepath.Dir(r.file)) }

func (r *reader) resolve(c document.Cursor, path, base string) string {
	if path == "" {
		return ""
	}
	path, err := r.absolute(path, base)
	if err != nil {
		c.Fail("%v", err)
	}
	return path
}

// folder reads the path of a folder that must exist.
func (r *reader) folder(c document.Cursor) string {
	path := r.path(c)
	if _, err := os.ReadDir(path); path != "" && err != nil {
		c.Fail("is not a folder that Reprise can read; correct the path, or make the folder")
	}
	return path
}

// folders reads a list of them, or one.
func (r *reader) folders(c document.Cursor) (paths []string) {
	if c.Given() && c.Node.Kind != document.List {
		return []string{r.folder(c)}
	}
	for _, item := range c.Items {
		paths = append(paths, r.folder(item))
	}
	return paths
}

// texts reads a list of words, or one.
func (r *reader) texts(c document.Cursor) (list []string) {
	if c.Given() && c.Node.Kind != document.List {
		return []string{r.text(c)}
	}
	for _, item := range c.Items {
		list = append(list, r.text(item))
	}
	return list
}

// amount reads a number above zero, if one is given.
func amount(c document.Cursor) float64 {
	n, _ := strconv.ParseFloat(c.Text(), 64)
	if c.Given() && !(n >= 0.001 && n < 1e15) {
		c.Fail("must be a number above zero, such as 0.2, with no unit or currency")
	}
	return n
}

func (r *reader) zone(c document.Cursor) *time.Location {
	if !c.Given() {
		return nil
	}
	zone, err := when.LoadZone(r.text(c))
	if err != nil {
		c.Fail("%v", err)
	}
	return zone
}
