// Package policy decides whether a call may run. It does no I/O: the gate
// gathers the [Facts] and acts on the [Verdict].
package policy

import (
	"slices"

	"github.com/reprise/reprise/storage/record"
)

// Action is what to do with a call.
type Action int

// The actions. The zero value denies.
const (
	Deny Action = iota
	Ask
	Run
)

// Verdict is a decision. The zero Verdict denies.
type Verdict struct {
	Action    Action
	Reason    string // why the call is denied or needs a person
	TwoPerson bool   // the approver must not have asked for it or written it
	Remember  bool   // a remembered approval would let it run
}

// Consent is what an approver has given for exactly this call.
type Consent int

// The kinds of consent.
const (
	NoConsent Consent = iota
	Signed            // a signature on the plan that holds the call
	Approved          // an approval of the call itself
)

// Facts is all that a decision rests on.
type Facts struct {
	Role    record.Role // the actor's, now
	Mode    record.Mode
	Level   record.Level
	Offered bool // the tool is among the task's own
	Effect  record.Effect
	Safe    bool   // a script has passed the safety check
	Caution string // see [tool.Access]

	Denied   bool // by the config
	Approval record.Approval

	Granted bool // the actor has a remembered approval that covers the call
	Consent Consent
	Second  bool // the consent is from someone who neither asked for the call nor wrote it
}

// Decide applies the rules in order of strength: nothing later undoes anything earlier.
func Decide(f Facts) Verdict {
	if reason := refusal(f); reason != "" {
		return Verdict{Action: Deny, Reason: reason}
	}
	switch {
	case f.Approval == record.ApprovalTwoPerson && (f.Consent == NoConsent || !f.Second):
		return Verdict{Action: Ask, Reason: "The config asks for a second person's approval.", TwoPerson: true}
	case f.Approval == record.ApprovalAlways && f.Consent != Approved:
		return Verdict{Action: Ask, Reason: "The config asks for approval every time."}
	case f.Caution != "" && f.Consent != Approved:
		return Verdict{Action: Ask, Reason: f.Caution}
	case f.Consent == NoConsent && leastLevel(f.Effect, f.Safe).Exceeds(f.Level):
		if remember := f.Role >= record.Approver && f.Level != record.LevelManual; !remember || !f.Granted {
			return Verdict{Action: Ask, Remember: remember}
		}
	}
	return Verdict{Action: Run}
}

func refusal(f Facts) string {
	switch {
	case f.Role < record.Member:
		return "The person who asked is not a member here any more."
	case !slices.Contains(record.Modes(), f.Mode) || !slices.Contains(record.Levels(), f.Level):
		return "The conversation has no valid mode or level."
	case f.Denied:
		return "The config denies this call."
	case f.Mode == record.ModePlan && f.Effect != record.EffectRead:
		return "Plan mode runs only reads. Put this step in the plan."
	case !f.Offered:
		return "This tool is not offered in " + string(f.Mode) + " mode."
	}
	return ""
}

// leastLevel is the strictest level at which an effect runs without asking.
func leastLevel(effect record.Effect, safe bool) record.Level {
	switch {
	case effect == record.EffectRead:
		return record.LevelManual
	case effect == record.EffectWrite:
		return record.LevelEdit
	case effect == record.EffectChange, effect == record.EffectScript && safe:
		return record.LevelAuto
	}
	return record.LevelBypass
}

// RoleFor is the role that a level takes, of whoever sets it and of everyone who writes under it.
func RoleFor(level record.Level) record.Role {
	switch level {
	case record.LevelBypass:
		return record.Admin
	case record.LevelAuto:
		return record.Approver
	default:
		return record.Outsider
	}
}
