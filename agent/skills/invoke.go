package skills

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reprise/reprise/internal/lazy"
)

// mention matches code, so as to pass over it, or a dollar sign that starts a word.
var mention = lazy.Regexp("(?s)```.*?(?:```|$)|~~~.*?~~~|``.*?``|`[^`\n]*`|" + `(?:^|[^\pL\pN$\\/=` + "`" + `])\$([\pL\pN_-]+)`)

// Invoked returns the user-invocable skills that text names as $name, each once.
// The name must match in case and have a small letter, so $PATH and $5 are just text, as is code.
func (l *Library) Invoked(text string) (invoked []Skill) {
	if len(l.dirs) == 0 || !strings.Contains(text, "$") {
		return nil
	}
	all, _ := l.List()
	for _, match := range mention().FindAllStringSubmatch(text, -1) {
		name := leadingName(match[1])
		i := slices.IndexFunc(all, func(s Skill) bool { return s.Name == name && s.UserInvocable })
		if i >= 0 && strings.ContainsFunc(name, isSmall) && !slices.Contains(invoked, all[i]) {
			invoked = append(invoked, all[i])
		}
	}
	return invoked
}

// isSmall includes the letters of scripts that have no capitals.
func isSmall(r rune) bool { return unicode.IsLetter(r) && !unicode.IsUpper(r) }

// leadingName is the longest start of text that can be a skill's name.
func leadingName(text string) string {
	if end := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, "-_")
}
