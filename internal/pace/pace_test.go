package pace

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryKeepsToMultiplesAndSkipsThoseItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		zero := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 5500*time.Millisecond)
		defer cancel()
		time.Sleep(300 * time.Millisecond)
		var got []int64
		for now := range Every(ctx, time.Second) {
			if got = append(got, now.Sub(zero).Milliseconds()); len(got) == 2 {
				time.Sleep(2500 * time.Millisecond)
			}
		}
		if want := []int64{300, 1000, 4000, 5000}; !slices.Equal(got, want) || time.Since(zero) != 5500*time.Millisecond {
			t.Errorf("yielded at %v ms and ended after %v; want %v and 5.5s", got, time.Since(zero), want)
		}
	})
}
