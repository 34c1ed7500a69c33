package slacktest

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
)

const maxPage = 999

var isTS = regexp.MustCompile(`^\d{10}\.\d{6}$`)

// history lists a channel's top level, newest first.
func (s *Server) history(p params) (object, *refusal) {
	if no := s.readable(p); no != nil {
		return nil, no
	}
	var found []object
	for _, m := range slices.Backward(s.messages) {
		if m.Channel == p["channel"] && m.Thread == "" && m.isStored() && p.covers(m) {
			found = append(found, s.listed(m, p))
		}
	}
	return s.paginate(p, "messages", "ts", found)
}

// replies lists a thread, oldest first. The root heads every page, whatever the range.
func (s *Server) replies(p params) (object, *refusal) {
	if no := s.readable(p); no != nil {
		return nil, no
	}
	root := s.stored(p["channel"], p["ts"])
	if root == nil {
		return nil, refuse("thread_not_found")
	}
	var found []object
	for _, m := range s.repliesTo(root.TS) {
		if p.covers(m) {
			found = append(found, s.listed(m, p))
		}
	}
	page, no := s.paginate(p, "messages", "ts", found)
	if no == nil {
		page["messages"] = append([]object{s.listed(root, p)}, page["messages"].([]object)...)
	}
	return page, no
}

func (s *Server) readable(p params) *refusal {
	for _, bound := range []string{"oldest", "latest"} {
		if p[bound] != "" && !isTS.MatchString(p[bound]) {
			return malformed("invalid_ts_"+bound, "%q is no ts", p[bound])
		}
	}
	r, no := s.joined(p["channel"])
	if no != nil {
		return no
	}
	return s.need(r.kind.family + ":history")
}

func (p params) covers(m *Message) bool {
	return m.TS > p["oldest"] && (p["latest"] == "" || m.TS < p["latest"])
}

func (s *Server) listed(m *Message, p params) object {
	o := s.wire(m)
	if m.metadata != nil && p.flag("include_all_metadata") {
		o["metadata"] = m.metadata
	}
	if replies := s.repliesTo(m.TS); len(replies) > 0 {
		o["thread_ts"], o["reply_count"], o["latest_reply"] = m.TS, len(replies), replies[len(replies)-1].TS
	}
	return o
}

// paginate answers with one page of items. A cursor holds the key of the item that its page starts at.
func (s *Server) paginate(p params, name, key string, items []object) (object, *refusal) {
	limit, err := strconv.Atoi(cmp.Or(p["limit"], "100"))
	if err != nil || limit < 1 || limit > maxPage {
		return nil, malformed("invalid_limit", "the limit is %q", p["limit"])
	}
	cursorOf := func(item object) string { return base64.StdEncoding.EncodeToString([]byte(item[key].(string))) }
	if p["cursor"] != "" {
		start := slices.IndexFunc(items, func(item object) bool { return cursorOf(item) == p["cursor"] })
		if start < 0 {
			return nil, refuse("invalid_cursor")
		}
		items = items[start:]
	}
	var next string
	if limit = min(limit, cmp.Or(s.opts.PageSize, maxPage)); len(items) > limit {
		items, next = items[:limit], cursorOf(items[limit])
	}
	return object{name: append([]object{}, items...), "has_more": next != "", "response_metadata": object{"next_cursor": next}}, nil
}
