package view

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reprise/reprise/bot/chat"
	"github.com/reprise/reprise/storage/record"
)

const (
	hintLength   = 48  // of an argument in a row, which should fit a phone
	reasonLength = 200 // of a reason in a row
)

// row is one line on a call: how far it has come, what it is, and why if it went wrong.
func row(call record.Call, what chat.Text) chat.Step {
	mark, status := chat.MarkFailed, join(plain(string(call.State)), by(call.By))
	switch call.State {
	case record.Ready:
		return chat.Step{Mark: chat.MarkPending, Text: what}
	case record.Running:
		return chat.Step{Mark: chat.MarkRunning, Text: what}
	case record.Waiting:
		return chat.Step{Mark: chat.MarkWaiting, Text: dotted(what, plain("waiting"))}
	case record.Done:
		if call.Tool == "" && call.Took == 0 {
			return chat.Step{Mark: chat.MarkDone, Text: what}
		}
		return chat.Step{Mark: chat.MarkDone, Text: dotted(what, plain(duration(call.Took)))}
	case record.Skipped:
		mark, status = chat.MarkSkipped, plain("skipped")
	case record.Unknown:
		return chat.Step{Mark: chat.MarkUnknown, Text: dotted(what, plain("outcome unknown"))}
	default:
	}
	if call.Reason != "" {
		status = join(status, plain(": "+oneLine(call.Reason, reasonLength)))
	}
	return chat.Step{Mark: mark, Text: dotted(what, status)}
}

// glance names a call by its tool and its most telling argument.
func glance(name record.ToolName, args json.RawMessage) chat.Text {
	text := styled(chat.Mono, oneLine(string(name), summaryLength))
	for _, hint := range gjson.GetManyBytes(args, "command", "pattern", "path", "query", "url", "instruction", "label") {
		if hint.Str != "" {
			return join(text, plain(" "+oneLine(hint.Str, hintLength)))
		}
	}
	return text
}

// whole shows every argument in full, and the scripts that are pinned with them.
func whole(args json.RawMessage, scripts map[string]record.Digest) []chat.Block {
	short, long := arguments(args, scripts)
	if len(short) == 0 {
		return long
	}
	short[0].Text = short[0].Text[1:]
	return slices.Insert(long, 0, chat.Block(chat.Paragraph{Text: short}))
}

// inReadingOrder lists an object's keys and values, with where and what before the rest.
func inReadingOrder(object json.RawMessage) (fields [][2]gjson.Result) {
	for key, value := range gjson.ParseBytes(object).ForEach {
		fields = append(fields, [2]gjson.Result{key, value})
	}
	first := []string{"old", "query", "command", "url", "method", "database", "path"} // last first
	slices.SortStableFunc(fields, func(a, b [2]gjson.Result) int { return slices.Index(first, b[0].Str) - slices.Index(first, a[0].Str) })
	return fields
}

// needlessEscapes undoes the escapes that JSON does not need. The first pair keeps an escaped backslash whole.
var needlessEscapes = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// arguments sets the short arguments apart, each after a line break, so that a path is not lost below a file's content.
func arguments(args json.RawMessage, scripts map[string]record.Digest) (short chat.Text, long []chat.Block) {
	fields := inReadingOrder(args)
	for _, field := range fields {
		key, value := field[0].Str, field[1]
		text := value.Str
		if value.Type != gjson.String {
			text = needlessEscapes.Replace(strings.TrimSpace(value.Get("@pretty").Raw))
		} else if strings.TrimSpace(text) == "" {
			text = value.Raw // in quotes, or there would be nothing to see
		}
		switch {
		case key == "command" && len(fields) == 1:
			long = append(long, chat.Code{Source: text})
		case key != "command" && text == oneLine(text, hintLength):
			short = join(short, plain("\n"+key+": "), styled(chat.Mono, text))
		default:
			long = append(long, chat.Note{Text: plain(key)}, chat.Code{Source: text})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(scripts)) {
		state := " as it is now, " + scripts[path].Short()
		if scripts[path] == "" {
			state = ", which does not exist yet"
		}
		long = append(long, chat.Note{Text: join(plain("Uses "), styled(chat.Mono, path), plain(state))})
	}
	return short, long
}

// does says in words what an effect is.
func does(effect record.Effect) string {
	switch effect {
	case record.EffectRead:
		return "only reads"
	case record.EffectWrite:
		return "changes files"
	case record.EffectChange:
		return "makes a change"
	case record.EffectScript:
		return "runs a command"
	case record.EffectDestructive:
		return "can destroy data"
	default:
		return "could do anything"
	}
}
