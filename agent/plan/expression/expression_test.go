package expression_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/expr-lang/expr"

	"github.com/reprise/reprise/agent/plan/expression"
)

const data = `{"n":3,"s":" Añb ","null":null,"xs":[3,1,2],"id":12345678901234567890123,"price":1.10,"again":"${d.n}",` +
	`"rows":[{"z":1,"a":"x"},{"z":2,"a":"y"}]}`

func expand(text, data string) (string, error) {
	template, err := expression.ParseTemplate(text)
	if err != nil {
		return "", err
	}
	var scope expression.Scope
	if err := scope.Define("d", []byte(data)); err != nil {
		return "", err
	}
	value, err := template.Expand(&scope)
	if err != nil {
		return "", err
	}
	return string(value.JSON()), nil
}

var expansions = map[string]string{
	`${addTime("2027-03-01T00:30:00Z", "-24h")}`:                          `"2027-02-28T00:30:00Z"`,
	`${addTime("2027-01-02T06:30:00+01:00", "90m")}`:                      `"2027-01-02T08:00:00+01:00"`,
	`${addTime("2028-02-28", "24h")}`:                                     `"2028-02-29T00:00:00Z"`,
	`${formatTime("2027-03-28T00:59:00Z", "15:04 MST", "Europe/Berlin")}`: `"01:59 CET"`,
	`${formatTime("2027-03-28T01:00:00Z", "15:04 MST", "Europe/Berlin")}`: `"03:00 CEST"`,
	`${formatTime("2027-01-02T23:30:00-05:00", "2006-01-02")}`:            `"2027-01-02"`,
	`${unixTime("1970-01-02T01:00:00+01:00")}`:                            `86400`,

	`${toCSV(d.rows)}`:         `"z,a\n1,x\n2,y\n"`,
	`${toCSV(d.rows, ["a"])}`:  `"a\nx\ny\n"`,
	`${toCSV([], ["a", "b"])}`: `"a,b\n"`,
	`${toCSV([])}`:             `""`,
	`${toCSV([{a: "=1+1", b: -5}, {c: "x,y", a: d.id}])}`: `"a,b,c\n'=1+1,-5,\n12345678901234567890123,,\"x,y\"\n"`,

	`${d.n}`:                         `3`,
	` ${d.n}`:                        `" 3"`,
	`${d.n}${d.n > 2} ${d.xs}`:       `"3true [3,1,2]"`,
	`${d.null}`:                      `null`,
	`${d.rows}`:                      `[{"z":1,"a":"x"},{"z":2,"a":"y"}]`,
	`${keys(d.rows[0])}`:             `["z","a"]`,
	`${values(d.rows[0])}`:           `[1,"x"]`,
	`${d.again} ${d.again}`:          `"${d.n} ${d.n}"`,
	`$${d.n} $$ ${"$"}${d.n}`:        `"${d.n} $$ $3"`,
	`${"}\"" + '{' + "é"}${0.5}`:     `"}\"{é0.5"`,
	`${"é" == "" ? 1.0 : 2.50}`:      `2.50`,
	`${{b: 1, ("a"): {c: 2}}}`:       `{"b":1,"a":{"c":2}}`,
	`v${d.price}`:                    `"v1.10"`,
	`${d.id + 1}`:                    `12345678901234567890124`,
	`${d.id / 1 == d.id - 1}`:        `false`,
	`${9223372036854775807 + 1}`:     `9223372036854775808`,
	`${0.1 + 0.2}`:                   `0.3`,
	`${1.5 * 2}`:                     `3`,
	`${-0 * 1}`:                      `0`,
	`${2 / 3}`:                       `0.6666666666666666666666666666666667`,
	`${1.00000000000000000001 > 1}`:  `true`,
	`${int(" 042\n") + float(".5")}`: `42.5`,
	`${uniq([1, 1.0, "1"])}`:         `[1,"1"]`,
	`${d.gone.deeper[3] ?? "x"}`:     `"x"`,
	`${d?.gone.deeper}`:              `null`,
	`${d.s[1:3]}`:                    `"Añ"`,
	`${join(d.xs, "-")}`:             `"3-1-2"`,
	`${toJSON(d.rows[0])}`:           `"{\"z\":1,\"a\":\"x\"}"`,
	`${fromJSON("[1e400]")[0]}`:      `1e400`,
}

func TestExpand(t *testing.T) {
	for text, want := range expansions {
		if got, err := expand(text, data); err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", text, got, err, want)
		}
	}
}

