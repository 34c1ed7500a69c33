package plan

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reprise/reprise/agent/plan/expression"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// Limits on a step.
const (
	maxConcurrency = 64
	maxRetries     = 20
	maxWait        = 30 * 24 * time.Hour
	shortestPoll   = 100 * time.Millisecond
)

// Delegate is the tool that an agent step calls.
const Delegate record.ToolName = "delegate"

// StepID names a step within its plan.
type StepID string

// Kind is the key that says what a step does.
type Kind string

// The kinds.
const (
	Tool  Kind = "tool"
	Check Kind = "check"
	Wait  Kind = "wait"
	Agent Kind = "agent"
)

// Step is one step of a plan. Whatever it leaves out is zero.
type Step struct {
	ID    StepID
	Title string
	Kind  Kind
	Tool  record.ToolName
	Args  json.RawMessage // with each ${…} as it was written; for a wait or an agent, its text under one key
	// Computed reports that its arguments are not known until it runs.
	Computed bool

	Check, If, Until *expression.Expression

	Item        string // what its for_each calls each item; empty without one
	Concurrency int

	Retry          int
	Timeout, Every time.Duration
	Expect         []int
	Confirm        bool
	Unattended     bool
	Continue       bool // on_error

	args, each arguments
	inputs     []string // those that its arguments take; "" for all
	verbatim   []string // the arguments that are code and hold a "${"
}

// Text is what a wait or an agent step says, as it was written.
func (s Step) Text() string { return s.args.root.Fields[0].Value.Text }

// ForEach is the list that it goes through, as it was written.
func (s Step) ForEach() string {
	if s.each.root.Kind == document.String {
		return s.each.root.Text
	}
	return string(s.each.root.JSON())
}

var (
	stepKinds = []Kind{Tool, Check, Wait, Agent}
	stepKeys  = keys{pinned: "verbatim", known: strings.Fields(
		"id title tool args check wait agent if for_each item concurrency retry timeout until every expect confirm unattended on_error capture")}

	// optionsOf lists the keys that only some kinds of step take.
	optionsOf = map[string][]Kind{
		"args": {Tool}, "timeout": {Tool}, "until": {Tool}, "expect": {Tool}, "unattended": {Tool}, "capture": {Tool},
		"retry": {Tool, Agent}, "confirm": {Tool, Agent},
	}
	// companions lists the keys that mean nothing without one of some others.
	companions = map[string][]string{"item": {"for_each"}, "concurrency": {"for_each"}, "every": {"until", "retry"}}
)

func (r *reader) step(c document.Cursor) (step Step) {
	id := c.Key("id")
	step.ID = StepID(id.Text())
	first, valid := r.position[step.ID]
	if valid {
		c.Where = "step " + string(step.ID)
	}
	if !r.object(c, stepKeys) && c.Given() {
		return step
	}
	switch {
	case !valid:
		id.Fail("give the step an id such as read_config: a letter, then up to 63 letters, digits and underscores")
	case slices.Contains(reserved, string(step.ID)):
		id.Fail("%q means something else in ${…}; choose another id, such as %[1]s_step", step.ID)
	case first != len(r.result.Steps):
		id.Fail("an earlier step is also called %q; give each its own id", step.ID)
	}
	step.Title = strings.Join(strings.Fields(prose(c.Key("title"), maxTitle)), " ")
	if step.Kind = kindOfStep(c); step.Kind == "" {
		return step
	}

	r.item = ""
	r.loop(c, &step)
	step.If = r.condition(c.Key("if"))
	switch step.Kind {
	case Tool:
		r.call(c, &step)
	case Check:
		step.Check = r.condition(c.Key("check"))
	case Wait:
		r.soleArgument(c.Key("wait"), "duration", &step)
		if _, err := ParseWait(step.Text()); err != nil && len(step.args.templates) == 0 {
			c.Key("wait").Fail("%v", err)
		}
	case Agent:
		step.Tool = Delegate
		r.soleArgument(c.Key("agent"), "instruction", &step)
	}
	r.options(c, &step)
	r.item = ""
	return step
}

// kindOfStep finds the step's one kind, and checks that its other keys go with that.
func kindOfStep(c document.Cursor) Kind {
	given := slices.DeleteFunc(slices.Clone(stepKinds), func(k Kind) bool { return !c.Key(string(k)).Given() })
	if len(given) > 1 {
		c.Key(string(given[1])).Fail("a step has just one of tool, check, wait and agent; make this a step of its own")
		return ""
	}
	kind := append(given, Tool)[0]
	for key, value := range c.Fields {
		if kinds := optionsOf[key]; value.Given() && kinds != nil && !slices.Contains(kinds, kind) {
			value.Fail("does not go with %s; remove it", kind)
		}
		if others := companions[key]; value.Given() && others != nil && !slices.ContainsFunc(others, func(k string) bool { return c.Key(k).Given() }) {
			value.Fail("needs %s; add that, or remove this", strings.Join(others, " or "))
		}
	}
	return kind
}

