package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise/reprise/bot/view"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

func (c command) synopsis() string { return view.Span("!" + c.name + " " + c.args) }

// help explains the first topic and names the other commands, or explains the topic of one.
func (r *Request) help(_ context.Context, text string) (Effect, error) {
	asked, _ := cutChoice(text)
	asked = strings.TrimPrefix(asked, "/")
	var page strings.Builder
	if _, known := lookUp(asked); !known && asked != "all" {
		if asked != "" {
			page.WriteString("There is no command " + view.Span("!"+asked) + "." + didYouMean(asked, names()...) + "\n\n")
		}
		asked = ""
		page.WriteString("Explore a problem with me, review the plan that I write, and replay it with no model. Mention me or send a DM.\n\n")
	}
	for _, t := range table() {
		var lines, briefly []string
		for _, c := range t.commands {
			lines, briefly = append(lines, "- "+c.synopsis()+": "+c.help), append(briefly, view.Span("!"+c.name))
		}
		if asked == "all" || slices.Contains(briefly, view.Span("!"+cmp.Or(asked, "chat"))) {
			fmt.Fprintf(&page, "**%s**\n\n%s\n\n", t.title, strings.Join(lines, "\n"))
		} else if asked == "" {
			fmt.Fprintf(&page, "**%s:** %s\n", t.title, strings.Join(briefly, " "))
		}
	}
	if asked == "" {
		page.WriteString("\n`!help run` explains that command and its kin, and `!help all` every one. ")
	}
	return func(tx *storage.Tx) error {
		r.tell(tx, page.String()+settings(tx.Conversation()), "")
		r.warn(tx)
		return nil
	}, nil
}

// misused answers a word that the command in hand has no place for.
func (r *Request) misused(word string, known ...string) error {
	return mistake(view.Span("!"+r.command.name)+" does not take "+view.Span(word)+" there, so nothing has changed."+
		didYouMean(choice[string](word), known...)+" It is written "+r.command.synopsis()+".", nil)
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
