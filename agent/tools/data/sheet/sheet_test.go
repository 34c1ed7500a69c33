package sheet

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/reprise/reprise/agent/table"
)

// read returns the stored table with spaces for line ends, and the notes.
func read(name, content, sheet string) (stored, notes string, err error) {
	var out strings.Builder
	list, err := Read(context.Background(), &out, File{strings.NewReader(content), name, int64(len(content)), sheet})
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", " "), strings.Join(list, " "), err
}

func TestOneTableSavedManyWays(t *testing.T) {
	const want = `["id","name","size"] ["007","Zoë",-1234.5] ["120","NA",null] ["121","c",2]`
	const rows = "007,Zoë,-1234.5\n120,NA,\n121,c,2\n"
	const plain = "id,name,size\n" + rows
	var utf16 []byte
	for _, c := range "\ufeff" + strings.ReplaceAll(plain, ",", "\t") {
		utf16 = append(utf16, byte(c), byte(c>>8))
	}
	objects := []string{`{"id":"007","name":"Zoë","size":-1234.5}`, `{"id":"120","name":"NA"}`, `{"size":2,"id":"121","name":"c"}`}
	for name, c := range map[string]struct{ content, note string }{
		"plain.csv":      {plain, ""},
		"bom crlf.CSV":   {"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), ""},
		"cr.csv":         {strings.ReplaceAll(plain, "\n", "\r"), ""},
		"unicode.txt":    {string(utf16), ""},
		"windows.csv":    {strings.Replace(plain, "ë", "\xeb", 1), "Windows-1252"},
		"spaces.csv":     {strings.ReplaceAll(plain, ",", " , ") + "  \n,,\n", ""},
		"pipes":          {strings.ReplaceAll(plain, ",", "|"), ""},
		"trailing.csv":   {strings.ReplaceAll(plain, "\n", ",\n"), ""},
		"margin.csv":     {"," + strings.ReplaceAll(plain, "\n", "\n,"), ""},
		"fenced.csv":     {"```csv\n" + plain + "```\n", ""},
		"declared.csv":   {"sep=^\n" + strings.ReplaceAll(plain, ",", "^"), ""},
		"german.csv":     {"id;name;size\n007;Zoë;-1.234,5\n120;NA;\n121;c;2", ""},
		"grouped.csv":    {strings.Replace(plain, "-1234.5", `"−1,234.5"`, 1), ""},
		"accounting.csv": {strings.Replace(plain, "-1234.5", `"(1,234.5)"`, 1), "read as negative"},
		"sap.csv":        {strings.Replace(plain, "-1234.5", "1234.5-", 1), "read as negative"},
		"marker.csv":     {strings.Replace(plain, "NA,", "NA,n/a", 1), ""},
		"short.csv":      {strings.Replace(plain, "NA,", "NA", 1), "Line 3 is the first with fewer"},
		"title.csv":      {"Sizes,,\n,,\n" + plain, "names are on line 3"},
		"details.csv":    {"Exported by,Ann\nRows,3\n\n" + plain, "names are on line 4"},
		"groups.csv":     {"Who,,What\n" + plain, "names are on line 2"},
		"units.csv":      {"id,name,size\n-,,kg\n" + rows, "units on line 2"},
		"totals.csv":     {plain + "Total,,-1232.5\n", "totals on line 5"},
		"list.json":      {"[" + strings.Join(objects, ",\n") + "]", ""},
		"lines.txt":      {strings.Join(objects, "\r\n\r\n"), ""},
		"enveloped.json": {`{"ok":true,"items":[` + strings.Join(objects, ",") + "]}", `under "items"`},
		"misnamed.xlsx":  {plain, ""},
		"all quoted.csv": {`"id","name","size"` + "\n" + `"007","Zoë","-1234.5"` + "\n" + `"120","NA",""` + "\n" + `"121","c","2"`, ""},
	} {
		got, notes, err := read(name, c.content, "")
		if err != nil || got != want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %s, notes %q, %v", name, got, notes, err)
		}
	}
}

