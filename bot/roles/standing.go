package roles

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/reprise/reprise/agent/gate"
	"github.com/reprise/reprise/agent/policy"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

// StateDir is the folder for the bot's database, keys and locks.
func StateDir(c *config.Config) string { return filepath.Join(c.DataDir, "state") }

// Standing is what the user may do in the conversation.
func (d *Directory) Standing(ctx context.Context, c record.Conversation, user record.UserID) (s gate.Standing, err error) {
	if s.Role, err = d.Role(ctx, c.Channel, user); err != nil || s.Role == record.Outsider {
		return s, err
	}
	if s.Ceiling, err = d.ceiling(ctx, c, s.Role); err != nil {
		return s, err
	}
	s.Workspace = d.workspace(c.Channel, s.Role)
	s.Selection = c.Tools
	s.Conversation, s.Covers = c.ID, func(named []record.ChannelID) bool { return d.reaches(c.Channel, s.Role, named) }
	reach := Reach{Workspace: s.Workspace.Dir != "", Covers: s.Covers, Skills: c.Skills}
	if !c.NoKnowledge {
		reach.Knowledge = c.Channel
	}
	s.Tools, s.Problems = d.Tools(ctx, reach)
	return s, nil
}

// ceiling is the loosest level for which the actor and everyone who has written have the role.
func (d *Directory) ceiling(ctx context.Context, c record.Conversation, least record.Role) (record.Level, error) {
	for _, speaker := range c.Speakers {
		if speaker.Bot || least < record.Approver {
			least = record.Outsider // with no more look-ups, since a thread can have many speakers
			break
		}
		role, err := d.Role(ctx, c.Channel, speaker.User)
		if err != nil {
			return "", err
		}
		least = min(least, role)
	}
	allowed := slices.DeleteFunc(record.Levels(), func(l record.Level) bool { return policy.RoleFor(l) > least })
	return allowed[len(allowed)-1].AtMost(d.MaxLevel(c.Channel)), nil
}

// reaches reports whether something configured for the named channels is on offer.
func (d *Directory) reaches(channel record.ChannelID, role record.Role, named []record.ChannelID) bool {
	_, listed := d.Config.Channels[channel]
	switch {
	case channel.Platform() == record.Console: // whoever is at the terminal owns the config
		return true
	case named != nil:
		return slices.Contains(named, channel)
	}
	return listed || role >= record.Approver
}

func (d *Directory) workspace(channel record.ChannelID, role record.Role) tool.Workspace {
	folders := filepath.Join(d.Config.DataDir, "workspaces")
	w := tool.Workspace{Hidden: []string{StateDir(d.Config), d.Config.Path, folders, filepath.Join(d.Config.DataDir, "downloads")}}
	grants := d.Config.Channels[channel].Shell
	if grants == nil && d.reaches(channel, role, nil) {
		grants = &d.Config.Shell.Grants
	}
	if grants != nil {
		w.Network, w.Readable, w.Writable = grants.Network, grants.Readable, grants.Writable
	}
	switch own := d.Config.Channels[channel].Workspace; {
	case channel.Platform() == record.Console: // a terminal's channel is its folder
		w.Dir = channel.Local()
	case own != "":
		w.Dir = own
	case d.Config.Workspace == "":
		w.Dir = filepath.Join(folders, string(channel.Platform())+"-"+url.QueryEscape(channel.Local()))
	case d.reaches(channel, role, nil):
		w.Dir = d.Config.Workspace
	}
	return w
}
