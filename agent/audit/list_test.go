package audit

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reprise/reprise/storage/record"
)

var now = time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)

func TestEveryExportSelectsAlike(t *testing.T) {
	each(t, func(t *testing.T, r rig) {
		r.write("slack:C2", record.Entry{Reason: "a", Actor: `console:CORP\ann`, Tool: "read_file", To: record.Denied})
		r.fill(pageSize + 1)
		r.write("slack:C2", record.Entry{Reason: "b", By: "matrix:@b<:x.org", Tool: record.ToolName("\x00" + strings.Repeat("x", 9000)), From: record.Denied},
			record.Entry{Reason: "c", Actor: "matrix:@b<:x.org", Args: []byte(`"read_file"`)})
		at := must(r.Latest(t.Context(), Filter{}, 1))[0].At
		for f, want := range map[Filter]string{
			{Channel: "slack:C2"}:            "abc",
			{Person: `console:CORP\ann`}:     "a",
			{Person: "matrix:@b<:x.org"}:     "bc",
			{Tool: "read_file"}:              "a",
			{Tool: "%"}:                      "",
			{Outcome: record.Denied}:         "a",
			{Since: at}:                      "bc",
			{Until: at, Channel: "slack:C2"}: "a",
		} {
			var latest, table string
			for _, e := range must(r.Latest(t.Context(), f, 3)) {
				latest += e.Reason
			}
			var out bytes.Buffer
			check(r.WriteCSV(t.Context(), &out, f))
			for _, row := range must(csv.NewReader(&out).ReadAll())[1:] {
				table += row[slices.Index(csvHeader, "reason")]
			}
			bundled := must(CheckBundle(bytes.NewReader(r.bundle(f)), r.key())).Entries
			if latest != want || table != want || bundled != int64(len(want)) {
				t.Errorf("%+v: latest %q, CSV %q, %d bundled; want %q", f, latest, table, bundled, want)
			}
		}
		var out bytes.Buffer
		check(r.WriteCSV(t.Context(), &out, Filter{}))
		if rows, all := strings.Count(out.String(), "\n")-1, must(r.Latest(t.Context(), Filter{}, 9999)); rows != pageSize+4 || len(all) != rows {
			t.Errorf("across pages there are %d rows and %d entries", rows, len(all))
		}
	})
}

func TestNoCellIsAFormula(t *testing.T) {
	r := newRig(t, "")
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A1": "'@A1", "＝1": "'＝1", "\t =1": "\t '=1", `"=1`: `"'=1`,
		"a;=1;=2": "a;'=1;'=2", "a\n=1": "a\n'=1", "a-b=c": "a-b=c", "matrix:@a:x.org": "matrix:@a:x.org",
	} {
		r.write("slack:C1", record.Entry{Tool: record.ToolName(cell), Reason: cell})
		var out bytes.Buffer
		check(r.WriteCSV(t.Context(), &out, Filter{Tool: record.ToolName(cell)}))
		row := must(csv.NewReader(&out).ReadAll())[1]
		if row[slices.Index(csvHeader, "tool")] != want || row[slices.Index(csvHeader, "reason")] != want {
			t.Errorf("%q became %q, want %q", cell, row, want)
		}
	}
}

func TestLink(t *testing.T) {
	for want, e := range map[string]record.Entry{
		"https://slack.com/archives/C1/p17000002?thread_ts=17.000001&cid=C1": {Channel: "slack:C1", Thread: "17.000001", Message: "17.000002"},
		"https://slack.com/archives/C1/p17000001":                            {Channel: "slack:C1", Thread: "17.000001"},
		"https://slack.com/archives/D1":                                      {Channel: "slack:D1"},
		"https://matrix.to/#/%21r%3Ax.org/%24a%2Fb%2B":                       {Channel: "matrix:!r:x.org", Thread: "$t", Message: "$a/b+"},
		"": {Channel: "console:/work", Thread: "1"},
	} {
		if got := Link(e); got != want {
			t.Errorf("link = %q, want %q", got, want)
		}
	}
}

func TestParseFilter(t *testing.T) {
	for want, typed := range map[string][]string{
		`{"since":"2027-01-09T12:00:00Z"}`: {"since=24h", "Since=1D", "since=2027-01-09 12:00", "since=2027-01-09T13:00:00+01:00"},
		`{"since":"2027-01-03T00:00:00Z"}`: {"since=2027-01-03"},
		`{"until":"2027-01-04T00:00:00Z"}`: {"until=2027-01-03"},
		`{"until":"2027-01-03T12:00:00Z"}`: {"until=7d", "until=1w"},
		`{"person":"slack:U01"}`:           {"person=U01", "person=@U01", "person=slack:U01", "person=<@U01|Ann Lee>"},
		`{"person":"matrix:@a:x.org"}`:     {"person=@a:x.org", "person=a:x.org", "person=matrix:@a:x.org", "person=matrix:a:x.org"},
		`{"person":"console:a.b"}`:         {"person=a.b", "person=@a.b", "person=console:a.b"},
		`{"channel":"slack:C01"}`:          {"channel=C01", "channel=#C01", "channel=slack:C01", "channel=<#C01|ops>"},
		`{"channel":"matrix:!r:x.org"}`:    {"channel=!r:x.org", "channel=matrix:!r:x.org"},
		`{"channel":"console:/a b"}`:       {"channel=/a b", "channel=console:/a b"},
		`{"outcome":"failed"}`:             {"outcome= Failed"},
		`did you mean "since"`:             {"sincee=1d"},
		`did you mean "failed"`:            {"outcome=faild"},
		`is not a time`:                    {"since=7", "since=-1h", "since=01/02/2027", "until=0001-01-01", "since=99999999d"},
		`is not a channel id`:              {"channel=#general", "channel=#ops:x.org"},
		`is not an account id`:             {"person=Ann Lee", "person=slack:ann"},
		`is empty`:                         {"tool="},
		`one line of text`:                 {"tool=a\x00", "tool=\xff", "tool=" + strings.Repeat("a", maxValue+1)},
	} {
		for _, pair := range typed {
			name, value, _ := strings.Cut(pair, "=")
			f, err := ParseFilter(map[string]string{name: value}, now)
			if got := string(must(json.Marshal(f))); want[0] != '{' {
				failsWith(t, err, want)
			} else if got != want {
				t.Errorf("%s gives %s, %v; want %s", pair, got, err, want)
			}
		}
	}
	failsWith(t, errOf(ParseFilter(map[string]string{"since": "1d", "until": "2d"}, now)), "swap them")
}

// A bundle's header must say exactly which filter was used.
func FuzzParseFilter(f *testing.F) {
	for i, value := range []string{"7d", "2027-01-02T03:04:05+01:00", "<@U1|a>", "!r:x", "shell", "done"} {
		f.Add(uint8(i), value)
	}
	f.Fuzz(func(t *testing.T, name uint8, value string) {
		filter, err := ParseFilter(map[string]string{filterNames[int(name)%len(filterNames)]: value}, now)
		var again Filter
		check(json.Unmarshal(must(json.Marshal(filter)), &again))
		if again != filter || (err == nil) == (filter == Filter{}) {
			t.Errorf("%q gives %+v, %v, and is read back as %+v", value, filter, err, again)
		}
	})
}
