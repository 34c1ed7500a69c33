package skills

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/reprise/reprise/internal/document"
	"github.com/reprise/reprise/internal/lazy"
)

const (
	maxName        = 64
	maxDescription = 1024 // characters
	maxFrontMatter = 16 << 10
)

// frontMatter leaves out allowed-tools, since a skill grants nothing.
type frontMatter struct {
	Name          string `yaml:"name"`
	Description   string `yaml:"description"`
	UserInvocable string `yaml:"user-invocable"`
	DisableModel  string `yaml:"disable-model-invocation"`
}

// parse reads the text of a SKILL.md that lies in the named folder.
func parse(folder, text string) (skill Skill, body string, err error) {
	head, body, err := split(text)
	if err != nil {
		return skill, "", err
	}
	var front frontMatter
	if err := yaml.Unmarshal([]byte(head), &front); err != nil && yaml.Unmarshal([]byte(mend(head)), &front) != nil {
		return skill, "", fmt.Errorf("mend the YAML between the --- lines: %w", err)
	}
	skill = Skill{Name: strings.TrimSpace(front.Name), Description: strings.TrimSpace(front.Description)}
	if !validName(skill.Name) {
		skill.Name = folder
	}
	if !validName(skill.Name) {
		return skill, "", fmt.Errorf("give it a name of up to %d letters, digits and hyphens, as in name: release-notes", maxName)
	}
	if skill.Description == "" {
		return skill, "", errors.New("add a description, which says what the skill does and when to use it")
	}
	if utf8.RuneCountInString(skill.Description) > maxDescription {
		skill.Description = string([]rune(skill.Description)[:maxDescription-1]) + "…"
	}
	user, userErr := flag("user-invocable", front.UserInvocable, true)
	disabled, modelErr := flag("disable-model-invocation", front.DisableModel, false)
	skill.UserInvocable, skill.ModelInvocable = user, !disabled
	return skill, body, errors.Join(userErr, modelErr)
}

func split(text string) (head, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", "", errors.New("start it with a name and a description between --- lines")
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return "\n" + rest[:end], strings.TrimSpace(rest[end+len(line):]), nil // so that errors give the file's line numbers
		}
		if end += len(line); end > maxFrontMatter {
			break
		}
	}
	return "", "", fmt.Errorf("close the front matter with a --- line, within %d KiB", maxFrontMatter>>10)
}

var plainValue = lazy.Regexp(`(?m)^([\w-]+): +([^\s"'|>].*(?:\n +\S.*)*)`)

// mend makes YAML of values that hold an unquoted colon, as many published skills do,
// and of the no-break spaces in text copied from a web page.
func mend(head string) string {
	return plainValue().ReplaceAllStringFunc(strings.ReplaceAll(head, "\u00a0", " "), func(field string) string {
		key, value, _ := strings.Cut(field, ":")
		return key + ": '" + strings.ReplaceAll(strings.TrimSpace(value), "'", "''") + "'"
	})
}

func flag(key, value string, absent bool) (bool, error) {
	if value == "" {
		return absent, nil
	}
	on, ok := document.ParseBool(value)
	if !ok {
		return false, fmt.Errorf("set %s to true or false", key)
	}
	return on, nil
}

func validName(name string) bool {
	return name != "" && len(name) <= maxName && leadingName(name) == name
}
