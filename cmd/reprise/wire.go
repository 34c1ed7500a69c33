package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise/reprise/agent/knowledge"
	"github.com/reprise/reprise/agent/turn"

	"github.com/reprise/reprise/agent/audit"
	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/agent/vault"
	"github.com/reprise/reprise/bot"
	"github.com/reprise/reprise/bot/roles"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage"
)

// app is a bot with what it runs on.
type app struct {
	*bot.Bot
	tools *toolbox
}

// open wires a bot. The caller closes its Store.
func open(ctx context.Context, c *config.Config, log *slog.Logger) (*app, error) {
	tools, err := newToolbox(c, log)
	if err != nil {
		return nil, invalid(err)
	}
	parts := bot.Parts{Config: c, Tools: tools.catalog, Scrubber: vault.NewScrubber(secrets(c)...), Skills: tools.skills, Log: log}
	if parts.Rules, err = rules(c); err != nil {
		return nil, invalid(err)
	}
	var embedder knowledge.Embedder
	if parts.Models, embedder, err = models(c); err != nil {
		return nil, invalid(err)
	}
	if parts.Store, err = storage.Open(ctx, storage.Config{Dir: roles.StateDir(c), URL: c.DatabaseURL, Log: log}); err != nil {
		return nil, err
	}
	safe, err := vault.OpenSafe(ctx, parts.Store, c.MasterKey, keyFile(c))
	if err == nil {
		parts.Vault, err = vault.Open(ctx, safe, parts.Scrubber, operatorSecrets(c))
	}
	if err != nil {
		return nil, errors.Join(invalid(err), parts.Store.Close())
	}
	if tools.vault.Vault = parts.Vault; tools.servers != nil {
		parts.Logins, parts.Await = tools.servers, tools.servers.Await
	}
	parts.Knowledge = knowledge.New(parts.Store, c.Knowledge, embedder, parts.Scrubber.Text, log)
	tools.knowledge = parts.Knowledge
	parts.Audit = audit.New(parts.Store, roles.StateDir(c), log)
	return &app{bot.New(parts), tools}, nil
}

func models(c *config.Config) (named turn.Models, embedder knowledge.Embedder, err error) {
	connect := func(m config.Model) (*model.Client, error) {
		return model.New(model.Config{
			BaseURL: m.BaseURL, APIKey: m.APIKey, Name: m.Name, API: model.API(m.API), AzureAPIVersion: m.AzureAPIVersion,
			ReasoningEffort: m.ReasoningEffort, MaxTokens: m.MaxTokens, MaxCompletionTokens: m.MaxCompletionTokens, Timeout: m.Timeout,
		})
	}
	if c.Embedding.Name != "" {
		if embedder, err = connect(c.Embedding); err != nil {
			return nil, nil, fmt.Errorf("embedding_model: %w", err)
		}
	}
	all := maps.Collect(maps.All(c.Models))
	if c.Model.Name != "" {
		all[turn.Default] = c.Model
	}
	named = turn.Models{}
	for name, m := range all {
		client, err := connect(m)
		if err != nil {
			return nil, nil, fmt.Errorf("the model %s: %w", name, err)
		}
		named[name] = &turn.Named{Model: client, Name: m.Name, Context: m.Context, Blind: m.Blind, Fallback: m.Fallback, Price: m.Price}
	}
	return named, embedder, nil
}

func keyFile(c *config.Config) string { return filepath.Join(roles.StateDir(c), "master.key") }

// run has the bot and its tools work until one of the functions returns, and then closes the database.
func (a *app) run(ctx context.Context, beside ...func(context.Context) error) error {
	return errors.Join(a.work(ctx, beside...), a.Store.Close())
}

func (a *app) work(ctx context.Context, beside ...func(context.Context) error) error {
	err := a.Run(ctx, append(slices.Concat(beside, a.tools.services), a.Audit.Run)...)
	if _, unsealed := a.Audit.Seal(context.WithoutCancel(ctx)); unsealed != nil {
		fmt.Fprintln(os.Stderr, "reprise: the audit log could not be signed:", unsealed)
	}
	return err
}

func rules(c *config.Config) (policy.Rules, error) {
	rules := policy.Rules{}
	for name, r := range c.Tools {
		rule := policy.Rule{Effect: r.Effect, Deny: r.Deny, Approval: r.Approval}
		if r.When != "" {
			var err error
			if rule.When, err = policy.ParseCondition(r.When); err != nil {
				return nil, fmt.Errorf("tools.%s.when: %w", name, err)
			}
		}
		rules[name] = rule
	}
	return rules, nil
}

// secrets lists the bot's own credentials, and those that it hands to programs and servers.
func secrets(c *config.Config) []string {
	secretName := regexp.MustCompile(`(?i)(key|token|secret|pass(word|wd|phrase)?|credentials?|auth(orization)?|cookie)(_?\d+)?$`)
	scheme := regexp.MustCompile(`(?i)^(bearer|basic|token|apikey) +`)
	values := []string{
		c.Slack.BotToken, c.Slack.AppToken, c.Model.APIKey, password(c.DatabaseURL),
		c.Matrix.Password, c.Matrix.AccessToken, c.Matrix.RecoveryKey, c.MasterKey,
	}
	for _, m := range append(slices.Collect(maps.Values(c.Models)), c.Embedding) {
		values = append(values, m.APIKey)
	}
	for _, hook := range c.Webhooks {
		values = append(values, hook.Token, hook.Secret)
	}
	for _, database := range c.Databases {
		values = append(values, password(database.URL))
	}
	var settings []map[string]string
	for _, server := range c.MCP {
		if settings = append(settings, server.Env, server.Headers); server.OAuth != nil {
			settings = append(settings, map[string]string{"secret": server.OAuth.ClientSecret})
		}
	}
	for _, command := range c.Commands {
		settings = append(settings, command.Env)
	}
	for _, setting := range settings {
		for name, value := range setting {
			if values = append(values, password(value)); secretName.MatchString(name) && !tool.Placeholder.MatchString(value) {
				values = append(values, scheme.ReplaceAllString(value, ""))
			}
		}
	}
	return values
}

// operatorSecrets lets each secret of the config go to the commands whose env names it.
func operatorSecrets(c *config.Config) []vault.Secret {
	secrets := slices.Clone(c.Secrets)
	for i, secret := range secrets {
		for _, command := range c.Commands {
			named := tool.Labels(strings.Join(slices.Collect(maps.Values(command.Env)), " "))
			if slices.ContainsFunc(named, func(label string) bool { return strings.EqualFold(label, secret.Label) }) {
				secrets[i].For = append(slices.Clip(secrets[i].For), string(command.Name))
			}
		}
	}
	return secrets
}

// password is that of a URL, if it has one. A plain word, as in postgres:postgres, counts only after its user.
func password(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if password, ok := u.User.Password(); ok {
		if regexp.MustCompile(`^[a-z]{0,12}$`).MatchString(password) {
			return u.User.String() + "@"
		}
		return password
	}
	return u.Query().Get("password")
}
