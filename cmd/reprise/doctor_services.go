package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/reprise/reprise/adapters/slack"
	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/turn"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/internal/checkup"
	"github.com/reprise/reprise/storage/record"
)

func (d *doctor) hasSlack() bool { return d.config.Slack.BotToken+d.config.Slack.AppToken != "" }

func (d *doctor) hasMatrix() bool {
	m := d.config.Matrix
	return m.Homeserver+m.User+m.Password+m.AccessToken != ""
}

func (d *doctor) checkSlack(ctx context.Context, found *checkup.Findings) {
	if !d.hasSlack() {
		return
	}
	s := d.config.Slack
	adapter, err := slack.New(slack.Config{BotToken: s.BotToken, AppToken: s.AppToken, APIURL: s.APIURL, Slash: slack.Slash(s.Commands)}, slog.New(slog.DiscardHandler))
	if err != nil {
		found.Fail("%v", err)
		return
	}
	people := slices.Concat(d.config.Admins, d.config.Approvers)
	for _, channel := range d.config.Channels {
		people = slices.Concat(people, channel.Admins, channel.Approvers)
	}
	adapter.Check(ctx, found, d.channels(record.Slack), idsOn(record.Slack, people))
}

func (d *doctor) checkMatrix(ctx context.Context, found *checkup.Findings) {
	if !d.hasMatrix() || !d.opened(found) {
		return
	}
	if adapter, err := d.app.matrix(d.config.Matrix); err != nil {
		found.Fail("%v", err)
	} else {
		adapter.Check(ctx, found, d.channels(record.Matrix))
	}
}

// channels lists those of a platform that the config has settings for or posts to.
func (d *doctor) channels(platform record.Platform) []record.ChannelID {
	named := []record.ChannelID{d.config.AuditChannel, d.config.ApprovalsChannel}
	for id, channel := range d.config.Channels {
		named = append(named, id, channel.ApprovalsChannel)
	}
	return idsOn(platform, named)
}

// idsOn keeps the ids of one platform, each once.
func idsOn[ID interface {
	~string
	Platform() record.Platform
}](platform record.Platform, ids []ID) []ID {
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id ID) bool { return id.Platform() != platform })
}

func (d *doctor) checkModels(ctx context.Context, found *checkup.Findings) {
	named, embedder, err := models(d.config)
	if err != nil { // it kept the bot from opening, and is reported there
		d.opened(found)
		return
	}
	if len(named) == 0 {
		found.Warn("%s", turn.NoModel)
	}
	names := slices.Sorted(maps.Keys(named))
	each := make([]checkup.Findings, len(names)+1)
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { checkToolCalling(ctx, &each[i], name, named[name]) })
	}
	if own := &each[len(names)]; embedder != nil {
		if _, err := embedder.Embed(ctx, []string{"ping"}); err != nil {
			own.Fail("embedding_model: %v", err)
		} else {
			own.Pass("%s gives embeddings", d.config.Embedding.Name)
		}
	}
	asking.Wait()
	*found = append(*found, slices.Concat(each...)...)
}

// checkToolCalling asks for one call, and never runs it.
func checkToolCalling(ctx context.Context, found *checkup.Findings, name string, m *turn.Named) {
	reply, err := m.Complete(ctx, model.Request{
		System:   "This is a test of tool calling.",
		Messages: []model.Message{{Role: model.User, Text: `Call the tool echo with the word "ping".`}},
		Tools: []model.Tool{{
			Name: "echo", Description: "Repeat a word.",
			Schema: json.RawMessage(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`),
		}},
	}, func(string) {})
	var args struct{ Word string }
	switch {
	case err != nil && ctx.Err() != nil:
		found.Fail("%s (%s) did not answer in time: check its base_url, or raise --timeout", name, m.Name)
	case err != nil:
		found.Fail("%s (%s): %v", name, m.Name, err)
	case len(reply.Calls) == 0 && reply.Truncated:
		found.Fail("%s (%s) ran out of tokens before it called a tool: raise its max_tokens or max_completion_tokens", name, m.Name)
	case len(reply.Calls) == 0:
		found.Fail("%s (%s) answered in words when asked to call a tool: choose a model that calls tools, or turn that on in its server", name, m.Name)
	case reply.Calls[0].Name != "echo" || json.Unmarshal([]byte(reply.Calls[0].Args), &args) != nil || args.Word == "":
		found.Fail("%s (%s) made a tool call that does not fit the tool: choose another model, or check its server's tool-call parser", name, m.Name)
	default:
		found.Pass("%s (%s) calls tools", name, m.Name)
	}
}

func (d *doctor) checkServers(ctx context.Context, found *checkup.Findings) {
	if len(d.config.MCP) == 0 || d.config.ToolsOff || !d.opened(found) {
		return
	}
	tools := d.app.tools
	stop := d.app.startServers(ctx)
	defer stop()

	offered := map[string]int{}
	for _, t := range tools.servers.Tools(ctx) {
		offered[t.Server]++
	}
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		found.Pass("%s is up; tools: %d", name, offered[name])
	}
	_, problems := tools.catalog(ctx, roles.Reach{Covers: func([]record.ChannelID) bool { return true }})
	for _, problem := range problems {
		if !slices.Contains(tools.off, problem) { // the sandbox has a check of its own
			found.Fail("%v", problem)
		}
	}
}

func (d *doctor) checkDatabases(ctx context.Context, found *checkup.Findings) {
	if len(d.config.Databases) == 0 || d.config.ToolsOff || !d.opened(found) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(d.config.Databases)) {
		if err := d.app.tools.databases.Ping(ctx, name); err != nil {
			found.Fail("databases.%s: %v", name, err)
		} else {
			found.Pass("%s answers a query", name)
		}
	}
}
