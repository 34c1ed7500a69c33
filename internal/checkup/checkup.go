// Package checkup holds what a check of the setup has found.
package checkup

import "fmt"

// Grade says how much a finding matters.
type Grade string

// The grades, as they are printed.
const (
	Passed Grade = "ok"
	Warned Grade = "warn" // the bot runs without it
	Failed Grade = "FAIL"
)

// Finding is one fact. Unless it has passed, its text says what to do.
type Finding struct {
	Grade Grade
	Text  string
}

// Findings are in the order that they were made.
type Findings []Finding

// Pass notes something that works.
func (f *Findings) Pass(format string, args ...any) { f.add(Passed, format, args) }

// Warn notes something that is missing or unwise.
func (f *Findings) Warn(format string, args ...any) { f.add(Warned, format, args) }

// Fail notes something that is broken.
func (f *Findings) Fail(format string, args ...any) { f.add(Failed, format, args) }

func (f *Findings) add(grade Grade, format string, args []any) {
	*f = append(*f, Finding{grade, fmt.Sprintf(format, args...)})
}
