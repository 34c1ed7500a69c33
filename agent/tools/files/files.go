package files

import "github.com/reprise/reprise/agent/tool"

// Tools returns the file tools.
func Tools() []*tool.Tool { return nil }
