package config_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reprise/reprise/config"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/configuration.md")

func allSettings() (all []config.Setting) {
	for _, topic := range config.Reference {
		all = append(all, topic.Settings...)
	}
	return all
}

func table(settings []config.Setting) string {
	code := func(s string) string { return strings.Replace("`"+s+"`", "``", "", 1) }
	rows := [][]string{{"Key", "Variable", "Default", ""}, {"---", "---", "---", "---"}}
	for _, s := range settings {
		rows = append(rows, []string{code(s.Key), code(s.Variable), s.Default, s.About})
	}
	var text strings.Builder
	for _, row := range rows {
		if !slices.ContainsFunc(settings, func(s config.Setting) bool { return s.Variable != "" }) {
			row = slices.Delete(row, 1, 2)
		}
		text.WriteString(strings.ReplaceAll("| "+strings.Join(row, " | ")+" |\n", "  ", " "))
	}
	return text.String()
}

func TestTheDocsHaveTheReference(t *testing.T) {
	const path = "../docs/configuration.md"
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := string(source)
	for _, topic := range config.Reference {
		at := regexp.MustCompile(`(?m)^## ` + topic.Title + `\n(?:(?:[^|#\n].*)?\n)*((?:\|.*\n)+)`).FindStringSubmatchIndex(page)
		if at == nil {
			t.Fatalf("%s needs a heading %q with a table under it", path, topic.Title)
		}
		page = page[:at[2]] + table(topic.Settings) + page[at[3]:]
	}
	if *update {
		write(t, path, page)
	} else if page != string(source) {
		t.Errorf("%s differs from reference.go; run go test ./config -run %s -update", path, t.Name())
	}
}

// No key takes a list of lists, so the loader must find fault with one wherever it reads.
func TestEveryKeyOfTheReferenceIsRead(t *testing.T) {
	for _, s := range allSettings() {
		if s.Key == "" {
			continue
		}
		source := "[[{}]]"
		for _, level := range slices.Backward(strings.Split(s.Key, ".")) {
			if name, isList := strings.CutSuffix(level, "[]"); isList {
				level, source = name, "["+source+"]"
			}
			source = "{" + level + ": " + source + "}"
		}
		source = strings.Replace(source, "[{channels:", "[{path: /, channels:", 1)
		_, err := load(t, source, nil)
		if where := strings.Replace(s.Key, "[]", "[0]", 1); err == nil || !strings.Contains(err.Error(), ", "+where) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestEveryVariableThatTheCodeNamesIsInTheReference(t *testing.T) {
	variable, all := regexp.MustCompile(`\b(?:REPRISE|SLACK|MATRIX|OPENAI)_[A-Z_]+`), allSettings()
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.Contains(path, "test") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, name := range variable.FindAllString(string(source), -1) {
			if !slices.ContainsFunc(all, func(s config.Setting) bool { return s.Variable == name }) {
				t.Errorf("%s names %s, which reference.go lacks", path, name)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
