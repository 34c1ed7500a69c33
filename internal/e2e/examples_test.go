package e2e

import (
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/reprise/reprise/internal/testenv"
)

// export sets a variable for the script and for the bot's next start.
func (s step) export(name, value string) {
	s.Setenv(name, value)
	s.vars = append(slices.Clip(s.vars), name+"=")
}

// load makes a database with one table from a CSV file: load VARIABLE sqlite|postgres TABLE FILE COLUMN:TYPE...
func (s step) load() {
	driver, address, url := "sqlite", s.MkAbs("../"+s.args[0]+".db"), "sqlite:"
	if s.args[1] == "postgres" {
		driver, address, url = "pgx", testenv.Postgres(s.t), ""
	}
	s.export(s.args[0], url+address)
	db, err := sql.Open(driver, address)
	s.Check(err)
	defer db.Close()
	file, err := os.Open(s.MkAbs(s.args[3]))
	s.Check(err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	s.Check(err)

	columns, places := s.args[4:], make([]string, len(s.args[4:]))
	for i := range columns {
		places[i] = fmt.Sprint("$", i+1)
	}
	_, err = db.Exec("CREATE TABLE " + s.args[2] + " (" + strings.ReplaceAll(strings.Join(columns, ", "), ":", " ") + ")")
	s.Check(err)
	for _, row := range rows[1:] {
		var values []any
		for _, column := range columns {
			name, _, _ := strings.Cut(column, ":")
			cell := row[slices.Index(rows[0], name)]
			values = append(values, sql.NullString{String: cell, Valid: cell != ""})
		}
		_, err = db.Exec("INSERT INTO "+s.args[2]+" VALUES ("+strings.Join(places, ", ")+")", values...)
		s.Check(err)
	}
}

// service starts a deployment service at $SERVICE, and logs its changes and credentials in ../service.log.
// A new canary is ready at the second look, and one called "bad" has errors.
func (s step) service() {
	var mu sync.Mutex
	versions, looks := map[string]string{"/release": "1.0"}, 0
	log, err := os.Create(s.MkAbs("../service.log"))
	s.Check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var body struct{ Version string }
		w.Header().Set("Content-Type", "application/json")
		switch looks++; {
		case r.URL.Path == "/echo":
			fmt.Fprintln(log, r.Header.Get("Authorization"))
			_ = json.NewEncoder(w).Encode(map[string]string{"seen": r.Header.Get("Authorization")})
		case r.URL.Path == "/mint":
			fmt.Fprint(w, `{"token": "minted-0123456789"}`)
		case r.Method == http.MethodPut && json.NewDecoder(r.Body).Decode(&body) == nil:
			versions[r.URL.Path], looks = body.Version, 0
			fmt.Fprintln(log, r.URL.Path, body.Version)
		case r.URL.Path == "/release":
			fmt.Fprintf(w, `{"version": %q}`, versions["/release"])
		case looks == 1:
			http.Error(w, "starting", http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, `{"ready": true, "error_rate": %v}`, map[bool]float64{true: 0.2}[versions["/canary"] == "bad"])
		}
	}))
	s.Defer(func() {
		server.Close()
		_ = log.Close()
	})
	s.export("SERVICE", server.URL)
}