func TestDoubtfulValues(t *testing.T) {
	for _, c := range []struct{ content, want, note string }{
		{"a,b\n12345678901234567890123,0.10000000000000000001", `["a","b"] [12345678901234567890123,0.10000000000000000001]`, ""},
		{"tel,ip,v\n+4420,192.168.100.200,1.2.3", `["tel","ip","v"] ["+4420","192.168.100.200","1.2.3"]`, ""},
		{"a,b\nTRUE,.5\nfalse,+1.5", `["a","b"] [true,0.5] [false,1.5]`, ""},
		{"a;b\nx;1,234", `["a","b"] ["x","1,234"]`, "decimals or thousands"},
		{"a;b\n0,5;1,234", `["a","b"] [0.5,1.234]`, ""},
		{"a;b\n0,5;1.234", `["a","b"] [0.5,1234]`, ""},
		{"a;b\nx;1.234", `["a","b"] ["x",1.234]`, "decimal point"},
		{"a,b\n0.5,\"1,2\"", `["a","b"] [0.5,"1,2"]`, "mixes"},
		{"a\n1,5\n2,5\n3", `["a"] [1.5] [2.5] [3]`, ""},
		{"a\n1\n\"\"\n2", `["a"] [1] [2]`, ""},
		{"a\n1\n2\n<5", `["a"] ["1"] ["2"] ["<5"]`, `line 4 has "<5"`},
		{"a,b\n5\" pipe,\"Big\" Joe", `["a","b"] ["5\" pipe","\"Big\" Joe"]`, ""},
		{",a,a\n0,x,\" y \"", `["column_1","a","a_2"] [0,"x"," y "]`, ""},
		{"firm,n\nShell,1\nBP,2\nTotal,7", `["firm","n"] ["Shell",1] ["BP",2] ["Total",7]`, "kept as data"},
		{"land,2020\nx,1", `["land","2020"] ["x",1]`, "names are numbers"},
		{"name,tags\nx,a;b;c\ny,d;e;f", `["name","tags"] ["x","a;b;c"] ["y","d;e;f"]`, ""},
		{"Report\n\ny\n1", `["y"] [1]`, "names are on line 3"},
		{"# by Ann\ny\n1", `["y"] [1]`, "names are on line 2"},
		{"a,b\n", `["a","b"]`, ""},
	} {
		got, notes, err := read("t.csv", c.content, "")
		if err != nil || got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q: got %s, notes %q, %v", c.content, got, notes, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		" \n":                        "holds no table",
		"a,b\n1,2\n1,2,3":            "line 3 has 3 values",
		"a,b\n1,\"x\n2,y\n":          "line 2 opens a quote",
		"a,b\n1,\"x\n2,\"y\"\n":      "line 2 has a quote inside",
		"1,2\n3,4":                   "only numbers",
		"a,b\n\x93\x8c\x8b\x9e,1":    "line 2 is not UTF-8",
		"a\x00,\x00b\x00\n\x00":      "UTF-16",
		"\xd0\xcf\x11\xe0":           "old .xls",
		"PK\x03\x04":                 "not a whole xlsx",
		"<!DOCTYPE html>":            "HTML",
		"{\"a\":1}\n{\"a\":}\n":      "line 2 is not valid JSON",
		"[{\"a\":1},\n{\"a\":2},\n]": "line 3 is not valid JSON",
		`{"a":[{}],"b":[{}]}`:        "several lists",
	} {
		if got, _, err := read("t", content, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want %s", content, got, err, want)
		}
	}
}

func TestVastRowsAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n1," + strings.Repeat("x", table.MaxRowBytes):                "line 2 is longer than the limit",
		strings.Repeat("a,", 20_000) + "\n1,2":                            "line 1 has more than the limit of 2000 columns",
		workbook(t, "", "<row>"+strings.Repeat("<c/>", 410_000)+"</row>"): "too large or too deeply nested",
		workbook(t, "", strings.Repeat("<a>", 100)):                       "too large or too deeply nested",
	} {
		if _, _, err := read("t", content, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v; want %s", content, err, want)
		}
	}
}

