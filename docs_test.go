package reprise

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachGuaranteeNamesTestsThatExist(t *testing.T) {
	var known strings.Builder
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if known.WriteString(path + "("); strings.HasSuffix(path, "_test.go") {
			known.WriteString(read(t, path))
		}
		return err
	})
	names := regexp.MustCompile("`(Test\\w+|[\\w-]+\\.txtar)`").FindAllStringSubmatch(read(t, "docs/security.md"), -1)
	if err != nil || len(names) == 0 {
		t.Fatal("no tests are named", err)
	}
	for _, name := range names {
		if !strings.Contains(known.String(), name[1]+"(") {
			t.Errorf("there is no %s", name[1])
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, to := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if to[1] != "" {
				target = filepath.Join(filepath.Dir(page), to[1])
			}
			_, err := os.Stat(target)
			found := err == nil && to[2] == ""
			if err == nil && !found {
				for _, h := range heading.FindAllStringSubmatch(read(t, target), -1) {
					found = found || to[2] == strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
				}
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", page, to[0])
			}
		}
	}
}
