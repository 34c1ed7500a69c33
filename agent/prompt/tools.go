package prompt

import (
	"strings"

	"github.com/reprise/reprise/agent/model"
	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

// brief is sent in place of every description in a built-in tool's definition. Each byte
// goes out with each request, and a definition cannot be reworded, since signed plans pin it.
type brief struct {
	always string
	plans  string // what only matters in a mode that writes plans or makes changes
}

var briefs = map[record.ToolName]brief{
	"ask_user":           {always: "Ask for a choice or fact that you need; never approval or a secret."},
	"browser_click":      {always: "Click an element, by label or number."},
	"browser_open":       {always: "Open and read a page."},
	"browser_read":       {always: "Read the page from a byte offset."},
	"browser_screenshot": {always: "Post a picture of the page."},
	"chart":              {always: "Show a chart of a table:… reference or rows. A histogram has no y."},
	"delegate":           {always: "Give a self-contained task to a subagent with your tools."},
	"edit_file":          {always: "Replace old, which must occur once."},
	"find_files":         {always: "Find workspace files by glob."},
	"grep":               {"Search workspace files with RE2.", "matches: [{path, line, text}]."},
	"http_request":       {always: "HTML comes back as text."},
	"list_files":         {"List a workspace folder.", "entries: [{path, type, size}]."},
	"offer_change":       {always: "Offer buttons to make a change."},
	"read_file":          {always: "Read a workspace text file."},
	"request_secret": {
		"Ask privately for a secret not yet stored, for the hosts or tools named. Use it as {{secret:LABEL}} in headers.",
		`Also in env, body and params, or as {{secretfile:LABEL}}. from: who has it, if not the requester. ` +
			`To store one that a call returns, add the argument capture: {LABEL: "json.token"}.`,
	},
	"secret_generate": {always: "Store a random secret, for the hosts or tools named. The old one stays as LABEL.previous."},
	"table_read":      {always: "Read a CSV, JSON or xlsx file as a table."},
	"table_summary":   {always: "Count, mean, sd, min, median, max of a column, per value of by."},
	"todo_write":      {always: "Show your whole to-do list during long work. status: pending, in_progress or done."},
	"write_file":      {always: "Create or replace a workspace file."},
}

// Tools describes tools to a model.
func Tools(mode record.Mode, tools tool.Catalog) []model.Tool {
	described := make([]model.Tool, len(tools))
	for i, t := range tools {
		described[i] = model.Tool{Name: string(t.Name), Description: words(t.Description, t.Hint), Schema: t.Schema}
		if b, ok := briefs[t.Name]; ok && !t.Configured() {
			if mode == record.ModeChat {
				b.plans = ""
			}
			described[i].Description, described[i].Bare = words(words(b.always, b.plans), t.Hint), true
		}
	}
	return described
}

func words(first, more string) string { return strings.TrimRight(first+" "+more, " ") }