func (r *reader) loop(c document.Cursor, step *Step) {
	each := c.Key("for_each")
	if !each.Given() {
		return
	}
	step.each = arguments{root: each.Node, templates: map[*document.Node]*expression.Template{}}
	eachText(each, func(c document.Cursor) { r.template(c, step, step.each, map[*document.Node]bool{}) })
	each.Node.Sort()
	if kind := r.kindOf(step.each.templates[each.Node]); each.Node.Kind != document.List &&
		(each.Node.Kind != document.String || !strings.Contains(each.Node.Text, "${") || kind != document.Null && kind != document.List) {
		each.Fail(`must be a list, or one expression that gives a list, such as "${rows.table}"`)
	}

	step.Item = itemName
	if name := c.Key("item"); name.Given() {
		_, isStep := r.position[StepID(name.Text())]
		if step.Item = name.Text(); !inputName().MatchString(step.Item) || isStep || step.Item != itemName && slices.Contains(reserved, step.Item) {
			name.Fail("must be a name for each item that no step has, such as host")
		}
	}
	r.item = step.Item
	if step.Concurrency = atMost(c.Key("concurrency"), maxConcurrency); step.Concurrency == 1 {
		step.Concurrency = 0
	}
}

func (r *reader) soleArgument(c document.Cursor, name string, step *Step) {
	root := newObject()
	root.Add(name, document.Text(strings.TrimSpace(c.Text())))
	step.args = arguments{root: root.Node, templates: map[*document.Node]*expression.Template{}}
	if c.Node = root.Get(name); c.Node.Text == "" {
		c.Fail("is empty; give its %s", name)
	}
	r.template(c, step, step.args, map[*document.Node]bool{})
	step.Args = root.JSON()
}

func (r *reader) options(c document.Cursor, step *Step) {
	r.polling = true
	r.result.Steps = append(r.result.Steps, *step) // until sees the step's own output
	step.Until = r.condition(c.Key("until"))
	r.result.Steps, r.polling = r.result.Steps[:len(r.result.Steps)-1], false
	if t := r.tools.Find(step.Tool); step.Until != nil && t != nil && t.Assess == nil && t.Effect == record.EffectWrite {
		c.Key("until").Fail("only a read can be polled, and %s changes things", step.Tool)
	}

	if retry := c.Key("retry"); retry.Text() != "0" {
		step.Retry = atMost(retry, maxRetries)
	}
	step.Timeout, step.Every = c.Key("timeout").Duration(), c.Key("every").Duration()
	if step.Every != 0 && step.Every < shortestPoll {
		c.Key("every").Fail("must be at least %s", shortestPoll)
	}
	if step.Until != nil && step.Retry > 0 {
		c.Key("retry").Fail("is not needed: until tries again after a failure too, until its timeout")
	}
	step.Confirm, step.Unattended = c.Key("confirm").Bool(), c.Key("unattended").Bool()
	if step.Confirm && step.Unattended {
		c.Key("unattended").Fail("contradicts confirm; keep one")
	}
	step.Continue = document.OneOf(c.Key("on_error"), "stop", "continue") == "continue"
	step.Expect = r.expected(c.Key("expect"), step)
}

// expected reads the exit codes or statuses that count as success.
func (r *reader) expected(c document.Cursor, step *Step) (codes []int) {
	if !c.Given() {
		return nil
	}
	if t := r.tools.Find(step.Tool); t != nil && !slices.ContainsFunc(record.CodeFields(), func(f string) bool { return slices.Contains(t.Outputs, f) }) {
		c.Fail("%s gives no exit code or status; use a check step, or on_error: continue", step.Tool)
	}
	list := c.Node
	if len(list.Fields) == 1 && slices.Contains(record.CodeFields(), list.Fields[0].Key) {
		list = list.Fields[0].Value
	}
	items := list.Items
	if list.Kind != document.List {
		items = []*document.Node{list}
	}
	for _, item := range items {
		var code int
		if json.Unmarshal([]byte(item.Text), &code) != nil {
			codes = nil
			break
		}
		codes = append(codes, code)
	}
	if len(codes) == 0 {
		c.Fail("must list the exit codes or HTTP statuses that count as success, such as [0, 1]")
	}
	return slices.Compact(slices.Sorted(slices.Values(codes)))
}

// condition reads an expression, with or without ${…} around it.
func (r *reader) condition(c document.Cursor) *expression.Expression {
	if !c.Given() {
		return nil
	}
	source := strings.TrimSpace(c.Text())
	if t, err := expression.ParseTemplate(source); err == nil && t.Alone() != nil {
		source = strings.TrimSpace(t.Alone().Source)
	}
	e, err := expression.Parse(source)
	switch {
	case err != nil && strings.Contains(source, "${"):
		c.Fail(`write the whole condition as one expression, with no ${…} inside it, such as: probe.status == 200`)
	case err != nil:
		c.Fail("%v", err)
	default:
		r.checkReferences(c, e)
	}
	return e
}

func atMost(c document.Cursor, limit int) int {
	n := c.Count()
	if n > limit {
		c.Fail("must be at most %d", limit)
	}
	return n
}

// ParseWait reads how long a wait step lasts.
func ParseWait(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || d < 0 || d > maxWait {
		return 0, errors.New("must be a time with its unit, such as 90s, 15m or 24h, of at most 720h")
	}
	return d, nil
}
