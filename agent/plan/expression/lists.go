package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/reprise/reprise/internal/document"
)

// loop is a function that takes a predicate. At gives the predicate's value for one item.
type loop func(s *Scope, items []value, at func(int) value, rest []value) value

var loops = map[string]loop{
	"all":    tally(func(matched, of int) value { return document.Boolean(matched == of) }),
	"any":    tally(func(matched, _ int) value { return document.Boolean(matched > 0) }),
	"one":    tally(func(matched, _ int) value { return document.Boolean(matched == 1) }),
	"none":   tally(func(matched, _ int) value { return document.Boolean(matched == 0) }),
	"count":  tally(func(matched, _ int) value { return whole(matched) }),
	"filter": func(_ *Scope, items []value, at func(int) value, _ []value) value { return list(filter(items, at)) },
	"map":    func(_ *Scope, items []value, at func(int) value, _ []value) value { return list(mapped(items, at)) },
	"sum":    func(s *Scope, items []value, at func(int) value, _ []value) value { return s.sum(mapped(items, at)) },
	"sortBy": (*Scope).sortBy,
	"find":   find,
}

// loop relies on the parser, which has checked the number of arguments.
func (c *compiler) loop(apply loop, args []ast.Node) code {
	var body ast.Node = &ast.PointerNode{}
	if len(args) > 1 {
		body = args[1].(*ast.PredicateNode).Node
	}
	of, rest, predicate := c.compile(args[0]), c.each(args[min(2, len(args)):]), c.within(body, "#", "#index")
	return func(s *Scope) value {
		items := s.items(of(s))
		return apply(s, items, func(i int) value { return predicate(s, items[i], whole(i)) }, rest(s))
	}
}

func tally(result func(matched, of int) value) loop {
	return func(_ *Scope, items []value, at func(int) value, _ []value) value {
		return result(len(filter(items, at)), len(items))
	}
}

func filter(items []value, at func(int) value) (kept []value) {
	for i, item := range items {
		if truth(at(i)) {
			kept = append(kept, item)
		}
	}
	return kept
}

func mapped(items []value, at func(int) value) []value {
	results := make([]value, len(items))
	for i := range items {
		results[i] = at(i)
	}
	return results
}

func find(_ *Scope, items []value, at func(int) value, _ []value) value {
	for i, item := range items {
		if truth(at(i)) {
			return item
		}
	}
	return null()
}

func (s *Scope) sortBy(items []value, at func(int) value, rest []value) value {
	sign := 1
	if len(rest) > 0 {
		if sign = map[string]int{"asc": 1, "desc": -1}[s.text(rest[0])]; sign == 0 {
			fail(`the order must be "asc" or "desc"`)
		}
	}
	keys, order := mapped(items, at), make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return sign * s.compare(keys[a], keys[b]) })
	return list(mapped(items, func(i int) value { return items[order[i]] }))
}

func (s *Scope) sum(numbers []value) value {
	total := whole(0)
	for _, n := range numbers {
		total = s.calculate(exact.Add, total, n)
	}
	return total
}

func (s *Scope) mean(args []value) value {
	numbers := s.spread(args)
	return s.calculate(divide, s.sum(numbers), whole(len(numbers)))
}

// spread takes either several values or one list of them.
func (s *Scope) spread(args []value) []value {
	if len(args) == 1 && args[0].Kind == document.List {
		args = s.items(args[0])
	}
	if len(args) == 0 {
		fail("the list is empty")
	}
	return args
}

func onFields(pick func(document.Field) value) function {
	return function{1, 1, func(s *Scope, args []value) value {
		var items []value
		for _, f := range s.touch(want(args[0], document.Object)).Fields {
			items = append(items, pick(f))
		}
		return list(items)
	}}
}

func (s *Scope) take(args []value) value {
	items := want(args[0], document.List).Items
	return list(items[:max(0, min(s.integer(args[1]), len(items)))])
}

func (s *Scope) concat(args []value) value {
	var items []value
	for _, arg := range args {
		items = append(items, s.items(arg)...)
	}
	return list(items)
}

func (s *Scope) reverse(args []value) value {
	items := slices.Clone(s.items(args[0]))
	slices.Reverse(items)
	return list(items)
}

func (s *Scope) uniq(args []value) value {
	var kept []value
	alike := map[string][]value{} // only these can be equal, which keeps a list of scalars linear
	for _, item := range s.items(args[0]) {
		key := s.touch(item).Text
		if item.Kind == document.Number {
			d := s.decimal(item)
			d.Reduce(d)
			key = d.String()
		}
		if !s.in(item, list(alike[key])) {
			kept, alike[key] = append(kept, item), append(alike[key], item)
		}
	}
	return list(kept)
}
