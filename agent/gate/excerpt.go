package gate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/storage/record"
)

const (
	maxExcerpt = 30 << 10 // how much of one output a model is shown
	maxLine    = 4000     // of an output's file, which is read by the line
	maxGist    = 200
	maxDiff    = 800
)

// Text writes an output as plain text, which costs fewer tokens than JSON.
func Text(fields json.RawMessage) string {
	object := gjson.ParseBytes(fields)
	text := object.Get("text").Str
	var lines []string
	for key, value := range object.ForEach {
		switch {
		case key.Str == "text" && text != "":
			lines = append(lines, text)
		case value.Type == gjson.JSON && text != "": // the same content again, for plans
		case value.Type == gjson.String && value.Str == "", value.Raw == "false", value.Raw == "0" && key.Str == "skipped":
		case value.Type == gjson.String:
			lines = append(lines, key.Str+":\n"+value.Str)
		default:
			lines = append(lines, "["+key.Str+": "+value.Raw+"]") // so that it is not read as the text's last line
		}
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD")
}

// ThreadDir is the folder that holds a conversation's [tool.ThreadFolder].
func (g *Gate) ThreadDir(id record.ConversationID) string {
	return filepath.Join(g.Threads, string(id))
}

// workspace is the folder that a call sees. For a read of the conversation's own files it is theirs.
func (g *Gate) workspace(s Standing, t *tool.Tool, args tool.Args) tool.Workspace {
	own := strings.HasPrefix(gjson.GetBytes(args, "path").Str, tool.ThreadFolder) || s.Workspace.Dir == ""
	if own && t.Effect == record.EffectRead && t.Server == "" && t.Origin == "" && s.Conversation != "" {
		return tool.Workspace{Dir: g.ThreadDir(s.Conversation)}
	}
	if s.usesFolder(t, args) {
		return s.inFolder()
	}
	return s.Workspace
}

// excerpt clips an output for a model. The whole of a long one goes in a file, which the model can page through.
func (g *Gate) excerpt(in record.ConversationID, fields json.RawMessage) string {
	whole := Text(fields)
	if len(whole) <= maxExcerpt {
		return whole
	}
	var wrapped strings.Builder
	for line := range strings.Lines(whole) {
		for len(line) > maxLine {
			head := strings.ToValidUTF8(line[:maxLine], "")
			wrapped.WriteString(head + "\n")
			line = line[len(head):]
		}
		wrapped.WriteString(line)
	}
	name := fmt.Sprintf("%s/output-%s.txt", tool.ThreadFolder, record.DigestOf(fields).Short())
	path, rest := filepath.Join(g.ThreadDir(in), name), "Use read_file with a range, or grep, on "+name+"."
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(wrapped.String()), 0o600) != nil {
		rest = "Ask for a range or a narrower result."
	}
	// The end is kept too: that is where commands put their errors.
	const head, tail = maxExcerpt * 3 / 4, maxExcerpt / 4
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d of %d bytes are left out here. %s]\n%s",
		whole[:head], len(whole)-maxExcerpt, len(whole), rest, whole[len(whole)-tail:]), "\uFFFD")
}

// glimpse notes in a call the little of its output that its row shows.
func glimpse(call *record.Call, fields json.RawMessage) {
	found := gjson.GetManyBytes(fields, "diff", "rows", "total_lines", "status", "stdout", "text")
	switch diff := found[0].Str; {
	case diff != "":
		_, hunks, _ := strings.Cut(diff, "@@\n")
		if call.Diff = fmt.Sprintf("%.*s", maxDiff, hunks); len(call.Diff) < len(hunks) {
			call.Diff += "…"
		}
	case found[1].Type == gjson.Number:
		call.Gist = "rows: " + found[1].Raw
	case found[2].Type == gjson.Number:
		call.Gist = "lines: " + found[2].Raw
	case found[3].Type == gjson.Number:
		call.Gist = "HTTP " + found[3].Raw
	default:
		call.Gist = fmt.Sprintf("%.*s", maxGist, found[4].Str+found[5].Str)
	}
}
