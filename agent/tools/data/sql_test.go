package data

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/testenv"
)

func everywhere(string) bool { return true }

func connect(t *testing.T, address string) *rig {
	r := newRig(t, t.TempDir())
	databases, err := NewDatabases([]Database{{Name: "lab", URL: address, Writable: true}}, nil)
	must(t, err)
	r.tools = databases.Tools(everywhere)
	return r
}

// scratchMySQL returns the URL of a new, empty database.
func scratchMySQL(t *testing.T) string {
	base := os.Getenv("REPRISE_TEST_MYSQL")
	if base == "" {
		testenv.Missing(t, "needs MySQL or MariaDB: set REPRISE_TEST_MYSQL to the URL of a scratch server")
	}
	address, err := url.Parse(base)
	must(t, err)
	server, name := connect(t, base), "test_"+strings.ToLower(rand.Text())
	server.run("sql_execute", sql("CREATE DATABASE "+name))
	t.Cleanup(func() {
		_, err := server.try(context.Background(), "sql_execute", sql("DROP DATABASE "+name))
		must(t, err)
	})
	address.Path = name
	return address.String()
}

func sql(query string, params ...any) args {
	return args{"database": "lab", "query": query, "params": append([]any{}, params...)}
}

// eachDatabase runs test as a user with every right, on a table t with one row.
func eachDatabase(t *testing.T, test func(t *testing.T, r *rig, dialect string)) {
	for dialect, address := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "a lab?.db") },
		"postgres": func(t *testing.T) string { return testenv.Postgres(t) },
		"mysql":    scratchMySQL,
	} {
		t.Run(dialect, func(t *testing.T) {
			r := connect(t, address(t))
			r.run("sql_execute", sql("CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT, day DATE, size DOUBLE PRECISION)"))
			r.run("sql_execute", sql("INSERT INTO t VALUES (1, 'one', NULL, NULL)"))
			test(t, r, dialect)
		})
	}
}

