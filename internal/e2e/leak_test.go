package e2e

import (
	"database/sql"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// nowhere checks that a value is in no model request, message, log line, stored file or row, in any common encoding.
func (s step) nowhere() {
	places := map[string]string{"the chat": s.screen(), "the log": s.log.screen(), "Postgres": s.dump()}
	for i, request := range s.model.Requests() {
		places[fmt.Sprint("request ", i)] = string(request.Body)
	}
	s.Check(filepath.WalkDir(s.Getenv("REPRISE_DATA_DIR"), func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // it may be a folder, or gone by now
		places[path] = string(data)
		return err
	}))
	value := []byte(s.args[0])
	for _, form := range []string{s.args[0], hex.EncodeToString(value), url.QueryEscape(s.args[0]), base64.StdEncoding.EncodeToString(value[:len(value)/3*3])} {
		for place, content := range places {
			if strings.Contains(content, form) {
				s.Fatalf("%s holds %s", place, form)
			}
		}
	}
}

// dump is every row of the bot's Postgres schema, if it has one.
func (s step) dump() string {
	if s.Getenv("REPRISE_DATABASE_URL") == "" {
		return ""
	}
	db, err := sql.Open("pgx", s.Getenv("REPRISE_DATABASE_URL"))
	s.Check(err)
	defer db.Close()
	var rows string
	s.Check(db.QueryRow(`SELECT schema_to_xml(current_schema(), true, false, '')::text`).Scan(&rows))
	return rows
}
