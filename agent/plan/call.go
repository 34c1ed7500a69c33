package plan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// call reads a step's tool and arguments.
func (r *reader) call(c document.Cursor, step *Step) {
	step.Tool = record.ToolName(strings.TrimSpace(c.Key("tool").Text()))
	t := r.tool(c.Key("tool"), step.Tool)
	args := c.Key("args")
	step.args = arguments{root: &document.Node{Kind: document.Object, Line: c.Node.Line}, templates: map[*document.Node]*expression.Template{}}
	if args.Is(document.Object) {
		step.args.root = args.Node
	} else if args.Given() {
		return
	}
	if capture := c.Key(tool.Capture); capture.Is(document.Object) && step.args.root.Get(tool.Capture) == nil {
		step.args.root.Add(tool.Capture, capture.Node)
	}
	if t == nil && !r.stored {
		return // without knowing which arguments are code, more findings would mislead
	}

	var code []string
	if t != nil {
		code = t.Code
	} else {
		for _, name := range c.Key(stepKeys.pinned).Items {
			code = append(code, name.Text())
		}
	}
	open := map[*document.Node]bool{}
	for name, arg := range args.Fields {
		checkKey(arg, name)
		if !slices.Contains(code, name) {
			eachText(arg, func(c document.Cursor) { r.template(c, step, step.args, open) })
			continue
		}
		if bytes.Contains(arg.Node.JSON(), []byte("${")) {
			step.verbatim = append(step.verbatim, name)
		}
		if t != nil {
			env := keySet(args.Node.Get("env"))
			eachText(arg, func(c document.Cursor) { r.checkCode(c, t, env) })
		}
	}
	if t != nil {
		r.checkFit(c, t, step.args, open)
	}
	step.args.root.Sort()
	step.Args = step.args.root.JSON()
	slices.Sort(step.verbatim)
}

// tool finds and pins the named tool. It is nil in a stored plan.
func (r *reader) tool(c document.Cursor, name record.ToolName) *tool.Tool {
	t := r.tools.Find(name)
	switch {
	case name == "":
		c.Fail("name the tool that the step calls; the tools are: %s", document.Join(r.plannable()))
	case r.stored:
	case t == nil || t.Modes != nil:
		c.Fail("there is no tool %s that a plan can use%s", document.Quote(name), document.Alternatives(name, "the tools", r.plannable()))
		return nil
	default:
		r.result.Tools[name] = t.Digest()
	}
	return t
}

func (r *reader) plannable() []record.ToolName {
	return r.tools.Where(func(t *tool.Tool) bool { return t.Modes == nil }).Names()
}

// eachText visits the strings under c.
func eachText(c document.Cursor, visit func(document.Cursor)) {
	switch c.Node.Kind {
	case document.String:
		visit(c)
	case document.List:
		for _, item := range c.Items {
			eachText(item, visit)
		}
	case document.Object:
		for key, field := range c.Fields {
			checkKey(field, key)
			eachText(field, visit)
		}
	default:
	}
}

func checkKey(c document.Cursor, key string) {
	if strings.Contains(key, "${") {
		c.Fail("${…} is not expanded in a key; make the whole object with one expression, such as ${{(inputs.name): 1}}")
	}
}

// template compiles the text at c, and adds it to open if its value is not known yet.
func (r *reader) template(c document.Cursor, step *Step, into arguments, open map[*document.Node]bool) {
	if braced := r.inDoubleBraces(c.Node.Text); braced != "" && !r.stored {
		c.Fail(`{{…}} is not expanded; write ${%s}. For the characters "{{" themselves, write ${"{{"}`, braced)
	}
	if !strings.Contains(c.Node.Text, "${") {
		return
	}
	open[c.Node] = true
	t, err := expression.ParseTemplate(c.Node.Text)
	if err != nil {
		c.Fail("%v%s", err, escapeHint)
		return
	}
	into.templates[c.Node] = t
	for _, e := range t.Expressions {
		step.Computed = r.checkReferences(c, e) || step.Computed
		for _, ref := range e.References {
			if ref.Name == inputsName {
				step.inputs = append(step.inputs, ref.Field)
			}
		}
	}
}

// checkFit checks the arguments against the schema, each computed one by the kind that it will have.
func (r *reader) checkFit(c document.Cursor, t *tool.Tool, args arguments, open map[*document.Node]bool) {
	standIns := map[*document.Node]bool{}
	known, _ := substitute(args.root, func(n *document.Node) (*document.Node, error) {
		if !open[n] {
			return n, nil
		}
		standIn := &document.Node{Kind: r.kindOf(args.templates[n]), Line: n.Line}
		standIns[standIn] = true
		return standIn, nil
	})
	for _, misfit := range t.Misfits(known, standIns) {
		r.Add(misfit.Line, c.Where, "%s", misfit.Text)
	}
}

// kindOf is the kind of a template's value, or null if only a run can tell.
func (r *reader) kindOf(t *expression.Template) document.Kind {
	if t == nil {
		return document.Null
	}
	e := t.Alone()
	if e == nil {
		return document.String
	}
	if name, ok := strings.CutPrefix(strings.TrimSpace(e.Source), inputsName+"."); ok {
		if in := r.result.input(name); in != nil {
			return kinds[in.Type]
		}
	}
	return document.Null
}
