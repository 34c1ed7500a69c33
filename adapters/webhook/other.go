package webhook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxDepth is how far into a body its text looks.
const maxDepth = 6

// subjects are where PagerDuty, Sentry and GitHub put the thing that an event is about.
var subjects = []string{"event.data.incident", "event.data", "data.issue", "workflow_run", "pull_request", "issue"}

// fromOther makes what it can of any JSON. It knows only PagerDuty's key.
func fromOther(root gjson.Result) (a Alert) {
	about := root
	if i := slices.IndexFunc(subjects, func(path string) bool { return root.Get(path + ".id").Exists() }); i >= 0 {
		about = root.Get(subjects[i])
		a.Group = digest(strings.TrimSuffix(subjects[i], ".incident"), about.Get("id").String())
	} else if group := firstText(root, "groupKey", "dedup_key"); group != "" {
		a.Group = digest("named", group)
	}
	if id := root.Get("event.id").Str; id != "" && root.Get("event.occurred_at").Exists() {
		a.Key = digest("event", id, root.Get("event.event_type").Str, root.Get("event.occurred_at").Str)
	}
	a.Resolved = strings.EqualFold(about.Get("status").Str, resolved)

	event := firstText(root, "event.event_type", "action")
	title := cmp.Or(firstText(about, "title", "display_title", "summary", "message", "text", "name"),
		firstText(root, "workflow.name", "repository.full_name"), root.Str)
	a.Title = strings.Join(slices.DeleteFunc([]string{title, event, about.Get("conclusion").Str}, func(s string) bool { return s == "" }), " – ")

	var t text
	t.link("Link", firstText(about, "html_url", "web_url", "permalink"))
	t.flatten(about)
	a.Text = t.end("")
	return a
}

// flatten adds a line for each value, the shallowest first, because they say most.
func (t *text) flatten(root gjson.Result) {
	type node struct {
		path  string
		value gjson.Result
	}
	level := []node{{"", root}}
	for depth := 0; len(level) > 0; depth++ {
		var below []node
		for _, n := range level {
			switch {
			case n.value.Type != gjson.JSON || depth == maxDepth:
				if !isPlumbing(n.value.Str) {
					t.field(cmp.Or(n.path, "value"), n.value.String())
				}
			case !t.full:
				n.value.ForEach(func(key, value gjson.Result) bool {
					below = append(below, node{strings.TrimPrefix(n.path+"."+oneLine(key.String(), maxName), "."), value})
					return len(below) < maxValues
				})
			}
		}
		level = below
	}
}

// isPlumbing reports a link that is for programs. Most of a GitHub event is these.
func isPlumbing(value string) bool {
	return strings.HasPrefix(value, "https://api.") || strings.HasPrefix(value, "https://avatars")
}

// firstText is the first of the paths that holds a string with words in it.
func firstText(root gjson.Result, paths ...string) string {
	for _, path := range paths {
		if text := strings.TrimSpace(root.Get(path).Str); text != "" {
			return text
		}
	}
	return ""
}
