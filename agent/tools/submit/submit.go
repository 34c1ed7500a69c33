// Package submit is the tool with which a model hands in a plan.
package submit

import "github.com/reprise/reprise/agent/tool"

// Name is the tool's name.
const Name = "plan_submit"

// Tool returns plan_submit.
func Tool() *tool.Tool { return nil }
