package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/reprise/reprise/internal/pace"
)

const (
	// Go lets garbage grow to the size of the live heap and stacks. In a crowd, that is too much.
	crowd        = 2000 // goroutines, of about 500 conversations
	crowdPercent = 60
)

// tendMemory gives back the garbage of the start, which an idle process would keep
// for minutes, and then collects sooner while there is a crowd, unless GOGC is set.
func tendMemory(ctx context.Context) error {
	if pace.Sleep(ctx, time.Second) == nil {
		debug.FreeOSMemory()
	}
	if os.Getenv("GOGC") != "" {
		return nil
	}
	var usual int // zero unless there is a crowd
	for range pace.Every(ctx, time.Second) {
		switch crowded := runtime.NumGoroutine() > crowd; {
		case crowded && usual == 0:
			usual = debug.SetGCPercent(crowdPercent)
		case !crowded && usual != 0:
			debug.SetGCPercent(usual)
			usual = 0
		}
	}
	return nil
}
