package slack

import (
	"context"
	"slices"
	"time"

	"github.com/reprise/reprise/bot/chat"
)

const (
	groupScope = "usergroups:read"
	// Together these keep an answer from being more than a minute old.
	groupTimeout = 10 * time.Second
	groupTTL     = time.Minute - groupTimeout
)

// InGroup reports whether a user is in a user group now, or was within the last minute.
// A group that is disabled or unknown has nobody.
func (a *Adapter) InGroup(ctx context.Context, user, group chat.UserID) (bool, error) {
	if !isSlackID(user) || !isSlackID(group) || !isGroup(group) {
		return false, nil
	}
	members, err := share(ctx, &a.lookups, "members of "+string(group), func(ctx context.Context) ([]string, error) {
		if members, ok := a.groups.Get(group); ok {
			return members, nil
		}
		ctx, cancel := context.WithTimeout(ctx, groupTimeout)
		defer cancel()
		members, err := a.api.GetUserGroupMembersContext(ctx, group.Local())
		if err != nil && errorCode(err) != "no_such_subteam" {
			return nil, a.explainOptional("list the user group "+group.Local(), groupScope, err)
		}
		a.groups.Put(group, members)
		return members, nil
	})
	return slices.Contains(members, user.Local()), err
}
