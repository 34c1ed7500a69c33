package expression

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"

	"github.com/reprise/reprise/internal/document"
)

// function is one of expr-lang's by the same name, toCSV, or one on times. None reads a clock or anything else outside its arguments.
type function struct {
	least, most int // arguments
	apply       func(*Scope, []value) value
}

const many = MaxLength

var functions = map[string]function{
	"len":        {1, 1, (*Scope).length},
	"string":     {1, 1, func(s *Scope, a []value) value { return document.Text(s.spell(a[0])) }},
	"toJSON":     {1, 1, func(s *Scope, a []value) value { return document.Text(string(s.weigh(a[0]).JSON())) }},
	"fromJSON":   {1, 1, (*Scope).fromJSON},
	"toCSV":      {1, 2, (*Scope).toCSV},
	"toBase64":   onText(1, 1, func(t []string) string { return base64.StdEncoding.EncodeToString([]byte(t[0])) }),
	"fromBase64": onText(1, 1, fromBase64),

	"trim":       onText(1, 2, trim),
	"trimPrefix": onText(2, 2, func(t []string) string { return strings.TrimPrefix(t[0], t[1]) }),
	"trimSuffix": onText(2, 2, func(t []string) string { return strings.TrimSuffix(t[0], t[1]) }),
	"upper":      onText(1, 1, func(t []string) string { return strings.ToUpper(t[0]) }),
	"lower":      onText(1, 1, func(t []string) string { return strings.ToLower(t[0]) }),
	"hasPrefix":  {2, 2, func(s *Scope, a []value) value { return document.Boolean(tests["startsWith"](s, a[0], a[1])) }},
	"hasSuffix":  {2, 2, func(s *Scope, a []value) value { return document.Boolean(tests["endsWith"](s, a[0], a[1])) }},
	"replace":    {3, 3, (*Scope).replace},
	"split":      {2, 3, (*Scope).split},
	"join":       {1, 2, (*Scope).join},

	"addTime":    onText(2, 2, addTime),
	"formatTime": onText(2, 3, formatTime),
	"unixTime":   {1, 1, unixTime},

	"float": {1, 1, func(s *Scope, a []value) value { return s.toNumber(a[0]) }},
	"int":   rounding(exact.QuoInteger),
	"floor": rounding(floor),
	"ceil":  rounding(ceil),
	"round": rounding(round),
	"abs":   {1, 1, func(s *Scope, a []value) value { d := s.decimal(a[0]); return number(d.Abs(d)) }},
	"min":   {1, many, func(s *Scope, a []value) value { return slices.MinFunc(s.spread(a), s.compare) }},
	"max":   {1, many, func(s *Scope, a []value) value { return slices.MaxFunc(s.spread(a), s.compare) }},
	"mean":  {1, many, (*Scope).mean},

	"first":   {1, 1, func(s *Scope, a []value) value { return s.member(want(a[0], document.List), whole(0), true) }},
	"last":    {1, 1, func(s *Scope, a []value) value { return s.member(want(a[0], document.List), whole(-1), true) }},
	"get":     {2, 2, func(s *Scope, a []value) value { return s.member(a[0], a[1], true) }},
	"keys":    onFields(func(f document.Field) value { return document.Text(f.Key) }),
	"values":  onFields(func(f document.Field) value { return f.Value }),
	"take":    {2, 2, (*Scope).take},
	"concat":  {1, many, (*Scope).concat},
	"reverse": {1, 1, (*Scope).reverse},
	"uniq":    {1, 1, (*Scope).uniq},
	"sort": {1, 2, func(s *Scope, a []value) value {
		return s.sortBy(s.items(a[0]), func(i int) value { return a[0].Items[i] }, a[1:])
	}},
}

func (c *compiler) call(name string, args []ast.Node) code {
	if loop := loops[name]; loop != nil {
		return c.loop(loop, args)
	}
	f, ok := functions[name]
	switch {
	case !ok:
		known := slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(loops))
		slices.Sort(known)
		fail("plans have no function %s; they have: %s", document.Quote(name), strings.Join(known, ", "))
	case len(args) < f.least:
		fail("the number of arguments to %s must be at least %d", name, f.least)
	case len(args) > f.most:
		fail("the number of arguments to %s must be at most %d", name, f.most)
	}
	values := c.each(args)
	return func(s *Scope) value { return f.apply(s, values(s)) }
}

func (s *Scope) length(args []value) value {
	switch v := args[0]; v.Kind {
	case document.String:
		return whole(utf8.RuneCountInString(s.text(v)))
	case document.Object:
		return whole(len(v.Fields))
	default:
		return whole(len(want(v, document.List).Items))
	}
}

func (s *Scope) fromJSON(args []value) value {
	text := s.text(args[0])
	s.spend(len(text) / 2) // the most values that it can hold
	v, err := document.ParseJSON([]byte(text))
	if err != nil {
		fail("fromJSON: %v", err)
	}
	return v
}

func validText(text string) value {
	if !utf8.ValidString(text) {
		fail("the result is not UTF-8 text")
	}
	return document.Text(text)
}

// onText makes a function of texts whose result is about as long as they are.
func onText(least, most int, apply func([]string) string) function {
	return function{least, most, func(s *Scope, args []value) value {
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = s.text(arg)
		}
		return validText(apply(texts))
	}}
}

func fromBase64(texts []string) string {
	data, err := base64.StdEncoding.DecodeString(texts[0])
	if err != nil {
		fail("fromBase64: %v", err)
	}
	return string(data)
}

func trim(texts []string) string {
	if len(texts) == 1 {
		return strings.TrimSpace(texts[0])
	}
	if len(texts[1]) > 64 { // each is tried on each character
		fail("trim takes at most 64 bytes of characters to remove")
	}
	return strings.Trim(texts[0], texts[1])
}

func (s *Scope) replace(args []value) value {
	text, old, replacement := s.text(args[0]), s.text(args[1]), s.text(args[2])
	s.spend(strings.Count(text, old) * len(replacement) / bytesPerWork)
	return document.Text(strings.ReplaceAll(text, old, replacement))
}

func (s *Scope) split(args []value) value {
	text, separator, most := s.text(args[0]), s.text(args[1]), -1
	if len(args) == 3 {
		most = s.integer(args[2])
	}
	s.spend(strings.Count(text, separator))
	var items []value
	for _, part := range strings.SplitN(text, separator, most) {
		items = append(items, document.Text(part))
	}
	return list(items)
}

func (s *Scope) join(args []value) value {
	var texts []string
	for _, item := range s.items(args[0]) {
		texts = append(texts, s.spell(item))
	}
	separator := ""
	if len(args) == 2 {
		separator = s.text(args[1])
	}
	s.spend(len(texts) * len(separator) / bytesPerWork)
	return document.Text(strings.Join(texts, separator))
}
