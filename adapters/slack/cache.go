package slack

import (
	"maps"
	"sync"
	"time"
)

// cache is a map whose entries expire. Writes sweep it, so it needs no goroutine.
type cache[K comparable, V any] struct {
	ttl time.Duration

	mu      sync.Mutex
	entries map[K]entry[V]
	swept   time.Time
}

type entry[V any] struct {
	value V
	at    time.Time
}

func newCache[K comparable, V any](ttl time.Duration) *cache[K, V] {
	return &cache[K, V]{ttl: ttl, entries: map[K]entry[V]{}}
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok && time.Since(e.at) < c.ttl {
		return e.value, true
	}
	return value, false
}

func (c *cache[K, V]) put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if now.Sub(c.swept) >= c.ttl {
		maps.DeleteFunc(c.entries, func(_ K, e entry[V]) bool { return now.Sub(e.at) >= c.ttl })
		c.swept = now
	}
	c.entries[key] = entry[V]{value, now}
}

func (c *cache[K, V]) forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}