func TestValuesSurvive(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r *rig, dialect string) {
		with := func(query string, params ...any) args {
			if dialect == "mysql" {
				query = strings.NewReplacer("$1", "?", "$2", "?", "$3", "?", "$4", "?").Replace(query)
			}
			return sql(query, params...)
		}
		big := json.Number("9007199254740993")
		r.run("sql_execute", with("INSERT INTO t VALUES ($1, $2, $3, $4)", big, "007'; é--", "2026-01-31", 0.1))
		r.gives("sql_query", with("-- all of it\nSELECT * FROM t WHERE id = $1; -- done\n", big), `[{"id":9007199254740993,"name":"007'; é--","day":"2026-01-31","size":0.1}]`)
		r.gives("sql_query", with("WITH c AS (SELECT * FROM t) SELECT day FROM c WHERE name <> 'outfile' AND id = $1", "1"), `[{"day":null}]`)
		if out := r.run("sql_query", sql("SELECT id FROM t WHERE id < 0")); out.Rows != 0 || len(out.Columns) != 1 {
			t.Errorf("got %+v", out)
		}
		if out := r.run("sql_execute", with("UPDATE t SET size = $1, name = $2", nil, "")); out.Affected != 2 || out.Text != "Done; 2 rows affected." {
			t.Errorf("got %+v", out)
		}
		r.gives("sql_query", sql("SELECT name, size FROM t WHERE id > 1"), `[{"name":"","size":null}]`)
		r.refuses("sql_query", with("SELECT id FROM t WHERE id = $1"), "1 placeholders and params has 0")
		r.refuses("sql_query", sql("SELECT nothing_so_named FROM t"), "nothing_so_named")
		r.refuses("sql_query", sql(" ; -- no\n"), "empty")

		exact := json.Number("12345678901234567890.123456789012")
		if dialect != "sqlite" {
			r.gives("sql_query", with("SELECT CAST($1 AS DECIMAL(32,12)) AS n", exact), `[{"n":`+string(exact)+`}]`)
			r.gives("sql_query", sql("SELECT a.id, b.id FROM t a, t b WHERE a.id = 1 AND b.id = 1"), `[{"id":1,"id_2":1}]`)
		}
		switch dialect {
		case "sqlite":
			r.gives("sql_query", sql("SELECT $2 AS b, $1 AS a, x'00ff' AS c", 1, 2), `[{"b":2,"a":1,"c":"\\x00ff"}]`)
			r.gives("sql_query", sql("SELECT name FROM pragma_table_info('t') LIMIT 1"), `[{"name":"id"}]`)
			r.refuses("sql_query", sql("SELECT id, id FROM t"), "another with AS")
		case "postgres":
			r.gives("sql_query", sql(`SELECT 'a"\' = ANY($1) AS a, $2::jsonb AS b, 'NaN'::float AS c`, []any{`a"\`, nil}, []int{1}), `[{"a":true,"b":[1],"c":"NaN"}]`)
			r.run("sql_execute", sql("VACUUM t"))
		case "mysql":
			r.gives("sql_query", sql("SELECT CAST(18446744073709551615 AS UNSIGNED) AS n"), `[{"n":18446744073709551615}]`)
			r.run("sql_query", sql("SHOW TABLES"))
			r.run("sql_query", sql("EXPLAIN SELECT * FROM t"))
		}
	})
}

func TestQueryChangesNothing(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r *rig, dialect string) {
		// A folder that the servers, which run as other users, could write in.
		dir, err := os.MkdirTemp("/tmp", "reprise-test") //nolint:usetesting // others cannot enter a TempDir
		must(t, err)
		defer os.RemoveAll(dir)
		must(t, os.Chmod(dir, 0o777))
		file := "'" + filepath.Join(dir, "out") + "'"

		statements := []string{
			"INSERT INTO t (id) VALUES (2)", "DELETE FROM t RETURNING id", "DROP TABLE t", "CREATE TEMPORARY TABLE u (id INT)",
			"WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone", "EXPLAIN ANALYZE DELETE FROM t",
			"SELECT 1; SELECT 2", "SELECT 1; /* a */ DELETE FROM t /* b */", "COMMIT; DELETE FROM t", "SET TRANSACTION READ WRITE",
		}
		switch dialect {
		case "sqlite":
			statements = append(statements, "ATTACH "+file+" AS other", "VACUUM INTO "+file, "PRAGMA journal_mode = WAL", "PRAGMA soft_heap_limit = 1000000000")
			r.refuses("sql_execute", sql("ATTACH "+file+" AS other"), "not allowed")
			r.refuses("sql_execute", sql("VACUUM INTO "+file), "VACUUM")
		case "postgres":
			r.run("sql_execute", sql("CREATE FUNCTION wipe() RETURNS int SECURITY DEFINER LANGUAGE sql AS 'DELETE FROM t RETURNING 1'"))
			r.refuses("sql_query", sql("SELECT wipe()"), "read-only transaction")
			r.refuses("sql_query", sql("SELECT lo_export(1, "+file+")"), "permission denied")
			statements = append(statements, "COPY t TO "+file, "DO 'BEGIN DELETE FROM t; END'", "SELECT * INTO u FROM t")
		case "mysql":
			r.run("sql_execute", sql("CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END"))
			r.refuses("sql_query", sql("SELECT wipe()"), "READ ONLY")
			statements = append(statements, "SELECT * FROM t INTO OUTFILE "+file, "SELECT 1 /*! INTO DUMPFILE "+file+" */",
				"SET STATEMENT tx_read_only = 0 FOR DROP TABLE t", "SET GLOBAL max_connections = @@max_connections")
		}
		for _, statement := range statements {
			if _, err := r.try(t.Context(), "sql_query", sql(statement)); err == nil || errors.Is(err, tool.ErrCutOff) {
				t.Errorf("%s: got %v", statement, err)
			}
		}
		r.refuses("sql_execute", sql("DELETE FROM t; SELECT 1"), "")
		r.gives("sql_query", sql("SELECT id FROM t"), `[{"id":1}]`)
		if made, err := os.ReadDir(dir); err != nil || len(made) > 0 {
			t.Errorf("made %v, %v", made, err)
		}
		if out := r.run("sql_execute", sql("DELETE FROM t")); out.Affected != 1 {
			t.Errorf("got %+v", out)
		}
	})
}

// power is a query with 10^n rows.
func power(n int, column string) string {
	from := "d a"
	for i := 1; i < n; i++ {
		from += ", d a" + strings.Repeat("a", i)
	}
	return "WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 9) SELECT " + column + " AS n FROM " + from
}

func TestAPartNeverPassesForTheWhole(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, r *rig, dialect string) {
		r.refuses("sql_query", sql(power(7, "a.n")), "limit of 2000000 rows")
		// The first rows come, and then an error.
		late := map[string]string{"sqlite": "abs(-9223372036854775799 - a.n)", "postgres": "1 / (9 - a.n)", "mysql": "9223372036854775799 + a.n"}
		r.refuses("sql_query", sql(power(1, late[dialect])), "database lab")

		if dialect != "mysql" { // where only MariaDB has RETURNING
			stored := r.Artifacts.Dir
			r.Artifacts.Dir = os.DevNull
			r.refuses("sql_execute", sql("DELETE FROM t RETURNING id"), "not a directory")
			r.Artifacts.Dir = stored
			r.gives("sql_execute", sql("DELETE FROM t RETURNING id"), `[{"id":1}]`)
			r.gives("sql_query", sql("SELECT id FROM t"), `[]`)
		}
	})
}

func TestALargeRowIsNamed(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, r *rig, dialect string) {
		half := "repeat('x', 9000000)"
		if dialect == "sqlite" {
			half = "printf('%.*c', 9000000, 'x')"
			r.refuses("sql_query", sql("SELECT zeroblob(20000000)"), "larger than the limit of 16 MiB")
		}
		r.refuses("sql_query", sql("SELECT "+half+" AS a, "+half+" AS b"), "larger than the limit of 16 MiB")
	})
}

func TestTimeouts(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r *rig, dialect string) {
		r.Timeout = 500 * time.Millisecond
		endless := "(" + power(12, "max(a.n)") + ")"
		if _, err := r.try(t.Context(), "sql_query", sql("SELECT 1 UNION ALL SELECT "+endless)); err == nil || errors.Is(err, tool.ErrCutOff) || !strings.Contains(err.Error(), "500ms") {
			t.Errorf("a slow read: got %v", err)
		}
		if dialect == "postgres" {
			endless = "(SELECT 1 FROM pg_sleep(5))"
		}
		if _, err := r.try(t.Context(), "sql_execute", sql("UPDATE t SET size = "+endless)); !errors.Is(err, tool.ErrCutOff) {
			t.Errorf("a slow write: got %v", err)
		}
	})
}

func TestOnlyAnUnseenEndIsCutOff(t *testing.T) {
	eachDatabase(t, func(t *testing.T, r *rig, dialect string) {
		if _, err := r.try(t.Context(), "sql_execute", sql("INSERT INTO t (id) VALUES (1)")); err == nil || errors.Is(err, tool.ErrCutOff) {
			t.Errorf("a refused write: got %v", err)
		}
		if hangUp := map[string]string{"postgres": "SELECT pg_terminate_backend(pg_backend_pid())", "mysql": "KILL CONNECTION_ID()"}[dialect]; hangUp != "" {
			if _, err := r.try(t.Context(), "sql_execute", sql(hangUp)); !errors.Is(err, tool.ErrCutOff) {
				t.Errorf("a lost connection: got %v", err)
			}
		}
	})
}

func TestReach(t *testing.T) {
	databases, err := NewDatabases([]Database{
		{Name: "lab", URL: "sqlite:" + filepath.Join(t.TempDir(), "none.db")},
		{Name: "prod", URL: "postgres://ann:hunter2@db.invalid/shop?password=hunter2&sslmode=require", Writable: true},
	}, nil)
	must(t, err)
	if got := databases.Tools(func(string) bool { return false }); len(got) != 0 {
		t.Errorf("got %v", got)
	}
	r, all := newRig(t, t.TempDir()), databases.Tools(everywhere)
	r.tools = databases.Tools(func(name string) bool { return name == "lab" })
	if len(r.tools) != 1 || len(all) != 2 || r.tools[0].Digest() != all[0].Digest() || strings.Contains(r.tools[0].Hint, "prod") || strings.Contains(all[1].Hint, "lab") {
		t.Errorf("got %+v and %+v", r.tools, all)
	}
	r.refuses("sql_query", args{"database": "prod", "query": "SELECT 1"}, `no database "prod" here`)
	r.refuses("sql_query", sql("SELECT 1"), "cannot connect")
	prod := tool.Call{Args: []byte(`{"database":"prod"}`)}
	if got, hidden := all[1].Access(prod).Target, r.tools[0].Access(prod).Target; got != "postgres://ann@db.invalid/shop?sslmode=require" || hidden != "" {
		t.Errorf("got targets %q and %q", got, hidden)
	}
	r.tools = all
	r.refuses("sql_execute", sql("CREATE TABLE t (id INT)"), "read-only")
}

func TestBadAddresses(t *testing.T) {
	state, elsewhere := t.TempDir(), t.TempDir()
	for _, address := range []string{
		"", "hunter2", "oracle://ann:hunter2@db", "sqlite:", "sqlite:lab.db", "sqlite:" + state + "/x/../reprise.db", "postgres:ann:hunter2@db",
		"postgres://ann:hunter2%@db", "postgres://ann:12/hunter2@db", "postgres://ann:12?hunter2@db", "postgres://ann:a@b#hunter2@db",
		"mysql://ann:hunter2@tcp(db:3306)/shop", "mysql://ann:hunter2@db/shop?multiStatements=true",
	} {
		if _, err := NewDatabases([]Database{{Name: "lab", URL: address}}, []string{state}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}

	must(t, os.WriteFile(filepath.Join(state, "reprise.db"), nil, 0o600))
	must(t, os.Symlink(filepath.Join(state, "reprise.db"), filepath.Join(elsewhere, "link.db")))
	databases, err := NewDatabases([]Database{{Name: "lab", URL: "sqlite:" + filepath.Join(elsewhere, "link.db")}}, []string{state})
	must(t, err)
	r := newRig(t, elsewhere)
	r.tools = databases.Tools(everywhere)
	r.refuses("sql_query", sql("SELECT 1"), "Reprise's own")
}