var shared = []string{
	`1 + 2 * 3 - -4`, `7 / 2`, `-7 % 3`, `+d.n`, `1_000 + 0x10`, `1 < d.n < 4`, `"a" <= "b"`, `d.n >= 4`, `1 == 1.0`, `d.n != 3`, `d.s == d.n`,
	`{z: 1, a: "x"} == {a: "x", z: 1}`, `d.rows[0] == d.rows[1]`, `d.xs == [3, 1, 2]`, `!true || not false && true`, `false and d.xs[9] == 1`,
	`true or d.xs[9] == 1`, `2 in d.xs`, `5 not in 1..4`, `"n" in d`, `d.s matches "^ A.b"`, `d.s contains "ñ"`, `d.s startsWith " "`,
	`d.s endsWith "b"`, `d.null ?? d.gone ?? 4`, `d.null?.x`, `d.n > 1 ? "a" : "b"`, `if d.n > 5 { 1 } else { 2 }`, `d.xs[-1]`, `d["n"]`,
	`d.xs[1:]`, `d.xs[:-1]`, `d.xs[2:1]`, `d.xs[0:99]`, `let a = 2; let b = a * a; map(d.xs, # * b + a)`, `len(d.s)`, `len(d.xs)`, `len(d)`,
	`trim(d.s) | upper()`, `lower(d.s)`, `trim("--a-", "-")`, `trimPrefix("ab", "a")`, `trimSuffix("ab", "b")`, `hasPrefix("ab", "a")`,
	`hasSuffix("ab", "a")`, `replace("aba", "a", "cc")`, `split("a,b,c", ",")`, `split("a,b,c", ",", 2)`, `join(["a", "b"])`,
	`fromBase64(toBase64(d.s))`, `fromJSON("{\"a\": [1]}").a`, `string(d.n)`, `int(-2.7)`, `int("12")`, `float("1.5")`, `floor(-2.5)`,
	`ceil(2.1)`, `round(2.5)`, `round(-2.5)`, `round(0.04)`, `abs(-2)`, `min(d.xs)`, `max(1, 5, 2)`, `mean(d.xs)`, `sum(d.xs)`, `sum(d.rows, .z)`,
	`first(d.xs)`, `last(d.xs)`, `first([])`, `get(d.xs, 7)`, `take(d.xs, 2)`, `concat(d.xs, [4])`, `reverse(d.xs)`, `uniq([1, 2, 1])`,
	`sort(d.xs)`, `sort(["a", "b"], "desc")`, `sortBy(d.rows, .z, "desc")`, `all(d.xs, # > 0)`, `any(d.xs, # > 5)`, `one(d.xs, # == 1)`,
	`none(d.xs, # == 1)`, `count(d.xs, # > 1)`, `count([true, false])`, `d.rows | filter(.z > 1) | map(.a)`, `find(d.rows, .a == "y").z`,
	`find(d.xs, # > 9)`, `map(d.xs, #index)`, `map(d.xs, sum(map(d.xs, # * 2)) + #)`,
}