// workbook has a hidden sheet, then one with the given rows.
func workbook(t testing.TB, properties, rows string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"xl/workbook.xml": `<workbook xmlns:r="r"><workbookPr ` + properties + `/><sheets><sheet name="Old" state="hidden" r:id="a"/><sheet name="Data" r:id="b"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="a.xml"/><Relationship Id="b" Target="/xl/b.xml"/>
			<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="strings.xml"/></Relationships>`,
		"xl/strings.xml": `<sst><si><t>v</t></si><si><r><t>12</t></r><r><t>3_x000D_4</t></r><rPh><t>reading</t></rPh></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/><numFmt numFmtId="165" formatCode="[h]:mm"/>
			<numFmt numFmtId="166" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>
			<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs></styleSheet>`,
		"xl/a.xml": `<worksheet><sheetData><row><c t="inlineStr"><is><t>old</t></is></c></row></sheetData></worksheet>`,
		"xl/b.xml": `<worksheet><sheetData><row r="2"><c r="A2" t="s"><v>0</v></c></row>` + rows + `</sheetData></worksheet>`,
	} {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestWorkbookCells(t *testing.T) {
	for _, c := range []struct{ properties, cell, want string }{
		{"", `<c><v>8.0999999999999996</v></c>`, `[8.1]`},
		{"", `<c t="s"><v>1</v></c>`, `["123\r4"]`},
		{"", `<c t="inlineStr"><is><t>12</t></is></c>`, `["12"]`},
		{"", `<c t="b"><v>1</v></c>`, `[true]`},
		{"", `<c t="e"><v>#DIV/0!</v></c>`, `["#DIV/0!"]`},
		{"", `<c><f>1+1</f><v>2</v></c>`, `[2]`},
		{"", `<c r="C3"><v>2</v></c>`, `["v","column_2"] [null,2]`},
		{"", `<c s="1"><v>46023</v></c>`, `["2026-01-01"]`},
		{"", `<c s="1"><v>46023.75</v></c>`, `["2026-01-01 18:00:00"]`},
		{`date1904="1"`, `<c s="1"><v>44561</v></c>`, `["2026-01-01"]`},
		{"", `<c s="2"><v>7</v></c>`, `["007"]`},
		{"", `<c s="3"><v>1.5</v></c>`, `["36:00:00"]`},
		{"", `<c s="4"><v>1.5</v></c>`, `[1.5]`},
	} {
		got, notes, err := read("t", workbook(t, c.properties, "<row>"+c.cell+"</row>"), "")
		if err != nil || !strings.HasSuffix(got, c.want) || !strings.Contains(notes, `sheet "Data"`) {
			t.Errorf("%s: got %s, notes %q, %v", c.cell, got, notes, err)
		}
	}
}

func TestWorkbookSheets(t *testing.T) {
	file := workbook(t, "", `<row><c r="A3"><f>1+1</f></c></row>`)
	if got, _, err := read("t", file, "old"); err != nil || got != `["old"]` {
		t.Errorf("got %s, %v", got, err)
	}
	if _, notes, err := read("t", workbook(t, "", `<mergeCell ref="A3:A4"/>`), ""); err != nil || !strings.Contains(notes, "A3:A4") {
		t.Errorf("got notes %q, %v", notes, err)
	}
	for sheet, want := range map[string]string{"Date": `did you mean "Data"`, "Data": "A3 has a formula"} {
		if _, _, err := read("t", file, sheet); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", sheet, err, want)
		}
	}
}

func mustBeWhole(t *testing.T, content string) {
	var stored bytes.Buffer
	if _, err := Read(t.Context(), &stored, File{strings.NewReader(content), "t", int64(len(content)), ""}); err != nil {
		return
	}
	if err := table.WriteJSON(io.Discard, &stored); err != nil {
		t.Error(err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"t\n\na;b\n;kg\n\"x\"\"\n\";1,5\ny;(2)\nTotal;-0,5", "a,b\r1,2,\r", `{"a":1} {"b":[2]}`} {
		f.Add(seed)
	}
	f.Fuzz(mustBeWhole)
}

func FuzzWorkbook(f *testing.F) {
	f.Add(`<row r="4"><c r="B4" s="1"><v>1</v></c><c t="s"><v>1</v></c></row><row><c s="3"><v>2e1</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) { mustBeWhole(t, workbook(t, "", rows)) })
}
