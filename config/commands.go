package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/reprise/reprise/agent/tools/commands"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/storage/record"
)

// Command is a program that is offered as a tool.
type Command struct {
	commands.Spec
	Channels []record.ChannelID // as for an [MCPServer]
}

// commands reads the sets in use and then the declared commands, each of which replaces a set's command of the same name.
func (r *reader) commands(declared, use document.Cursor) []Command {
	list := slices.DeleteFunc(r.sets(use), func(c Command) bool { return declared.Key(string(c.Name)).Node != nil })
	for name, c := range declared.Fields {
		list = append(list, r.declaredCommand(name, c))
	}
	return list
}

func (r *reader) sets(use document.Cursor) (list []Command) {
	add := func(name string, at, settings document.Cursor) {
		specs, ok := commands.Set(name)
		if !ok {
			at.Fail("is not a built-in set%s", document.Alternatives(name, "the sets", commands.Sets()))
		} else if slices.ContainsFunc(list, func(other Command) bool { return other.Set == name }) {
			at.Fail("names a set that is listed above; remove one")
		}
		object(settings, "use.NAME.")
		shared := r.commandSettings(settings)
		for _, spec := range specs {
			spec.Env, spec.Dir, spec.Timeout = shared.Env, cmp.Or(shared.Dir, spec.Dir), shared.Timeout
			list = append(list, Command{spec, shared.Channels})
		}
	}
	switch {
	case !use.Given():
	case use.Node.Kind == document.List:
		for _, item := range use.Items {
			add(item.Text(), item, document.Cursor{})
		}
	case use.Node.Kind == document.Object:
		for name, c := range use.Fields {
			add(name, c, c)
		}
	default:
		use.Fail("must list sets, such as [kubectl, git], or give each its settings, such as {git: {dir: /srv/app}}")
	}
	return list
}

func (r *reader) commandSettings(c document.Cursor) Command {
	return Command{
		commands.Spec{Env: r.environment(c.Key("env")), Dir: r.path(c.Key("dir")), Timeout: c.Key("timeout").Duration()},
		channelID.list(c.Key("channels")),
	}
}

func (r *reader) declaredCommand(name string, c document.Cursor) Command {
	before := r.inFile.Len()
	if !object(c, "commands.NAME.") && c.Given() {
		return Command{}
	}
	command := r.commandSettings(c)
	command.Name, command.Description = record.ToolName(name), c.Key("description").Text()
	command.Effect = document.OneOf(c.Key("effect"), record.Effects()...)
	command.Argv, command.Params = r.command(c.Key("argv")), map[string]json.RawMessage{}
	for param, schema := range c.Key("params").Fields {
		if command.Params[param] = json.RawMessage("{}"); schema.Is(document.Object) {
			command.Params[param] = schema.Node.JSON()
		}
	}
	if r.inFile.Len() > before { // what follows from those would only confuse
		return command
	}
	if _, err := commands.New(command.Spec); err != nil {
		failCommand(c, err)
	}
	return command
}

// failCommand reports err at the line that caused it.
func failCommand(c document.Cursor, err error) {
	fault, ok := errors.AsType[*commands.SpecError](err)
	if !ok {
		c.Fail("%v", err)
		return
	}
	switch fault.Field {
	case "name":
	case "params":
		c = c.Key("params").Key(fault.Item)
	case "argv":
		for i, item := range c.Key("argv").Items {
			if strconv.Itoa(i) == fault.Item {
				c = item
			}
		}
	default:
		c = c.Key(fault.Field)
	}
	c.Fail("%s", fault.Text)
}
