package data

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reprise/reprise/agent/artifact"
	"github.com/reprise/reprise/agent/table"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/internal/testenv"
)

type args = map[string]any

type output struct {
	executeOutput
	Image artifact.Ref
}

// rig calls tools as the gate does.
type rig struct {
	testing.TB
	tool.Call
	tools []*tool.Tool
}

func newRig(t testing.TB, workspace string) *rig {
	return &rig{t, tool.Call{
		Workspace: tool.Workspace{Dir: workspace},
		Artifacts: artifact.Store{Dir: t.TempDir(), Scrub: vault.NewScrubber("canary-secret", "31415926535").Text},
	}, append(Tools(), TableRead())}
}

func (r *rig) try(ctx context.Context, name string, given args) (out output, err error) {
	call := r.Call
	if call.Args, err = json.Marshal(given); err != nil {
		return out, err
	}
	for _, t := range r.tools {
		if string(t.Name) != name {
			continue
		}
		if err := t.Check(call.Args); err != nil {
			return out, err
		}
		outcome, err := t.Run(ctx, call)
		if err != nil {
			return out, err
		}
		var fields map[string]any
		if err := json.Unmarshal(outcome.Output.Fields, &fields); err != nil || len(fields) != len(t.Outputs) {
			r.Errorf("%s declares %v and gave %s", name, t.Outputs, outcome.Output.Fields)
		}
		return out, json.Unmarshal(outcome.Output.Fields, &out)
	}
	return out, fmt.Errorf("%s is not offered", name)
}

func (r *rig) run(name string, given args) output {
	r.Helper()
	out, err := r.try(r.Context(), name, given)
	if err != nil {
		r.Fatalf("%s %v: %v", name, given, err)
	}
	return out
}

func (r *rig) refuses(name string, given args, want string) {
	r.Helper()
	if out, err := r.try(r.Context(), name, given); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("%s %v: got %q, %v; want an error with %q", name, given, out.Text, err, want)
	}
}

func (r *rig) open(ref artifact.Ref) *os.File {
	r.Helper()
	file, err := r.Artifacts.Open(ref)
	must(r, err)
	r.Cleanup(func() { file.Close() })
	return file
}

// list is the table as a plan sees it.
func (r *rig) list(out output) string {
	r.Helper()
	var list strings.Builder
	must(r, table.WriteJSON(&list, r.open(out.Table)))
	return list.String()
}

