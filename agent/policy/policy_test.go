package policy

import (
	"os"
	"strings"
	"testing"

	"github.com/reprise/reprise/storage/record"
)

func TestTable(t *testing.T) {
	for _, row := range []struct {
		effect record.Effect
		safe   bool
		want   string // in plan mode, then at each level
	}{
		{record.EffectRead, false, "run run run run run"},
		{record.EffectWrite, false, "refuse ask run run run"},
		{record.EffectChange, false, "refuse ask ask run run"},
		{record.EffectScript, true, "refuse ask ask run run"},
		{record.EffectScript, false, "refuse ask ask ask run"},
		{record.EffectDestructive, false, "refuse ask ask ask run"},
		{record.EffectUnknown, false, "refuse ask ask ask run"},
		{"", false, "refuse ask ask ask run"},
	} {
		word := func(mode record.Mode, level record.Level) string {
			f := Facts{Role: record.Member, Mode: mode, Level: level, Offered: true, Effect: row.effect, Safe: row.safe}
			return [...]string{Deny: "refuse", Ask: "ask", Run: "run"}[Decide(f).Action]
		}
		got := []string{word(record.ModePlan, record.LevelBypass)}
		for _, level := range record.Levels() {
			got = append(got, word(record.ModeExecute, level))
		}
		if got := strings.Join(got, " "); got != row.want {
			t.Errorf("%q, safe %t: %s, want %s", row.effect, row.safe, got, row.want)
		}
	}
}

func everyCombination() []Facts {
	all := []Facts{{}}
	vary(&all, []record.Role{record.Outsider, record.Member, record.Approver, record.Admin}, func(f *Facts) *record.Role { return &f.Role })
	vary(&all, append(record.Modes(), ""), func(f *Facts) *record.Mode { return &f.Mode })
	vary(&all, append(record.Levels(), ""), func(f *Facts) *record.Level { return &f.Level })
	vary(&all, record.Effects(), func(f *Facts) *record.Effect { return &f.Effect })
	vary(&all, []record.Approval{"", record.ApprovalAlways, record.ApprovalTwoPerson}, func(f *Facts) *record.Approval { return &f.Approval })
	vary(&all, []Consent{NoConsent, Signed, Approved}, func(f *Facts) *Consent { return &f.Consent })
	vary(&all, []string{"", "under .git"}, func(f *Facts) *string { return &f.Caution })
	for _, flag := range []func(*Facts) *bool{
		func(f *Facts) *bool { return &f.Offered }, func(f *Facts) *bool { return &f.Safe },
		func(f *Facts) *bool { return &f.Denied }, func(f *Facts) *bool { return &f.Second },
		func(f *Facts) *bool { return &f.Granted },
	} {
		vary(&all, []bool{false, true}, flag)
	}
	return all
}

func TestNothingSkipsAGuard(t *testing.T) {
	for _, f := range everyCombination() {
		barred := f.Role == record.Outsider || f.Mode == "" || f.Level == "" || f.Denied || !f.Offered ||
			f.Mode == record.ModePlan && f.Effect != record.EffectRead
		held := f.Approval == record.ApprovalTwoPerson && (f.Consent == NoConsent || !f.Second) ||
			(f.Approval == record.ApprovalAlways || f.Caution != "") && f.Consent != Approved
		want := Run
		switch {
		case barred:
			want = Deny
		case held:
			want = Ask
		case f.Consent == NoConsent && (!f.Granted || f.Role < record.Approver || f.Level == record.LevelManual):
			plain := f // the table decides, whatever is remembered
			plain.Granted = false
			want = Decide(plain).Action
		}
		if v := Decide(f); v.Action != want {
			t.Fatalf("%+v: %+v, want action %d", f, v, want)
		}
	}
}

func vary[T any](all *[]Facts, values []T, field func(*Facts) *T) {
	var varied []Facts
	for _, f := range *all {
		for _, *field(&f) = range values {
			varied = append(varied, f)
		}
	}
	*all = varied
}

func TestConditionErrsOnTheSideOfTheGuard(t *testing.T) {
	when, err := ParseCondition(`namespace == "prod" || replicas > 3`)
	if err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]bool{
		`{"namespace":"prod","replicas":1}`:         true,
		`{"namespace":"staging","replicas":4}`:      true,
		`{"namespace":"staging","replicas":1}`:      false,
		`{"replicas":1}`:                            true,
		`{"namespace":"staging","replicas":"many"}`: true,
		`not json`: true,
	} {
		var f Facts
		if (Rule{Deny: true, When: when}).Apply(&f, []byte(args)); f.Denied != want {
			t.Errorf("%s: denied = %t", args, f.Denied)
		}
	}
}

// TestDocsShowThePolicy prints the table that docs/conversations.md must hold.
func TestDocsShowThePolicy(t *testing.T) {
	table := "| Effect of the call | Mode `plan` | `manual` | `edit` | `auto` | `bypass` |\n|---|---|---|---|---|---|\n"
	row := func(name string, f Facts) {
		f.Role, f.Offered, f.Mode, f.Level = record.Approver, true, record.ModePlan, record.LevelBypass
		for _, level := range append(record.Levels(), "") {
			name += " | " + [...]string{Deny: "refuse", Ask: "ask", Run: "run"}[Decide(f).Action]
			f.Mode, f.Level = record.ModeExecute, level
		}
		table += "| " + name + " |\n"
	}
	for _, effect := range record.Effects() {
		row("`"+string(effect)+"`", Facts{Effect: effect})
	}
	row("`script` that passes the safety check", Facts{Effect: record.EffectScript, Safe: true})
	row("`destructive`, remembered", Facts{Effect: record.EffectDestructive, Granted: true})
	row("`read` with `approval: always`, remembered", Facts{Effect: record.EffectRead, Approval: record.ApprovalAlways, Granted: true})
	if docs, err := os.ReadFile("../../docs/conversations.md"); err != nil || !strings.Contains(string(docs), table) {
		t.Errorf("%v; the docs lack:\n%s", err, table)
	}
}
