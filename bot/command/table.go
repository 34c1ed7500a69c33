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

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/internal/suggest"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Commands holds what the handlers share.
type Commands struct {
	Gate  *gate.Gate
	Roles *roles.Directory
}

// Effect is the write that carries out a request.
type Effect func(*storage.Tx) error

type command struct {
	name, args, help string
	decides          bool // its text starts with a checkpoint's code
	handle           func(*Request, context.Context, string) (Effect, error)
}

func table() []command {
	inMode := func(mode record.Mode) func(*Request, context.Context, string) (Effect, error) {
		return func(r *Request, ctx context.Context, text string) (Effect, error) { return r.enter(ctx, mode, text) }
	}
	return []command{
		{"chat", "[text]", "ask questions; only reads run", false, inMode(record.ModeChat)},
		{"plan", "[text]", "explore with reads and write a plan to review", false, inMode(record.ModePlan)},
		{"execute", "[text]", "make changes, asking first; with no text, offer the latest plan", false, inMode(record.ModeExecute)},
		{"run", "FILE [input=value …]", "replay a plan file, or a plan of this thread by name", false, (*Request).run},
		{"plans", "[CODE]", "list this thread's plans, or show one whole", false, (*Request).plans},
		{"approve", "CODE", "approve a call or execute a plan", true, (*Request).approve},
		{"deny", "CODE [reason]", "refuse it", true, (*Request).deny},
		{"continue", "CODE", "go on where a card offers to", true, (*Request).proceed},
		{"answer", "CODE text", "answer a question", true, (*Request).answer},
		{"mode", "[chat|plan|execute]", "show or switch the mode", false, (*Request).mode},
		{"level", "[manual|edit|auto|bypass]", "show or set which calls need a person", false, (*Request).level},
		{"stop", "[text]", "stop the work in this thread", false, (*Request).stop},
		{"new", "", "stop, and forget what was said here", false, (*Request).reset},
		{"help", "", "show this list", false, (*Request).help},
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
			hint = " Did you mean " + code("!"+name) + "?"
		}
		return r.reply("There is no command "+code("!"+i.Command)+"."+hint+" `!help` lists them.", ""), nil
	}
	if r.Standing.Role < record.Member && !c.decides {
		return r.turnAway(), nil
	}
	return c.handle(r, ctx, strings.TrimSpace(i.Text))
}

func (r *Request) help(context.Context, string) (Effect, error) {
	var text strings.Builder
	text.WriteString("Explore a problem with me, review the plan that I write, and replay it with no model. Mention me or send a DM.\n\n")
	for _, c := range table() {
		fmt.Fprintf(&text, "- %s: %s\n", code(strings.TrimSpace("!"+c.name+" "+c.args)), c.help)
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