func (r *rig) gives(name string, given args, want string) {
	r.Helper()
	if got := r.list(r.run(name, given)); got != want {
		r.Errorf("%s %v:\n got %s\nwant %s", name, given, got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, path string, into any) {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(content, into))
}

func TestCSVSpectrum(t *testing.T) {
	dir := testenv.Data(t, "tables/csv-spectrum")
	r := newRig(t, dir)
	files, _ := filepath.Glob(filepath.Join(dir, "*.csv"))
	if len(files) < 11 {
		t.Fatalf("found only %v", files)
	}
	for _, file := range files {
		var got, want []map[string]string
		load(t, strings.TrimSuffix(file, "csv")+"json", &want)
		columns, rows, _, err := table.Preview(r.open(r.run("table_read", args{"path": filepath.Base(file)}).Table), 100)
		must(t, err)
		for _, row := range rows {
			object := map[string]string{}
			for i, name := range columns {
				object[name] = row[i]
			}
			got = append(got, object)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}

type measures struct{ Count, Missing, Mean, SD, Min, Median, Max *float64 }

func TestLaterites(t *testing.T) {
	dir := testenv.Data(t, "tables/laterites")
	r := newRig(t, dir)
	rows := r.run("table_read", args{"path": "laterites.csv"})
	if rows.Rows != 388 || len(rows.Columns) != 39 || len(rows.Text) > 5000 || !strings.Contains(rows.Text, "more rows, not shown") {
		t.Errorf("got %d rows of %v, and text %s", rows.Rows, rows.Columns, rows.Text)
	}
	for _, name := range []string{"want.json", "want-by-description.json"} {
		var want struct {
			By     string `json:"group_by"`
			All    measures
			Groups map[string]measures
		}
		load(t, filepath.Join(dir, name), &want)
		var all, groups []measures
		var keys []map[string]any
		must(t, json.Unmarshal([]byte(r.list(r.run("table_summary", args{"table": rows.Table, "column": "Cr_ppm"}))), &all))
		list := []byte(r.list(r.run("table_summary", args{"table": rows.Table, "column": "Cr_ppm", "by": want.By})))
		must(t, json.Unmarshal(list, &groups))
		must(t, json.Unmarshal(list, &keys))
		got := map[string]measures{}
		for i, group := range groups {
			key, _ := keys[i][want.By].(string)
			got[key] = group
		}
		if diff := cmp.Diff([]any{want.All, want.Groups}, []any{all[0], got}, cmpopts.EquateApprox(1e-15, 0)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCertifiedValues(t *testing.T) {
	dir := testenv.Data(t, "tables/nist")
	r := newRig(t, dir)
	var wants map[string]measures
	load(t, filepath.Join(dir, "want.json"), &wants)
	var got []measures
	rows := r.run("table_read", args{"path": "Michelso.csv"})
	must(t, json.Unmarshal([]byte(r.list(r.run("table_summary", args{"table": rows.Table, "column": "y"}))), &got))
	if want := wants["Michelso.csv"]; *got[0].Count != *want.Count || *got[0].Mean != *want.Mean || math.Abs(*got[0].SD-*want.SD) > 1e-16 {
		t.Errorf("got %v, %v, %v", *got[0].Count, *got[0].Mean, *got[0].SD)
	}
}

func TestSummary(t *testing.T) {
	r := newRig(t, t.TempDir())
	of := func(list, by string) args { return args{"table": json.RawMessage(list), "column": "v", "by": by} }
	r.gives("table_summary", of(`[{"v":9007199254740993},{"v":9007199254740995},{"v":9007199254740994}]`, ""),
		`[{"count":3,"missing":0,"mean":9007199254740994,"sd":1,"min":9007199254740993,"median":9007199254740994,"max":9007199254740995}]`)
	r.gives("table_summary", of(`[{"V":0.1},{"V":"0.2"},{"V":""}]`, ""),
		`[{"count":2,"missing":1,"mean":0.15,"sd":0.07071067811865475,"min":0.1,"median":0.15,"max":0.2}]`)
	r.gives("table_summary", of(`[]`, ""), `[{"count":0,"missing":0,"mean":null,"sd":null,"min":null,"median":null,"max":null}]`)
	r.gives("table_summary", of(`[]`, "k"), `[]`)

	out := r.run("table_summary", of(`[{"max":null,"v":1},{"max":"é"},{"max":"e\u0301"},{"max":10},{"max":9},{"max":9.0}]`, "max"))
	if want := "by_max|count|missing|mean|sd|min|median|max\n9|0|2|||||\n10|0|1|||||\né|0|2|||||\n|1|0|1||1|1|1"; !strings.HasSuffix(out.Text, want) {
		t.Errorf("got %s", out.Text)
	}
	r.refuses("table_summary", of(`[{"v":1},{"v":"<5"}]`, ""), `row 2 of column "v" is "<5"`)
	r.refuses("table_summary", of(`[{"v":"NaN"}]`, ""), "not a number")
	r.refuses("table_summary", of(`[{"v":1,"kind":2}]`, "kinds"), `did you mean "kind"`)
	r.refuses("table_summary", args{"table": "rows.csv", "column": "v"}, "is not a table")
	r.refuses("table_summary", args{"table": "table:" + strings.Repeat("0", 32), "column": "v"}, "this channel has no")
}

func TestReadKeepsToTheWorkspace(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "workspace")
	must(t, os.Mkdir(dir, 0o700))
	for _, name := range []string{"other.csv", "workspace/own.csv", "workspace/hidden.csv"} {
		must(t, os.WriteFile(filepath.Join(outside, name), []byte("key,pin\na canary-secret,31415926535\nb,1\n"), 0o600))
	}
	must(t, os.Symlink("../other.csv", filepath.Join(dir, "link.csv")))
	r := newRig(t, dir)
	r.Workspace.Hidden = []string{filepath.Join(dir, "hidden.csv")}
	for path, want := range map[string]string{"../other.csv": "outside", "link.csv": "outside", "hidden.csv": "Reprise's own", "none.csv": "does not exist"} {
		r.refuses("table_read", args{"path": path}, want)
	}
	r.gives("table_read", args{"path": "own.csv"}, `[{"key":"a `+vault.Mask+`","pin":"`+vault.Mask+`"},{"key":"b","pin":1}]`)

	r.Timeout = time.Nanosecond
	r.refuses("table_read", args{"path": "own.csv"}, "longer than the limit")
}

func TestDefinitionsAreSmall(t *testing.T) {
	query, execute := sqlTools()
	size := 0
	for _, each := range append(Tools(), TableRead(), query, execute) {
		size += len(each.Name) + len(each.Description) + len(each.Schema)
	}
	if size > 1800 {
		t.Errorf("every request to a model carries %d bytes of them", size)
	}
}

func BenchmarkMillionRows(b *testing.B) {
	dir := b.TempDir()
	file, err := os.Create(filepath.Join(dir, "sales.csv"))
	must(b, err)
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "id,day,region,product,units,price")
	for i := range 1_000_000 {
		fmt.Fprintf(w, "%d,2026-%02d-%02d,r%d,\"Widget, no %d\",%d,%.2f\n", i, i%12+1, i%28+1, i%26, i%999, i%97, float64(i*7919%100_003)/100)
	}
	must(b, w.Flush())
	must(b, file.Close())
	r := newRig(b, dir)
	for b.Loop() {
		r.Artifacts.Dir = b.TempDir()
		r.run("table_summary", args{"table": r.run("table_read", args{"path": "sales.csv"}).Table, "column": "price", "by": "region"})
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