func TestAgreesWithExprLang(t *testing.T) {
	var d map[string]any
	if err := json.Unmarshal([]byte(data), &d); err != nil {
		t.Fatal(err)
	}
	for _, source := range shared {
		reference, err := expr.Eval(source, map[string]any{"d": d})
		if err != nil {
			t.Errorf("expr-lang: %v", err)
			continue
		}
		want, _ := json.Marshal(reference)
		got, err := expand("${"+source+"}", data)
		var gotValue, wantValue any
		if err != nil || json.Unmarshal([]byte(got), &gotValue) != nil || json.Unmarshal(want, &wantValue) != nil || !reflect.DeepEqual(gotValue, wantValue) {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

var refusals = map[string]string{
	`${addTime("01/02/2027", "1h")}`:               `is not a time such as`,
	`${addTime("2027-01-02", "1d")}`:               `such as 15m or -24h`,
	`${formatTime("2027-01-02", "%Y-%m-%d")}`:      `write the format as Go does`,
	`${formatTime("2027-01-02", "2006", "Local")}`: `is not a time zone`,

	`${d.n`:                   `no closing "}"`,
	`${}`:                     "not an expression",
	`${HOME:-/}`:              "not an expression",
	`${d.rowz}`:               `no field "rowz" (did you mean "rows"?)`,
	`${d.xs[3]}`:              "no item 3 in a list of 3",
	`${d.xs[0.5]}`:            "cannot be a count or a position",
	`${d.xs.length}`:          "count with len",
	`${d.s.name}`:             "fromJSON",
	`/srv/${d.null}`:          "give a fallback with ??",
	`${d.s + 1}`:              "string(…)",
	`${d.s > 1}`:              "int(…)",
	`${d.n ? 1 : 2}`:          "needs true or false",
	`${1 / 0}`:                "division by zero",
	`${int("NaN")}`:           "not a number",
	`${max([])}`:              "empty",
	`${now()}`:                `no function "now"; they have: abs, addTime`,
	`${d.s.trim()}`:           "no methods",
	`${2 ** 3}`:               "operator **",
	`${1; 2}`:                 "do not support",
	`${trim()}`:               "number of arguments",
	`${map(d.xs, #acc)}`:      "#acc is not known",
	`${{a: 1, a: 2}}`:         "given twice",
	`${fromBase64("/w==")}`:   "not UTF-8",
	`${d.s matches "(?=a)"}`:  "RE2",
	`${sort(d.xs, "down")}`:   `"asc" or "desc"`,
	`${toCSV(d.xs)}`:          "needs an object",
	`${toCSV(d.rows, ["A"])}`: `no row has the column "A" (did you mean "a"?)`,
	`${$env}`:                 "has no value",
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		if got, err := expand(text, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %s, %v; want %q", text, got, err, want)
		}
	}
}

func TestCostIsBounded(t *testing.T) {
	grow := func(start, step, end string) string {
		return "let a = " + start + "; " + strings.Repeat("let a = "+step+"; ", 50) + end
	}
	for source, want := range map[string]string{
		`1..2000000000`: "operations",
		`all(1..999, all(1..999, all(1..999, true)))`:                               "operations",
		grow(`"x"`, "a + a", "len(a)"):                                              "operations",
		grow(`"xx"`, `replace(a, "x", a)`, "len(a)"):                                "operations",
		grow(`"xx"`, `join(split(a, ""), a)`, "len(a)"):                             "operations",
		grow(`"\""`, `toJSON(a)`, "len(a)"):                                         "operations",
		grow("[1]", "concat(a, a)", "len(a)"):                                       "operations",
		grow("1", "[a, a]", "a"):                                                    "operations",
		grow("1", "[a, a]", "a == a"):                                               "operations",
		grow("1", "[[a]]", "a"):                                                     "nested more than 64 deep",
		grow("9", "a * a", "a"):                                                     "more than 1000 digits",
		`toCSV(map(1..1900, ({(string(#)): 1})))`:                                   "operations",
		`"" matches "(?i)[B-\\x{1e942}][C-\\x{1e942}][D-\\x{1e942}][E-\\x{1e942}]"`: "operations",
		`"" matches "a{999}b{999}c{999}"`:                                           "too large",
		strings.Repeat("1<(", 60) + "1" + strings.Repeat(")<1", 60):                 "too involved",
		strings.Repeat("(", expression.MaxLength+1) + "1":                           "within 2000 bytes",
	} {
		if _, err := expand("${"+source+"}", data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", source, err, want)
		}
	}
}

func TestLinearWorkOnALargeOutputFits(t *testing.T) {
	log, _ := json.Marshal(strings.Repeat("2026-01-02 INFO all is well in this rather long line\n2026-01-02 ERROR no\n", 50_000))
	got, err := expand(`${split(d, "\n") | filter(# matches "ERROR") | len()} ${split(d, "\n") | uniq() | len()}`, string(log))
	if err != nil || got != `"50000 3"` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestArithmeticIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var texts [2]string
		var a, b big.Rat
		for i, exact := range []*big.Rat{&a, &b} {
			texts[i] = fmt.Sprintf("%d.%de%d", random.Int64()-1<<62, random.Uint64(), random.IntN(80)-40)
			exact.SetString(texts[i])
		}
		for operator, want := range map[string]*big.Rat{
			"+ d[1]": new(big.Rat).Add(&a, &b), "- d[1]": new(big.Rat).Sub(&a, &b), "* d[1]": new(big.Rat).Mul(&a, &b), "* d[1] / d[1]": &a,
		} {
			text, err := expand("${d[0] "+operator+"}", "["+texts[0]+","+texts[1]+"]")
			if got, ok := new(big.Rat).SetString(text); err != nil || !ok || got.Cmp(want) != 0 {
				t.Fatalf("%v %s = %s, %v", texts, operator, text, err)
			}
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seeds := range []map[string]string{expansions, refusals} {
		for text := range seeds {
			f.Add(text)
		}
	}
	for _, source := range shared {
		f.Add("${" + source + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := expand(text, data)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		if again, _ := expand(text, data); again != got || !json.Valid([]byte(got)) || !utf8.ValidString(got) {
			t.Errorf("got %s, then %s", got, again)
		}
	})
}
