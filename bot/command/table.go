// Package command is what people can tell the bot to do.
//
// A button, a slash command, typed text and the CLI all arrive as a
// [chat.Invocation] of the same table. A handler looks up what it needs and
// returns an [Effect], which commits together with the routing of its event.
package command

import (
	"context"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/library"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/bot/schedule"
	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Commands holds what the handlers share.
type Commands struct {
	Gate      *gate.Gate
	Roles     *roles.Directory
	Rows      storage.Reader
	Library   library.Library
	View      view.View
	Audit     *audit.Log
	Turns     *turn.Turns
	Knowledge *knowledge.Index
	Logins    Logins
	Schedules *schedule.Runner
	// Swamped reports whether a channel has too much under way to be given another turn.
	Swamped func(record.ChannelID) bool
}

// Effect is the write that carries out a request.
type Effect func(*storage.Tx) error

// target says what a command's text starts with.
type target int

const (
	anything  target = iota
	aCard            // a card's code, which sends the command to that card's thread
	aDecision        // the same; and since anyone can press a button, the handler checks the role
)

type (
	handler    func(r *Request, ctx context.Context, text string) (Effect, error)
	formOpener func(c *Commands, ctx context.Context, press chat.Event) (*chat.Form, error)
)

type command struct {
	name, args, help string
	target           target
	handle           handler
	form             formOpener // for a button that opens one
}

// topic is a heading of !help and of the reference, with the page of the docs that says more.
type topic struct {
	title, page string
	commands    []command
}

// table is every command. A row is all that a new one needs: !help, the suggestions
// for a typo and the reference in docs/conversations.md all come from here.
func table() []topic {
	inMode := func(mode record.Mode) handler {
		return func(r *Request, ctx context.Context, text string) (Effect, error) { return r.enter(ctx, mode, text) }
	}
	return []topic{
		{"Asking", "#modes-and-levels", []command{
			{"chat", "[text]", "ask questions; only reads run", anything, inMode(record.ModeChat), nil},
			{"plan", "[text]", "explore with reads, and write a plan to review", anything, inMode(record.ModePlan), nil},
			{"execute", "[text]", "make changes, asking first; with no text, offer the thread's latest plan", anything, inMode(record.ModeExecute), nil},
			{"status", "", "show what waits for you, the latest runs and the saved plans", anything, (*Request).status, nil},
			{"new", "[text]", "stop, and hide what was said from the model; the mode and level stay", anything, (*Request).reset, nil},
			{"help", "[COMMAND|all]", "explain the commands", anything, (*Request).help, nil},
		}},
		{"Deciding", "#approvals", []command{
			{"approve", "CODE [remember]", "approve a call, or sign a plan or a schedule", aDecision, (*Request).approve, nil},
			{"deny", "CODE [reason]", "refuse it; the model is told the reason", aDecision, (*Request).deny, nil},
			{"continue", "CODE", "go on where a card offers to", aDecision, (*Request).proceed, nil},
			{"answer", "CODE answer[; answer …]", "answer questions", aDecision, (*Request).answer, waitingForm(record.AskQuestion, questionForm)},
			{"grants", "[revoke ID|all | reset]", "list or revoke remembered approvals; an admin sees and resets everyone's", anything, (*Request).grants, nil},
		}},
		{"During a turn", "#while-the-bot-is-busy", []command{
			{"stop", "[text]", "stop the work in this thread, and send the text at once", anything, (*Request).stop, nil},
			{"steer", "text", "have your turn take this in at its next step", anything, (*Request).steer, nil},
			{"queue", "[text | cancel TAG | clear]", "have a request wait for the turn, or list or drop those that do", anything, (*Request).queue, nil},
			{"output", "[TAG]", "view a turn's calls in full; by default the latest turn's", anything, (*Request).output, nil},
			{"show", "[plan|todo] [on|off]", "show or hide the plan and to-do cards", anything, (*Request).showCards, nil},
		}},
		{"Plans", "plans.md#keeping-plans", []command{
			{"run", "PLAN [input=value …] [--dry-run]", "replay a plan, by name or from a file; a card's code brings that card's inputs", anything, (*Request).run, (*Commands).runForm},
			{"plans", "[PLAN | share PLAN | unshare PLAN | delete PLAN]", "list the saved plans, or show, share or delete one", anything, (*Request).plans, nil},
			{"save", "[PLAN]", "keep a plan in this channel; by default the thread's latest", anything, (*Request).save, nil},
			{"edit", "CODE [YAML]", "correct a plan", aCard, (*Request).edit, (*Commands).cardForm},
			{"inputs", "CODE input=value …", "offer a plan with other inputs", aCard, (*Request).inputs, (*Commands).cardForm},
			{"distill", "[name]", "make a plan of what this thread did", anything, (*Request).distill, nil},
			{"diff", "[PLAN [v1 [v2]]]", "compare versions of a plan", anything, (*Request).diff, nil},
			{"export", "[PLAN]", "get a plan or a table as a file", anything, (*Request).export, nil},
		}},
		{"Runs", "plans.md#runs", []command{
			{"runs", "[PLAN]", "list this channel's latest runs", anything, (*Request).runs, nil},
			{"resume", "[CODE]", "go on with a run from its failed step; by default the thread's latest", aCard, (*Request).resume, nil},
			{"rollback", "[CODE]", "run the on_failure steps of a stopped run", aCard, (*Request).rollback, nil},
			{"diagnose", "[CODE]", "have the model propose a fix for a failed run", aCard, (*Request).diagnose, nil},
			{"report", "[CODE]", "get a run as a page, with its evidence", anything, (*Request).report, nil},
		}},
		{"Schedules", "schedules.md", []command{
			{"schedule", "PLAN WHEN [input=value …] [--option=value …]", "replay a plan by the clock", anything, (*Request).schedule, (*Commands).scheduleForm},
			{"trigger", "WEBHOOK|BOT PLAN|investigate [input=$.path …] [--option=value …]", "replay a plan, or investigate, on alerts", anything, (*Request).trigger, nil},
			{"schedules", "[pause|resume|run|stop|update|delete CODE]", "list or manage the schedules and triggers", anything, (*Request).schedules, nil},
		}},
		{"Secrets", "secrets.md", []command{
			{"secrets", "[set LABEL for HOST… [channel] | save LABEL [channel] | delete LABEL]", "list, add, replace, save or delete secrets", anything, (*Request).secrets, nil},
			{"secret", "CODE me|channel [LABEL]", "save a secret that you have just given", aDecision, (*Request).secret, waitingForm(record.AskSecret, secretForm)},
		}},
		{"Settings", "tools.md#choosing-tools", []command{
			{"mode", "[chat|plan|execute]", "show or switch the mode", anything, (*Request).mode, nil},
			{"level", "[manual|edit|auto|bypass]", "show or set which calls need a person", anything, (*Request).level, nil},
			{"tools", "[words | MODE +name -name* | MODE on|off|reset]", "search the tools, or choose those of a mode", anything, (*Request).tools, (*Commands).toolsForm},
			{"defaults", "[save|reset]", "show or set how this channel's conversations start", anything, (*Request).defaults, nil},
			{"skills", "[+name -name | reset]", "list or choose the skills; $name invokes one", anything, (*Request).skills, nil},
			{"knowledge", "[on | off | add | remove NAME]", "list, switch or change the documents that are searched", anything, (*Request).knowledge, nil},
		}},
		{"Models", "models.md#several-models", []command{
			{"model", "[NAME]", "show or choose the model", anything, (*Request).model, nil},
			{"compare", "A B text", "have two models answer, and pick one", anything, (*Request).compare, nil},
			{"usage", "", "show the tokens and cost", anything, (*Request).usage, nil},
		}},
		{"Oversight", "audit.md", []command{
			{"audit", "[since=7d person=… tool=… outcome=…] [csv|bundle]", "list or export this channel's audit log; an admin can name another channel in a DM", anything, (*Request).audit, nil},
			{"offboard", "@person [to @other]", "revoke what a person holds; for admins", anything, (*Request).offboard, nil},
			{"login", "SERVER [address]", "authorise an MCP server; for admins", anything, (*Request).login, nil},
		}},
	}
}

func lookUp(name string) (command, bool) {
	name = choice[string](name)
	for _, t := range table() {
		if i := slices.IndexFunc(t.commands, func(c command) bool { return c.name == name }); i >= 0 {
			return t.commands[i], true
		}
	}
	return command{}, false
}

func names() (names []string) {
	for _, t := range table() {
		for _, c := range t.commands {
			names = append(names, c.name)
		}
	}
	return names
}

// Do handles an invocation.
func (r *Request) Do(ctx context.Context, i chat.Invocation) (Effect, error) {
	c, ok := lookUp(i.Command)
	switch {
	case !ok:
		hint := ""
		if name, ok := suggest.Nearest(choice[string](i.Command), names()); ok {
			hint = " Did you mean " + view.Span("!"+name) + "?"
		}
		return r.reply("There is no command "+view.Span("!"+i.Command)+"."+hint+" `!help` lists them.", ""), nil
	case r.From.Channel != "" && c.target != aDecision:
		return r.reply("Use that in the card's own thread.", ""), nil
	case r.Standing.Role < record.Member && c.target != aDecision:
		return r.turnAway(), nil
	case strings.Trim(ascii(i.Text), stops+" ") == "": // "!stop !" asks for nothing more
		i.Text = ""
	}
	r.command = c
	return r.answered(c.handle(r, ctx, strings.TrimSpace(i.Text)))
}
