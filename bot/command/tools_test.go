package command

import (
	"errors"
	"slices"
	"testing"

	"github.com/reprise/reprise/storage/record"
)

func TestPatternsAreStoredAsTheirNamesAreSpelt(t *testing.T) {
	names := []string{"shell", "gh__listIssues"}
	for typed, want := range map[string]string{"-Shell": "-shell", "+GH__*": "+gh__*", "+gh__listissues": "+gh__listIssues"} {
		if got, err := withPattern(nil, typed, names); err != nil || !slices.Equal(got, record.Patterns{want}) {
			t.Errorf("%s gives %v, %v", typed, got, err)
		}
	}
	if _, err := withPattern(slices.Repeat(record.Patterns{"+x"}, maxPatterns), "+shell", names); !errors.Is(err, errPatterns) {
		t.Errorf("one too many gives %v", err)
	}
}
