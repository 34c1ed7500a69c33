package command

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the reference in the docs")

func TestTheReferenceIsTheTable(t *testing.T) {
	const page = "../../docs/conversations.md"
	want := "| | Command | Does |\n|---|---|---|\n"
	for _, topic := range table() {
		heading := fmt.Sprintf("[%s](%s) ", topic.title, topic.page)
		for _, c := range topic.commands {
			want += fmt.Sprintf("| %s| %s | %s |\n", heading, strings.ReplaceAll(c.synopsis(), "|", `\|`), strings.ToUpper(c.help[:1])+c.help[1:])
			heading = ""
		}
	}
	text, err := os.ReadFile(page)
	got := regexp.MustCompile(`\| \| Command \| Does \|\n(\|.*\n)+`).FindString(string(text))
	switch {
	case err != nil || got == "":
		t.Fatal("the page has no reference", err)
	case got != want && !*update:
		t.Error("the reference is stale; run: go test ./bot/command -run Reference -update")
	case got != want:
		if err := os.WriteFile(page, []byte(strings.Replace(string(text), got, want, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEachNameLeadsToItsOwnCommand(t *testing.T) {
	all := slices.Sorted(slices.Values(names()))
	if len(slices.Compact(slices.Clone(all))) != len(all) {
		t.Errorf("a name is used twice: %v", all)
	}
	for _, name := range all {
		i, ok := Parse("!"+strings.ToUpper(name)+".", false)
		if c, _ := lookUp(i.Command); !ok || c.name != name {
			t.Errorf("!%s is read as %q", name, c.name)
		}
	}
}
