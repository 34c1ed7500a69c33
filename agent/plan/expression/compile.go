package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/reprise/reprise/internal/document"
)

// code works out one node of an expression.
type code func(*Scope) value

type compiler struct {
	source     []rune
	references []Reference
	variables  []string // the names of what Scope.variables will hold at this node
	nodes      int
}

func (c *compiler) compile(node ast.Node) code { return c.path(node, false) }

// path compiles a node. If lenient, a missing field on the way to it gives null.
func (c *compiler) path(node ast.Node, lenient bool) code {
	// The parser shares nodes, as in a < b < c, so a short source can be a vast tree.
	if c.nodes++; c.nodes > 4*len(c.source) {
		fail("it is too involved; write it with fewer nested comparisons")
	}
	run := c.node(node, lenient)
	return func(s *Scope) value {
		s.spend(1)
		return run(s)
	}
}

func (c *compiler) node(node ast.Node, lenient bool) code {
	if v := c.literal(node); v != nil {
		return func(*Scope) value { return v }
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.name(n.Value)
	case *ast.PointerNode:
		if !slices.Contains(c.variables, "#"+n.Name) {
			fail("#%s is not known; use # or #index", n.Name)
		}
		return c.name("#" + n.Name)
	case *ast.ChainNode:
		return c.path(n.Node, true)
	case *ast.MemberNode:
		return c.member(n, lenient)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.UnaryNode:
		return unary(n.Operator, c.compile(n.Node))
	case *ast.BinaryNode:
		return binary(n.Operator, c.path(n.Left, n.Operator == "??"), c.path(n.Right, lenient && n.Operator == "??"))
	case *ast.ConditionalNode:
		return choose(c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.VariableDeclaratorNode:
		init, body := c.compile(n.Value), c.within(n.Expr, n.Name)
		return func(s *Scope) value { return body(s, init(s)) }
	case *ast.ArrayNode:
		items := c.each(n.Nodes)
		return func(s *Scope) value { return list(items(s)) }
	case *ast.MapNode:
		return c.object(n)
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return c.call(name.Value, n.Arguments)
		}
		fail("values have no methods; write trim(x), not x.trim()")
	}
	fail("plans do not support %s", document.Quote(node.String()))
	return nil
}

func (c *compiler) literal(node ast.Node) value {
	switch n := node.(type) {
	case *ast.NilNode:
		return null()
	case *ast.BoolNode:
		return document.Boolean(n.Value)
	case *ast.StringNode:
		return validText(n.Value)
	case *ast.IntegerNode:
		return whole(n.Value)
	case *ast.FloatNode: // the parser has rounded its value
		return parseNumber(strings.ReplaceAll(string(c.source[n.Location().From:n.Location().To]), "_", ""))
	}
	return nil
}

func (c *compiler) name(name string) code {
	for slot, variable := range slices.Backward(c.variables) {
		if variable == name {
			return func(s *Scope) value { return s.variables[slot] }
		}
	}
	c.references = append(c.references, Reference{Name: name})
	return func(s *Scope) value {
		if s.values[name] == nil {
			fail("%s has no value", name)
		}
		return s.values[name]
	}
}

// within compiles a body that is run with a value for each of names.
func (c *compiler) within(node ast.Node, names ...string) func(*Scope, ...value) value {
	outer := len(c.variables)
	c.variables = append(c.variables, names...)
	body := c.compile(node)
	c.variables = c.variables[:outer]
	return func(s *Scope, values ...value) value {
		s.variables = append(s.variables[:outer], values...)
		return body(s)
	}
}

func (c *compiler) member(n *ast.MemberNode, lenient bool) code {
	before := len(c.references)
	of := c.path(n.Node, lenient)
	_, named := n.Node.(*ast.IdentifierNode)
	if field, spelled := n.Property.(*ast.StringNode); spelled && named && len(c.references) > before {
		c.references[before].Field = field.Value
	}
	key := c.compile(n.Property)
	return func(s *Scope) value { return s.member(of(s), key(s), lenient) }
}

func (c *compiler) slice(n *ast.SliceNode) code {
	of := c.compile(n.Node)
	var bounds [2]code
	for i, bound := range []ast.Node{n.From, n.To} {
		if bound != nil {
			bounds[i] = c.compile(bound)
		}
	}
	span := func(s *Scope, length int) (from, to int) {
		at := [2]int{0, length}
		for i, bound := range bounds {
			if bound == nil {
				continue
			}
			if at[i] = s.integer(bound(s)); at[i] < 0 {
				at[i] += length
			}
			at[i] = max(0, min(at[i], length))
		}
		return min(at[0], at[1]), at[1]
	}
	return func(s *Scope) value {
		v := of(s)
		if v.Kind == document.String { // by characters, so that none is cut in half
			runes := []rune(s.text(v))
			from, to := span(s, len(runes))
			return document.Text(string(runes[from:to]))
		}
		from, to := span(s, len(want(v, document.List).Items))
		return list(v.Items[from:to])
	}
}

func (c *compiler) each(nodes []ast.Node) func(*Scope) []value {
	codes := make([]code, len(nodes))
	for i, node := range nodes {
		codes[i] = c.compile(node)
	}
	return func(s *Scope) []value {
		values := make([]value, len(codes))
		for i, run := range codes {
			values[i] = run(s)
		}
		return values
	}
}

func (c *compiler) object(n *ast.MapNode) code {
	var nodes []ast.Node
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		nodes = append(nodes, pair.Key, pair.Value)
	}
	pairs := c.each(nodes)
	return func(s *Scope) value {
		object := &document.Node{Kind: document.Object}
		for pair := range slices.Chunk(pairs(s), 2) {
			key := s.text(pair[0])
			if object.Get(key) != nil {
				fail("the key %s is given twice", document.Quote(key))
			}
			object.Add(key, pair[1])
		}
		return object
	}
}
