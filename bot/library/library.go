// Package library finds plans by name: those that a channel has saved, those that
// an admin has shared, and those in the operator's folder.
package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reprise/reprise/agent/plan"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
	"github.com/reprise/reprise/storage"
	"github.com/reprise/reprise/storage/record"
)

// Library is the plans of every channel.
type Library struct {
	Rows   storage.Reader
	Config *config.Config
}

// Found is a plan that has yet to be checked against the tools of whoever wants it.
type Found struct {
	Source  []byte
	Authors []record.UserID
	Stored  *record.Plan // nil for a file
	Plan    *plan.Plan   // as it was stored
}

// Title names the plan for people.
func (f Found) Title() string {
	if f.Stored == nil {
		return "file"
	}
	return fmt.Sprintf("%s v%d", f.Stored.Name, f.Stored.Version)
}

// Of is a stored plan, as found.
func Of(stored record.Plan) (Found, error) {
	p, err := plan.Load(stored.Normal)
	if err != nil {
		return Found{}, err
	}
	return Found{Source: []byte(p.YAML()), Authors: []record.UserID{stored.Author}, Stored: &stored, Plan: p}, nil
}

var versioned = lazy.Regexp(`^(.+)@[vV]?([1-9]\d{0,8})$`)

// Find looks up NAME or NAME@vN. It gives [storage.ErrNotFound] if there is no such plan.
func (l Library) Find(ctx context.Context, channel record.ChannelID, name string) (Found, error) {
	if match := versioned().FindStringSubmatch(name); match != nil {
		version, _ := strconv.Atoi(match[2]) // the pattern has seen to it
		return found(l.Rows.PlanVersion(ctx, channel, match[1], version))
	}
	for _, owner := range []record.ChannelID{channel, record.SharedChannel} {
		if f, err := found(l.Rows.SavedPlan(ctx, owner, name)); !errors.Is(err, storage.ErrNotFound) {
			return f, err
		}
	}
	if path, ok := l.files(channel)[strings.ToLower(name)]; ok {
		source, err := document.ReadFile(path)
		return Found{Source: source}, err
	}
	return found(l.Rows.PlanVersion(ctx, channel, name, 0))
}

func found(stored record.Plan, err error) (Found, error) {
	if err != nil {
		return Found{}, err
	}
	return Of(stored)
}

// IsFile reports whether a word is more like a file's path than a plan's name.
func IsFile(word string) bool { return strings.Contains(word, "/") || hasExtension(word) }

func hasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// files lists the channel's folder afresh, so that a git pull takes effect at once.
func (l Library) files(channel record.ChannelID) map[string]string {
	dir := cmp.Or(l.Config.Channels[channel].PlansDir, l.Config.PlansDir)
	entries, _ := os.ReadDir(dir) // the config has checked that it is a folder
	paths := map[string]string{}
	for _, entry := range entries {
		if name := entry.Name(); hasExtension(name) {
			paths[strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name)))] = filepath.Join(dir, name)
		}
	}
	return paths
}

// List is a table of the plans that a channel can run by name, or with no channel of all. Its first row is its head.
func (l Library) List(ctx context.Context, channel record.ChannelID) ([][]string, error) {
	saved, err := l.Rows.SavedPlans(ctx, channel)
	var rows [][]string
	for _, s := range saved {
		where := string(s.Channel)
		switch s.Channel {
		case record.SharedChannel:
			where = "shared"
		case channel:
			where = "this channel"
		}
		rows = append(rows, []string{s.Name, fmt.Sprint("v", s.Version), s.Digest.Short(), where})
	}
	for name := range l.files(channel) {
		rows = append(rows, []string{name, "", "", "folder"})
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return cmp.Compare(strings.ToLower(a[0]), strings.ToLower(b[0])) })
	return slices.Insert(rows, 0, []string{"Plan", "Version", "Digest", "Kept in"}), err
}

// Diff compares two versions of a plan, given as "2" or "v2". By default they are the latest two.
func (l Library) Diff(ctx context.Context, channel record.ChannelID, name string, versions []string) (title, diff string, err error) {
	numbers := []int{0, 0}
	for i, text := range versions {
		n, err := strconv.Atoi(strings.TrimLeft(text, "vV"))
		if err != nil || n < 1 || i > 1 {
			return "", "", storage.ErrNotFound
		}
		numbers[i] = n
	}
	newer, err := found(l.Rows.PlanVersion(ctx, channel, name, numbers[1]))
	if err != nil {
		return "", "", err
	}
	older, err := found(l.Rows.PlanVersion(ctx, channel, name, cmp.Or(numbers[0], max(newer.Stored.Version-1, 1))))
	if err != nil {
		return "", "", err
	}
	return fmt.Sprintf("%s to v%d", older.Title(), newer.Stored.Version), cmp.Or(newer.Plan.Diff(older.Plan), "No change."), nil
}
