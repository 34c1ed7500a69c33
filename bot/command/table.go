// Package command is what people can tell the bot to do.
//
// A button, a slash command, typed text and the CLI all arrive as a
// [chat.Invocation] of the same table. A handler looks up what it needs and
// returns an [Effect], which commits together with the routing of its event.
package command

import (
	"context"
	"fmt"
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

type command struct {
	name, args, help string
	target           target
	handle           func(*Request, context.Context, string) (Effect, error)
}

func table() []command {
	inMode := func(mode record.Mode) func(*Request, context.Context, string) (Effect, error) {
		return func(r *Request, ctx context.Context, text string) (Effect, error) { return r.enter(ctx, mode, text) }
	}
	return []command{
		{"chat", "[text]", "ask questions; only reads run", anything, inMode(record.ModeChat)},
		{"plan", "[text]", "explore with reads and write a plan to review", anything, inMode(record.ModePlan)},
		{"execute", "[text]", "make changes, asking first; with no text, offer the latest plan", anything, inMode(record.ModeExecute)},
		{"approve", "CODE [remember]", "approve a call or execute a plan", aDecision, (*Request).approve},
		{"deny", "CODE [reason]", "refuse it", aDecision, (*Request).deny},
		{"continue", "CODE", "go on where a card offers to", aDecision, (*Request).proceed},
		{"answer", "CODE answer[; answer …]", "answer questions", aDecision, (*Request).answer},
		{"secret", "CODE me|channel [LABEL]", "save a secret that you have just given", aDecision, (*Request).secret},
		{"run", "PLAN [input=value …] [--dry-run]", "replay a plan, by name or from a file", anything, (*Request).run},
		{"plans", "[PLAN | share PLAN | unshare PLAN | delete PLAN]", "list the saved plans, or show one", anything, (*Request).plans},
		{"edit", "CODE [YAML]", "correct a plan", aCard, (*Request).edit},
		{"inputs", "CODE input=value …", "offer a plan with other inputs", aCard, (*Request).inputs},
		{"save", "[PLAN]", "keep a plan in this channel; by default the thread's latest", anything, (*Request).save},
		{"distill", "[name]", "make a plan of what this thread did", anything, (*Request).distill},
		{"diff", "PLAN [v1 [v2]]", "compare versions of a plan", anything, (*Request).diff},
		{"export", "PLAN", "get a plan or a table as a file", anything, (*Request).export},
		{"runs", "[PLAN]", "list this channel's latest runs", anything, (*Request).runs},
		{"resume", "CODE", "go on with a run from its failed step", aCard, (*Request).resume},
		{"rollback", "CODE", "run the on_failure steps of a stopped run", aCard, (*Request).rollback},
		{"diagnose", "CODE", "have the model propose a fix for a failed run", aCard, (*Request).diagnose},
		{"report", "CODE", "get a run as a page, with its evidence", anything, (*Request).report},
		{"schedule", "PLAN WHEN [input=value …]", "replay a plan by the clock", anything, (*Request).schedule},
		{"trigger", "WEBHOOK|BOT PLAN|investigate [input=$.path …]", "replay a plan, or investigate, on alerts", anything, (*Request).trigger},
		{"schedules", "[pause|resume|run|stop|update|delete CODE]", "list or manage the schedules and triggers", anything, (*Request).schedules},
		{"audit", "[since=7d person=… tool=… outcome=…] [csv|bundle]", "list or export this channel's audit log", anything, (*Request).audit},
		{"secrets", "[set LABEL for HOST… [channel] | delete LABEL]", "list, add, replace or delete secrets", anything, (*Request).secrets},
		{"grants", "[revoke ID|all | reset]", "list or revoke remembered approvals", anything, (*Request).grants},
		{"offboard", "@person [to @other]", "revoke what a person holds", anything, (*Request).offboard},
		{"mode", "[chat|plan|execute]", "show or switch the mode", anything, (*Request).mode},
		{"level", "[manual|edit|auto|bypass]", "show or set which calls need a person", anything, (*Request).level},
		{"tools", "[words | MODE +name -name* | MODE on|off|reset]", "search the tools, or choose those of a mode", anything, (*Request).tools},
		{"defaults", "[save|reset]", "show or set how this channel's conversations start", anything, (*Request).defaults},
		{"login", "SERVER [address]", "authorise an MCP server", anything, (*Request).login},
		{"model", "[NAME]", "show or choose the model", anything, (*Request).model},
		{"compare", "A B text", "have two models answer, and pick one", anything, (*Request).compare},
		{"skills", "[+name -name | reset]", "list or choose the skills; $name invokes one", anything, (*Request).skills},
		{"knowledge", "[on | off | add | remove NAME]", "list, switch or change what I can search", anything, (*Request).knowledge},
		{"show", "[plan|todo] [on|off]", "show or hide the plan and to-do cards", anything, (*Request).showCards},
		{"output", "[TAG]", "view a turn's calls in full", anything, (*Request).output},
		{"steer", "text", "have your turn take this in at its next step", anything, (*Request).steer},
		{"queue", "[text | cancel TAG | clear]", "have a request wait for the turn, or list those that do", anything, (*Request).queue},
		{"stop", "[text]", "stop the work in this thread, and send the text at once", anything, (*Request).stop},
		{"usage", "", "show the tokens and cost", anything, (*Request).usage},
		{"status", "", "show what waits for you, and your latest runs", anything, (*Request).status},
		{"new", "", "stop, and forget what was said here", anything, (*Request).reset},
		{"help", "", "show this list", anything, (*Request).help},
	}
}

func lookUp(name string) (command, bool) {
	commands := table()
	i := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold(c.name, name) })
	if i < 0 {
		return command{}, false
	}
	return commands[i], true
}

func names() (names []string) {
	for _, c := range table() {
		names = append(names, c.name)
	}
	return names
}

// Do handles an invocation.
func (r *Request) Do(ctx context.Context, i chat.Invocation) (Effect, error) {
	c, ok := lookUp(i.Command)
	if !ok {
		hint := ""
		if name, ok := suggest.Nearest(strings.ToLower(i.Command), names()); ok {
			hint = " Did you mean " + view.Span("!"+name) + "?"
		}
		return r.reply("There is no command "+view.Span("!"+i.Command)+"."+hint+" `!help` lists them.", ""), nil
	}
	if r.From.Channel != "" && c.target != aDecision {
		return r.reply("Use that in the card's own thread.", ""), nil
	}
	if r.Standing.Role < record.Member && c.target != aDecision {
		return r.turnAway(), nil
	}
	return r.answered(c.handle(r, ctx, strings.TrimSpace(i.Text)))
}

func (r *Request) help(context.Context, string) (Effect, error) {
	var text strings.Builder
	text.WriteString("Explore a problem with me, review the plan that I write, and replay it with no model. Mention me or send a DM.\n\n")
	for _, c := range table() {
		fmt.Fprintf(&text, "- %s: %s\n", view.Span(strings.TrimSpace("!"+c.name+" "+c.args)), c.help)
	}
	return func(tx *storage.Tx) error {
		r.tell(tx, text.String()+"\n"+settings(tx.Conversation()), "")
		r.warn(tx)
		return nil
	}, nil
}

// warn tells an approver what is not working. Others could not fix it, and the cause can name paths.
func (r *Request) warn(tx *storage.Tx) {
	if r.Standing.Role < record.Approver {
		return
	}
	for _, problem := range r.Standing.Problems {
		r.tell(tx, "Some tools are off:", problem.Error())
	}
}
