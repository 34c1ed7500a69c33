// Package ttl is a cache whose entries expire.
package ttl

import (
	"maps"
	"sync"
	"time"
)

// Cache is a map whose entries expire. Writes sweep it, so it needs no goroutine.
type Cache[K comparable, V any] struct {
	ttl time.Duration

	mu      sync.Mutex
	entries map[K]entry[V]
	swept   time.Time
}

type entry[V any] struct {
	value V
	at    time.Time
}

// New returns an empty cache.
func New[K comparable, V any](ttl time.Duration) *Cache[K, V] {
	return &Cache[K, V]{ttl: ttl, entries: map[K]entry[V]{}}
}

// Get returns the value of a key, unless it has expired.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok && time.Since(e.at) < c.ttl {
		return e.value, true
	}
	return value, false
}

// Put sets the value of a key.
func (c *Cache[K, V]) Put(key K, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if now.Sub(c.swept) >= c.ttl {
		maps.DeleteFunc(c.entries, func(_ K, e entry[V]) bool { return now.Sub(e.at) >= c.ttl })
		c.swept = now
	}
	c.entries[key] = entry[V]{value, now}
}

// Forget removes a key.
func (c *Cache[K, V]) Forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}
