package roles

import (
	"context"
	"fmt"
	"testing"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/config"
	"github.com/reprise/reprise/storage/record"
)

func directory() *Directory {
	type ids = []record.UserID
	return &Directory{
		Config: &config.Config{
			DataDir: "/data", Workspace: "/srv",
			Roles: config.Roles{Admins: ids{"slack:admin", "slack:gone"}, Approvers: ids{"slack:approver"}},
			Channels: map[record.ChannelID]config.Channel{
				"slack:listed": {MaxLevel: record.LevelAuto},
				"slack:closed": {Roles: config.Roles{Approvers: ids{}, Members: ids{"slack:guest"}}},
			},
		},
		Person: func(_ context.Context, id record.UserID) (chat.Person, error) {
			return chat.Person{Active: id != "slack:gone", Insider: id != "slack:guest"}, nil
		},
		Tools: func(_ context.Context, reach Reach) (tool.Catalog, []error) {
			offered := map[record.ToolName]bool{"bound": reach.Covers([]record.ChannelID{"slack:listed"}), "file": reach.Workspace, "open": reach.Covers(nil)}
			all := tool.Catalog{{Spec: tool.Spec{Name: "bound"}}, {Spec: tool.Spec{Name: "file"}}, {Spec: tool.Spec{Name: "open"}}}
			return all.Where(func(t *tool.Tool) bool { return offered[t.Name] }), nil
		},
	}
}

func TestRole(t *testing.T) {
	for user, want := range map[record.UserID][2]record.Role{ // anywhere, and in the closed channel
		"slack:admin":    {record.Admin, record.Admin},
		"slack:approver": {record.Approver, record.Outsider},
		"slack:someone":  {record.Member, record.Outsider},
		"slack:guest":    {record.Outsider, record.Member},
		"slack:gone":     {record.Outsider, record.Outsider},
		"console:root":   {record.Outsider, record.Outsider},
	} {
		for i, channel := range []record.ChannelID{"slack:any", "slack:closed"} {
			if got, err := directory().Role(t.Context(), channel, user); err != nil || got != want[i] {
				t.Errorf("%s in %s: %v, %v; want %v", user, channel, got, err, want[i])
			}
		}
	}
}

func TestStanding(t *testing.T) {
	for _, c := range []struct {
		channel record.ChannelID
		user    record.UserID
		other   record.Speaker
		want    string
	}{
		{"slack:any", "slack:admin", record.Speaker{User: "slack:admin"}, "bypass [file open]"},
		{"slack:any", "slack:admin", record.Speaker{User: "slack:approver"}, "auto [file open]"},
		{"slack:any", "slack:admin", record.Speaker{User: "slack:someone"}, "edit [file open]"},
		{"slack:any", "slack:admin", record.Speaker{User: "slack:gone"}, "edit [file open]"},
		{"slack:any", "slack:admin", record.Speaker{User: "slack:admin", Bot: true}, "edit [file open]"},
		{"slack:any", "slack:someone", record.Speaker{User: "slack:admin"}, "edit []"},
		{"slack:listed", "slack:someone", record.Speaker{User: "slack:admin"}, "edit [bound file open]"},
		{"slack:listed", "slack:admin", record.Speaker{User: "slack:admin"}, "auto [bound file open]"},
	} {
		s, err := directory().Standing(t.Context(), record.Conversation{Channel: c.channel, Speakers: []record.Speaker{c.other}}, c.user)
		if got := fmt.Sprint(s.Ceiling, " ", s.Tools.Names()); err != nil || got != c.want {
			t.Errorf("%+v: %s, %v", c, got, err)
		}
	}
}

func TestEachChannelHasItsOwnFolder(t *testing.T) {
	d := directory()
	d.Config.Workspace = ""
	if got := d.workspace("matrix:!../../x:y", record.Member).Dir; got != "/data/workspaces/matrix-%21..%2F..%2Fx%3Ay" {
		t.Errorf("folder = %s", got)
	}
}

func TestGroupsAndLinkedIDs(t *testing.T) {
	d := directory()
	d.Config.Approvers, d.Config.People = []record.UserID{"slack:SONCALL"}, [][]record.UserID{{"slack:U1", "matrix:@a:x"}}
	onCall := true
	d.InGroup = func(context.Context, record.UserID, record.UserID) (bool, error) { return onCall, nil }
	for _, want := range []record.Role{record.Approver, record.Member} {
		if got, err := d.Role(t.Context(), "slack:any", "slack:U1"); err != nil || got != want {
			t.Errorf("on call %v: %v, %v", onCall, got, err)
		}
		onCall = false
	}
	if c := (record.Checkpoint{Authors: d.Aliases("matrix:@a:x")}); !c.Involves("slack:U1") || c.Involves("slack:U2") {
		t.Errorf("authors = %v", c.Authors)
	}
}
