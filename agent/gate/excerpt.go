package gate

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// maxExcerpt is how much of one output a model is shown.
const maxExcerpt = 30 << 10

// excerpt writes an output as plain text, which costs fewer tokens than JSON.
func excerpt(fields json.RawMessage) string {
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
	whole := strings.Join(lines, "\n")
	if len(whole) > maxExcerpt {
		// The end is kept too: that is where commands put their errors.
		const head, tail = maxExcerpt * 3 / 4, maxExcerpt / 4
		whole = fmt.Sprintf("%s\n[%d of %d bytes are left out here. Ask for a range or a narrower result.]\n%s",
			whole[:head], len(whole)-maxExcerpt, len(whole), whole[len(whole)-tail:])
	}
	return strings.ToValidUTF8(whole, "\uFFFD")
}
