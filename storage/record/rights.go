package record

import "slices"

// Mode says which tools a conversation is offered.
type Mode string

// The modes.
const (
	ModeChat    Mode = "chat"
	ModePlan    Mode = "plan"
	ModeExecute Mode = "execute"
)

// Modes lists every mode.
func Modes() []Mode { return []Mode{ModeChat, ModePlan, ModeExecute} }

// Level says which calls need a person.
type Level string

// The levels.
const (
	LevelManual Level = "manual"
	LevelEdit   Level = "edit"
	LevelAuto   Level = "auto"
	LevelBypass Level = "bypass"
)

// Levels lists every level, strictest first.
func Levels() []Level { return []Level{LevelManual, LevelEdit, LevelAuto, LevelBypass} }

// Exceeds reports whether l is looser than other.
func (l Level) Exceeds(other Level) bool {
	return slices.Index(Levels(), l) > slices.Index(Levels(), other)
}

// AtMost lowers l to ceiling.
func (l Level) AtMost(ceiling Level) Level {
	if l.Exceeds(ceiling) {
		return ceiling
	}
	return l
}

// Effect says what a call can do.
type Effect string

// The effects.
const (
	EffectRead        Effect = "read"
	EffectWrite       Effect = "write"  // changes workspace files
	EffectChange      Effect = "change" // changes something outside, destroying nothing
	EffectScript      Effect = "script"
	EffectDestructive Effect = "destructive"
	EffectUnknown     Effect = "unknown"
)

// Effects lists every effect.
func Effects() []Effect {
	return []Effect{EffectRead, EffectWrite, EffectChange, EffectScript, EffectDestructive, EffectUnknown}
}

// Approval is a demand for a person that holds at every level. The zero value demands none.
type Approval string

// The demands.
const (
	ApprovalAlways    Approval = "always"
	ApprovalTwoPerson Approval = "two_person"
)

// Role is what a person may do. Each role includes those before it.
type Role int

// The roles. The zero value may do nothing.
const (
	Outsider Role = iota
	Member
	Approver
	Admin
)
