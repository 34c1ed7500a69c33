package record

import "slices"

// State is where a task, a call or a checkpoint stands.
type State string

// The states.
const (
	Ready     State = "ready"
	Running   State = "running"
	Waiting   State = "waiting"
	Done      State = "done"
	Failed    State = "failed"
	Denied    State = "denied"
	Expired   State = "expired"
	Cancelled State = "cancelled"
	Stopped   State = "stopped"
	Skipped   State = "skipped" // a step whose condition did not hold, or a change in a dry run
	Unknown   State = "unknown" // cut off; it may or may not have taken effect
)

// Open reports whether more can happen.
func (s State) Open() bool { return s == Ready || s == Running || s == Waiting }

// CanBecome reports whether the state machine has an edge from s to next.
func (s State) CanBecome(next State) bool {
	var edges []State
	switch s {
	case Ready:
		edges = []State{Running, Waiting, Skipped, Denied, Failed, Cancelled, Stopped}
	case Running:
		edges = []State{Done, Failed, Waiting, Ready, Unknown, Stopped}
	case Waiting:
		edges = []State{Ready, Running, Done, Failed, Denied, Expired, Cancelled, Stopped}
	default:
	}
	return slices.Contains(edges, next)
}
