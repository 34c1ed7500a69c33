package plan

import (
	"strings"

	"github.com/reprise/reprise/agent/tool"
	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

var (
	dollarBraces = lazy.Regexp(`\$?\$\{[^}]*`)
	// nameInCode captures what comes before a name, the name, and the start of a field after it.
	nameInCode = lazy.Regexp(`(\{\s*|[(,\s])([A-Za-z_]\w*(?:-\w+)*)(\??\.\w|\[["'])?`)
)

// checkCode refuses what looks like one of the plan's values in code. Any other
// ${…} is the code's own, as is one that names a variable in env.
func (r *reader) checkCode(c document.Cursor, t *tool.Tool, env map[string]bool) {
	if braced := r.inDoubleBraces(c.Node.Text); braced != "" {
		c.Fail("{{%s}}: a plan's values are never put into code; %s", braced, codeFix(t))
	}
	for _, span := range dollarBraces().FindAllString(c.Node.Text, -1) {
		if r.Full() {
			return
		}
		if strings.HasPrefix(span, "$$") {
			c.Fail(`code is never expanded, so "$${" would stay as it is; write "${"`)
		} else if r.namesValue(span, env) {
			c.Fail("%s}: a plan's values are never put into code; %s", document.Clip(span), codeFix(t))
		}
	}
}

func codeFix(t *tool.Tool) string {
	if schema, err := document.ParseJSON(t.Schema); err == nil {
		if properties := schema.Get("properties"); properties != nil && properties.Get("params") != nil {
			return "pass the value in params"
		}
	}
	return `pass the value in env, as in env: {NAME: "${…}"}, and write "$NAME" here. Write the code's own variable without braces`
}

func (r *reader) namesValue(span string, env map[string]bool) bool {
	for _, match := range nameInCode().FindAllStringSubmatch(span, -1) {
		leads, name, dotted := match[1][0] == '{', match[2], match[3] != ""
		_, isStep := r.position[StepID(name)]
		switch {
		case dotted && (isStep || name == inputsName || name == "steps" || name == r.item || fieldsOf[name] != nil):
			return true
		case leads && !env[name] && (isStep || name == inputsName || name == r.item || r.result.input(name) != nil):
			return true
		}
	}
	return false
}

func keySet(object *document.Node) map[string]bool {
	keys := map[string]bool{}
	if object != nil {
		for _, f := range object.Fields {
			keys[f.Key] = true
		}
	}
	return keys
}
