package model

// Kind is the cause of an [Error].
type Kind int

// The kinds.
const (
	KindRejected Kind = iota
	KindAuth
	KindRateLimit
	KindOverflow
	KindNoTools
	KindUnavailable
	KindCut
)

// Error is a round that failed.
type Error struct {
	Kind    Kind
	message string
}

func (e *Error) Error() string { return e.message }
