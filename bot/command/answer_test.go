package command

import (
	"slices"
	"testing"

	"github.com/reprise/reprise/storage/record"
)

func TestANumberThatIsAlsoAnOptionIsNotGuessed(t *testing.T) {
	for typed, want := range map[string]string{"2": "", "#2": "4", "4": "4", "#1": "2", "“8”.": "8"} {
		if got, _ := pick([]string{"2", "4", "8"}, typed); got != want {
			t.Errorf("%q gave %q", typed, got)
		}
	}
}

func TestAnOptionKeepsItsSign(t *testing.T) {
	for typed, want := range map[string]string{">5 Min": ">5 min", "“>5 min”.": ">5 min", "<5 min.": "<5 min", "5 min": "", ">1": ""} {
		if got, _ := pick([]string{"<5 min", ">5 min"}, typed); got != want {
			t.Errorf("%q gave %q", typed, got)
		}
	}
}

func FuzzAnswersAreAlwaysOptions(f *testing.F) {
	f.Add("1, b; 2; text")
	f.Add("a, b\n#1\n;")
	questions := []record.Question{{Options: []string{"a", "b", "a, b"}, Several: true}, {Options: []string{"2", "x"}}, {}}
	f.Fuzz(func(t *testing.T, typed string) {
		answers, _ := readAnswers(questions, typed, nil)
		for i, chosen := range answers {
			stray := func(answer string) bool { return i < 2 && !slices.Contains(questions[i].Options, answer) }
			if len(chosen) == 0 || slices.ContainsFunc(chosen, stray) {
				t.Errorf("%q gave %q", typed, answers)
			}
		}
	})
}
