package bot

import (
	"sync"

	"github.com/reprise/reprise/internal/meter"
	"github.com/reprise/reprise/storage/record"
)

const (
	defaultBacklog = 2000
	// fullChannels is how many channels at their limit a process takes, so that one cannot fill it.
	fullChannels = 5
)

// load counts the conversations that have work in this process.
type load struct {
	limit int // for a channel

	mu       sync.Mutex
	channels map[record.ChannelID]int
	all      int
}

// enter counts one until leave is called.
func (l *load) enter(channel record.ChannelID) (leave func()) {
	l.add(channel, 1)
	return func() { l.add(channel, -1) }
}

func (l *load) add(channel record.ChannelID, n int) {
	meter.Conversations.Add(float64(n))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.channels == nil {
		l.channels = map[record.ChannelID]int{}
	}
	l.all += n
	if l.channels[channel] += n; l.channels[channel] == 0 {
		delete(l.channels, channel)
	}
}

func (l *load) swamped(channel record.ChannelID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	over := l.channels[channel] > l.limit || l.all > fullChannels*l.limit
	if over {
		meter.Turnaways.Inc()
	}
	return over
}
