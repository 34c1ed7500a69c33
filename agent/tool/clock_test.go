package tool

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAClockCountsOnlyWhileNobodyThinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Bool
		after := func(d time.Duration, want bool) {
			t.Helper()
			time.Sleep(d)
			if synctest.Wait(); expired.Load() != want {
				t.Fatalf("expired is %v", !want)
			}
		}
		c := NewClock(time.Minute, func() { expired.Store(true) })
		after(40*time.Second, false)
		first, second := c.Pause(), c.Pause()
		first()
		after(time.Hour, false)
		second()
		after(19*time.Second, false)
		after(time.Second, true)
		if !c.Stop() {
			t.Error("the time does not count as spent")
		}

		expired.Store(false)
		c = NewClock(time.Minute, func() { expired.Store(true) })
		resume := c.Pause()
		if c.Stop() {
			t.Error("the time counts as spent")
		}
		resume()
		after(time.Hour, false)
	})
}
