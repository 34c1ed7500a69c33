package database

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Address is where a database is. It prints without its password.
type Address struct {
	// Dialect names the kind of SQL and its placeholders, for a model.
	Dialect string

	prepare func(context.Context, Address, Statement) (session, error)
	shown   string
	server  *url.URL
	file    string
	hidden  []string
}

func (a Address) String() string { return a.shown }

var errHidden = errors.New("the file is among Reprise's own config, keys and data, which no tool may reach; keep it in another folder")

// Parse reads a URL, with no I/O. A SQLite file may not lie under a hidden path.
// The errors never quote the URL.
func Parse(raw string, hidden []string) (Address, error) {
	scheme, rest, _ := strings.Cut(raw, ":")
	a := Address{hidden: hidden}
	switch scheme {
	case "sqlite":
		if !filepath.IsAbs(rest) {
			return a, errors.New("the url needs the path of a file, as in sqlite:/srv/lab.db")
		}
		a.Dialect, a.prepare, a.file = "SQLite, $1", prepareSQLite, filepath.Clean(rest)
		a.shown = "sqlite:" + a.file
		for _, path := range hidden {
			if rel, err := filepath.Rel(path, a.file); err == nil && filepath.IsLocal(rel) {
				return a, errHidden
			}
		}
		return a, nil
	case "postgres", "postgresql":
		a.Dialect, a.prepare = "Postgres, $1", preparePostgres
	case "mysql":
		a.Dialect, a.prepare = "MySQL, ?", prepareMySQL
	default:
		return a, errors.New("the url must start with sqlite:, postgres:// or mysql://")
	}

	// An unescaped / ? or # in a password moves the rest of it into a part that is shown.
	malformed := errors.New("the url is not like " + scheme + "://user:password@host:port/name; percent-encode any @ / ? # or % in the password")
	server, err := url.Parse(raw)
	if err != nil || !strings.HasPrefix(rest, "//") || strings.Contains(raw, "#") || strings.Contains(server.Path, "@") {
		return a, malformed
	}
	options, err := url.ParseQuery(server.RawQuery)
	if err != nil || server.User == nil && server.Port() != "" && server.Path == "" && strings.Contains(raw, "@") {
		return a, malformed
	}
	if scheme == "mysql" {
		if _, err := mysqlConfig(server); err != nil {
			return a, err
		}
	}
	shown := *server
	if shown.User != nil {
		shown.User = url.User(shown.User.Username())
	}
	options.Del("password")
	options.Del("sslpassword")
	shown.RawQuery = options.Encode()
	a.server, a.shown = server, shown.String()
	return a, nil
}

// leadsToHidden goes by identity, which sees through the symlinks that Parse cannot.
func (a Address) leadsToHidden() bool {
	for _, start := range []string{a.file, filepath.Dir(a.file)} {
		path, err := filepath.EvalSymlinks(start)
		for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
			here, _ := os.Stat(path)
			for _, name := range a.hidden {
				if there, err := os.Stat(name); err == nil && os.SameFile(here, there) {
					return true
				}
			}
		}
	}
	return false
}
